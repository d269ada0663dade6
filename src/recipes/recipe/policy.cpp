#include "recipes/recipe/policy.hpp"

#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/rule_edits.hpp"

namespace kiln::recipes {
namespace {

// Every part has its own of these, and a rule that holds for the whole recipe is not about them.
const Strings kKeysOfIdentity{"easyblock", "sources", "checksums"};

void run_policy(Recipe& recipe, const ActionFilter& is_wanted, Problems& problems) {
  RuleResults results;
  for (const Rules& rules : recipe.easyblocks->site_rules())
    apply_rules(rules, recipe, results, problems, is_wanted);
  if (!results.checks.is_null()) {
    const Value& own = recipe.document["more_checks"];
    recipe.document.set("more_checks", edited(own, Edit::add, results.checks, Shape::special).value_or(own));
  }
  for (RuleEdit& edit : recipe.edits) edit.by = RuleEdit::By::policy;
  const std::string& name = recipe.document["name"].text;
  const std::string subject =
      recipe.role == PartRole::whole ? name : fmt::format("the {} {}", name_of(recipe.role), name);
  for (const Value& reason : results.refusals)
    recipe.policy.refusals.emplace_back(reason.where,
                                        fmt::format("this rule refuses {}: {}", subject, trim(reason.text)));
}

// Removes from an inherited value what that entry of a rule has added to the whole, so that it can be added
// in its turn.
void take_back_addition(Recipe& part, const Recipe& whole, const Value& entry, const std::string& turn) {
  const Parameter* parameter = parameter_for(part.kind, entry.key);
  for (const RuleEdit& edit : whole.edits) {
    const Position& place = edit.value.where;
    const bool is_it = edit.key == entry.key && edit.turn == turn && place.file == entry.where.file &&
                       place.line == entry.where.line;
    const Value& now = part.document[entry.key];
    if (is_it && (edit.action == "add" || edit.action == "prepend") && !now.is_null())
      part.document.set(entry.key, edited(now, Edit::remove, edit.value, parameter->shape).value_or(now));
  }
}

bool is_the_software_of(const Recipe& whole, const Recipe& part) {
  const std::string& name = part.document["name"].text;
  return whole.sources.empty() && (name == whole.name || name == "%(name)s");
}

}  // namespace

void apply_policy(Recipe& recipe, Problems& problems) {
  const auto note = [&](const std::string& /*action*/, const Value& entry, const Occasion& occasion) {
    recipe.policy.actions.emplace(&entry, occasion.turn);
    return true;
  };
  run_policy(recipe, note, problems);
}

void apply_policy_to_part(Recipe& part, const Recipe& whole, const Strings& inherited, Problems& problems) {
  Strings edited_for_it;  // keys that a rule has edited for this part alone
  const auto is_wanted = [&](const std::string& action, const Value& entry, const Occasion& occasion) {
    const bool is_edit = named<Edit>(action).has_value();
    if (is_edit && entry.key == "group" && action != "remove" && whole.group.empty() &&
        !whole.policy.actions.contains({&entry, occasion.turn}))
      part.policy.refusals.emplace_back(
          entry.where,
          fmt::format("this rule keeps the {} {} to a group, and only the whole of {} can have one",
                      name_of(part.role), part.document["name"].text, whole.name));
    if (is_edit && !part_can_have(part.role, entry.key)) return false;
    // A bundle with no sources of its own is often named after its main part, and a script by that name means
    // the part.
    const bool means_the_part =
        occasion.is_by_name && is_edit && entry.key.ends_with("_step") && is_the_software_of(whole, part);
    if (means_the_part || !whole.policy.actions.contains({&entry, occasion.turn})) {
      if (is_edit) add_once(edited_for_it, entry.key);
      return true;
    }
    // It is done for the whole tree. It is done again only where the part has a value of its own, in place of
    // the one that it would have inherited, or where it must come after such an edit.
    if (!is_edit) return false;
    if (!is_for_each_part(part.kind, entry))
      return (action == "remove" || action == "set") && !part.document[entry.key].is_null() &&
             !has(kKeysOfIdentity, entry.key);
    if (!has(inherited, entry.key)) return true;
    if (!has(edited_for_it, entry.key)) return false;
    take_back_addition(part, whole, entry, occasion.turn);
    return true;
  };
  run_policy(part, is_wanted, problems);
}

Problems refusals_in(const Recipe& recipe) {
  Problems all = recipe.policy.refusals;
  if (recipe.easyblocks->site_rules().empty()) return all;
  for (const Recipe* part : parts_of(recipe).with_foreign()) append(all, part->policy.refusals);
  return all;
}

}  // namespace kiln::recipes
