#include "recipes/recipe/policy.hpp"

#include "base/shell_text.hpp"
#include "recipes/recipe/document.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/rule_edits.hpp"

namespace kiln::recipes {
namespace {

// Every part has its own of these, and a rule that holds for the whole recipe is not about them.
const Strings kKeysOfIdentity{"easyblock", "sources", "checksums"};

// Only a whole recipe has these, but who names a part in a rule for one may well have meant that part.
const Strings kKeysThatAPartMayMiss = split(
    "dependencies builddependencies osdependencies requires tests test_scripts modextravars modextrapaths");

void run_policy(Recipe& recipe, const RuleHooks& hooks, Problems& problems) {
  RuleResults results;
  for (const Rules& rules : recipe.easyblocks->site_rules())
    apply_rules(rules, recipe, results, problems, hooks);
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

// A part's own rules must meet an inherited key as it was at their place in the policy. So the key goes back
// to its first value, and then takes the edits of the whole recipe in their turn.
class InheritedEdits {
 public:
  InheritedEdits(Recipe& part, const Recipe& whole, const Strings& inherited) : part_(part), whole_(whole) {
    for (const auto& [key, value] : whole.policy.unedited) {
      if (!has(inherited, key)) continue;
      outcomes_[key] = part.document[key];
      part.document.set(key, value);
    }
  }

  // Takes those up to the one that this entry has made. False if it has made none that the part inherits.
  bool take_through(const std::string& action, const Value& entry, const Occasion& occasion) {
    const std::size_t index = whole_.policy.reached.at({&entry, occasion.turn});
    if (!outcomes_.contains(entry.key) || index == whole_.edits.size()) return false;
    const RuleEdit& edit = whole_.edits[index];
    const bool is_its =
        edit.action == action && edit.key == entry.key && edit.value.where.line == entry.where.line;
    take_before(index);
    // Its expressions have other values for the part, such as its version.
    if (is_its && holds_expression(entry) && next_ == index) {
      ++next_;
      differing_.push_back(entry.key);
      return false;
    }
    if (is_its) take_before(index + 1);
    return is_its;
  }

  void take_rest_of(const Value& rule, const Occasion& occasion) {
    const auto found = whole_.policy.reached.find({&rule, occasion.turn});
    if (found != whole_.policy.reached.end()) take_before(found->second);
  }

  // A key that no rule has edited for the part alone ends exactly as the whole's.
  void finish() {
    while (next_ < whole_.edits.size() && whole_.edits[next_].by == RuleEdit::By::policy)
      take_before(next_ + 1);
    for (const RuleEdit& edit : part_.edits) outcomes_.erase(edit.key);
    for (const auto& key : differing_) outcomes_.erase(key);
    for (const auto& [key, value] : outcomes_) part_.document.set(key, value);
  }

 private:
  void take_before(std::size_t end) {
    for (; next_ < end; ++next_) {
      const RuleEdit& edit = whole_.edits[next_];
      if (!named<Edit>(edit.action) || !outcomes_.contains(edit.key)) continue;
      if (auto after = edited_key(part_, edit, parameter_for(part_.kind, edit.key)->shape))
        part_.document.set(edit.key, *std::move(after));
    }
  }

  Recipe& part_;
  const Recipe& whole_;
  std::map<std::string, Value> outcomes_;  // of the inherited keys that the policy has edited in the whole
  Strings differing_;
  std::size_t next_ = 0;
};

bool is_the_software_of(const Recipe& whole, const Recipe& part) {
  const std::string& name = part.document["name"].text;
  return whole.sources.empty() && (name == whole.name || name == "%(name)s");
}

// A rule for a bundle means its parts, whether they inherit the key or have it from elsewhere.
void take_edits_by_name_of(const Recipe& whole, const Strings& inherited, Recipe& part) {
  for (const RuleEdit& edit : whole.policy.by_its_name) {
    const Value& own = part.document[edit.key];
    const auto is_it = [&](const RuleEdit& other) {
      return other.key == edit.key && other.value.where.file == edit.value.where.file &&
             other.value.where.line == edit.value.where.line;
    };
    if (own.is_null() || has(inherited, edit.key) || !part_inherits(part.role, part.kind, own) ||
        !part_can_have(part.role, edit.key) || std::ranges::any_of(part.policy.by_its_name, is_it))
      continue;
    auto after = edited_key(part, edit, parameter_for(part.kind, edit.key)->shape);
    if (!after || document_digest(*after) == document_digest(own)) continue;
    part.document.set(edit.key, *std::move(after));
    part.edits.push_back(edit);
  }
}

}  // namespace

void apply_policy(Recipe& recipe, Problems& problems) {
  PolicyOutcome& outcome = recipe.policy;
  const auto note = [&](const std::string& action, const Value& entry, const Occasion& occasion) {
    outcome.reached[{&entry, occasion.turn}] = recipe.edits.size();
    if (named<Edit>(action) && !describes_parts(entry.key))
      outcome.unedited.try_emplace(entry.key, recipe.document[entry.key]);
    return true;
  };
  const auto note_end = [&](const Value& rule, const Occasion& occasion) {
    outcome.reached[{&rule, occasion.turn}] = recipe.edits.size();
  };
  run_policy(recipe, {note, note_end}, problems);
}

void apply_policy_to_part(Recipe& part, const Recipe& whole, const Strings& inherited, Problems& problems) {
  InheritedEdits inherited_edits(part, whole, inherited);
  part.policy.removals = whole.policy.removals;
  const auto is_wanted = [&](const std::string& action, const Value& entry, const Occasion& occasion) {
    const bool is_edit = named<Edit>(action).has_value();
    const bool held_for_whole = whole.policy.reached.contains({&entry, occasion.turn});
    if (is_edit && entry.key == "group" && action != "remove" && entry.text != whole.group && !held_for_whole)
      part.policy.refusals.emplace_back(
          entry.where,
          fmt::format("this rule keeps the {} {} to a group, and only the whole of {} can have one",
                      name_of(part.role), part.document["name"].text, whole.name));
    if (is_edit && !part_can_have(part.role, entry.key)) {
      if (occasion.is_by_name && !held_for_whole && has(kKeysThatAPartMayMiss, entry.key))
        part.policy.passed_over.emplace_back(
            entry.where, fmt::format("'{}' for the {} {}, which cannot have it; give it to {}", entry.key,
                                     name_of(part.role), part.document["name"].text, whole.name));
      return false;
    }
    if (!held_for_whole) return true;
    if (!is_edit) return false;
    if (is_for_each_part(part.kind, entry)) return !inherited_edits.take_through(action, entry, occasion);
    // A bundle with no sources of its own is often named after its main part, and a script by that name means
    // the part.
    if (occasion.is_by_name && entry.key.ends_with("_step") && is_the_software_of(whole, part)) return true;
    // It is done once for the whole tree. Only a value of the part's own has to be overruled too.
    return (action == "remove" || action == "set") && !part.document[entry.key].is_null() &&
           !has(kKeysOfIdentity, entry.key);
  };
  const auto after_rule = [&](const Value& rule, const Occasion& occasion) {
    inherited_edits.take_rest_of(rule, occasion);
  };
  run_policy(part, {is_wanted, after_rule}, problems);
  inherited_edits.finish();
  take_edits_by_name_of(whole, inherited, part);
}

Problems edits_without_effect(const Recipe& recipe) {
  static const StringMap steps{
      {"configopts", "configure"}, {"buildopts", "build"}, {"testopts", "test"}, {"installopts", "install"}};
  Problems all = recipe.policy.passed_over;
  for (const RuleEdit& edit : recipe.edits) {
    const bool goes_before = edit.key.starts_with("pre");
    const std::string step = value_of(steps, edit.key.substr(goes_before ? 3 : 0));
    if (edit.by != RuleEdit::By::policy || edit.action == "remove" || step.empty() || recipe.kind == nullptr)
      continue;
    const auto script = recipe.scripts.instead.find(step);
    const std::string place = goes_before ? "%(preopts)s" : "%(opts)s";
    if (script != recipe.scripts.instead.end() && recipe.kind->rules.empty() && !script->second.empty() &&
        !contains(join(script->second, " "), place))
      all.emplace_back(edit.value.where,
                       fmt::format("the script of {} has no {} for this '{}'", recipe.name, place, edit.key));
    // Whole commands before it hold for all of them.
    const std::string& command = recipe.document[step + "_cmd"].text;
    if (end_of_first_command(command) < command.size() &&
        !(goes_before && trim(edit.value.text).ends_with("&&")))
      all.emplace_back(edit.value.where,
                       fmt::format("this '{}' reaches only the {} command in the {}_cmd of {}", edit.key,
                                   goes_before ? "first" : "last", step, recipe.name));
  }
  return all;
}

Problems refusals_in(const Recipe& recipe) {
  Problems all = recipe.policy.refusals;
  if (recipe.easyblocks->site_rules().empty()) return all;
  for (const Recipe* part : parts_of(recipe).with_foreign()) append(all, refusals_in(*part));
  return all;
}

}  // namespace kiln::recipes
