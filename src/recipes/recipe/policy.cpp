#include "recipes/recipe/policy.hpp"

#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/rule_edits.hpp"

namespace kiln::recipes {
namespace {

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

}  // namespace

void apply_policy(Recipe& recipe, Problems& problems) {
  const auto note = [&](const std::string& /*action*/, const Value& entry) {
    recipe.policy.actions.insert(&entry);
    return true;
  };
  run_policy(recipe, note, problems);
}

void apply_policy_to_part(Recipe& part, const Recipe& whole, const Strings& inherited, Problems& problems) {
  const auto is_wanted = [&](const std::string& action, const Value& entry) {
    const bool is_edit = named<Edit>(action).has_value();
    if (is_edit && !part_can_have(part.role, entry.key)) return false;
    if (!whole.policy.actions.contains(&entry)) return true;
    // It is done for the whole tree. It is done again only where the part has a value of its own, in place of
    // the one that it would have inherited.
    return is_edit && part_inherits(part.role, part.kind, entry) && !has(inherited, entry.key);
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
