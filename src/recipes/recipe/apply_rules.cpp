#include <span>

#include "recipes/recipe/document.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/lost_inputs.hpp"
#include "recipes/recipe/read.hpp"
#include "recipes/recipe/read_dependencies.hpp"
#include "recipes/recipe/rule_edits.hpp"
#include "recipes/recipe/rule_names.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln::recipes {
namespace {

class Rewriter {
 public:
  Rewriter(const Rules& rules, Recipe& recipe, RuleResults& results, Problems& problems,
           const RuleHooks& hooks)
      : rules_(rules), recipe_(recipe), results_(results), problems_(problems), hooks_(hooks) {}

  using Done = tl::expected<void, Problem>;
  Done apply_list(const Value& list) {
    for (const Value& rule : list.items) {
      if (Done done = rule["for"].is_null() ? apply_once(rule) : apply_loop(rule); !done) return done;
    }
    return {};
  }

 private:
  Done apply_loop(const Value& rule) {
    const Value& loop = rule["for"];
    const auto [targets, source] = loop_of(loop.text);
    const auto outcome = evaluate(source);
    if (!outcome) return fault(loop, outcome.error());
    if (outcome->value.is_scalar()) return fault(loop, {"'for' needs a list, and this is one value"});
    const std::string outer_turn = occasion_.turn;
    for (const Value& item : outcome->value.items) {
      occasion_.turn = outer_turn + "\n" + item.key + (hooks_.is_wanted ? document_digest(item) : "");
      if (targets.size() > 1 && item.items.size() != targets.size())
        return fault(loop, {fmt::format("{} cannot take {}", counted(targets.size(), "name"),
                                        counted(item.items.size(), "value"))});
      for (std::size_t i = 0; i < targets.size(); ++i)
        bound_[targets[i]] = targets.size() > 1        ? item.items[i]
                             : outcome->value.is_map() ? Value::of(item.key)
                                                       : item;
      if (Done done = apply_once(rule); !done) return done;
    }
    occasion_.turn = outer_turn;
    for (const auto& target : targets) bound_.erase(target);
    return {};
  }

  Done apply_once(const Value& rule) {
    Done done = apply_if_it_holds(rule);
    if (hooks_.after_rule) hooks_.after_rule(rule, occasion_);
    return done;
  }

  Done apply_if_it_holds(const Value& rule) {
    if (++applied_ > 100'000) return fault(rule, {"these rules loop past the limit of 100,000 turns"});
    const Occasion outer = occasion_;
    if (const Value& when = rule["when"]; !when.is_null()) {
      const auto outcome = evaluate(when.text);
      if (!outcome) return fault(when, outcome.error());
      if (!outcome->is_true) return {};
      const Expression& condition = rules_.expressions.find(when.text)->second;
      occasion_.is_by_name = outer.is_by_name || has(condition.names(), "name");
      occasion_.is_by_role = outer.is_by_role || has(condition.names(), "role");
      occasion_.lists_names = outer.lists_names || (is_policy() && condition.choices().contains("name"));
    }
    for (const Value& action : rule.items) {
      if (action.key == "for" || action.key == "when") continue;
      if (action.key == "rules") {
        if (Done done = apply_list(action); !done) return done;
        continue;
      }
      for (const Value& entry : action.key == "refuse" ? std::span(&action, 1) : std::span(action.items)) {
        if (const Result<> done = act(action.key, entry); !done) return fault(entry, done.error());
      }
    }
    occasion_ = outer;
    return {};
  }

  Result<> act(const std::string& action, const Value& entry) {
    if (action == "let") {
      bound_[entry.key] = KILN_TRY(evaluate(entry.text)).value;
      return {};
    }
    if (action != "template" && hooks_.is_wanted && !hooks_.is_wanted(action, entry, occasion_)) return {};
    Value given = KILN_TRY(filled(entry));
    if (action == "refuse") {
      results_.refusals.push_back(std::move(given));
      return {};
    }
    const std::string key = key_meant_by(entry.key);
    if (action == "template") {
      resolve_early(recipe_.document, {{key, given.text}}, [](const auto&...) {});
      recipe_.policy.templates.push_back(std::move(given));
      return {};
    }
    if (action == "check") {
      if (key != "commands") given = with_braces_expanded(given);
      results_.checks.set(key, KILN_TRY(edited(results_.checks[key], Edit::add, given, Shape::list)));
    } else if (is_policy() && (action == "add" || action == "prepend") && would_replace_checks(key)) {
      Value checks = given;
      if (key == "sanity_check_commands") (checks = {}).set("commands", Value::list_of(given.as_list()));
      results_.checks = KILN_TRY(edited(results_.checks, Edit::add, checks, Shape::list_map));
    } else if (!KILN_TRY(edit_key(action, key, given))) {
      return {};
    }
    recipe_.edits.push_back({action, key, std::move(given), occasion_.turn});
    return {};
  }

  // False if that changes nothing. `given` is left as it took effect.
  Result<bool> edit_key(const std::string& action, const std::string& key, Value& given) {
    const Parameter* parameter = parameter_for(recipe_.kind, key);
    if (parameter == nullptr && recipe_.kind != nullptr)
      return fail("{} has the easyblock {}, which takes no '{}'", subject(), recipe_.easyblock, key);
    const Value& before = recipe_.document[key];
    const Shape shape = parameter == nullptr ? Shape::special : parameter->shape;
    if (is_policy() && action == "remove") append(recipe_.policy.removals[key], given.as_texts());
    if (!is_policy() && action != "remove" && (action != "default" || before.is_null() || before.is_map()))
      follow_removals(key, given, shape);
    const RuleEdit::By by = is_policy() ? RuleEdit::By::policy : RuleEdit::By::own_easyblock;
    if (occasion_.lists_names && !occasion_.is_by_role && action != "set" && action != "default")
      recipe_.policy.by_its_name.push_back({action, key, given, occasion_.turn, by});
    auto after = edited_key(recipe_, {action, key, given, "", by}, shape);
    if (!after) return fail("{} of {}: {}", key, subject(), after.error().message);
    if (action == "remove" && is_policy()) remove_as_resolved(key, *after, given, shape);
    if (is_same(*after, before)) return false;
    if (!is_policy() && action == "set") note_what_is_undone(key, *after);
    // After a `set`, a checksum with no name may be meant for the new file in that place.
    if (const std::vector<Value> sums = recipe_.document["checksums"].as_list();
        is_policy() && has(Strings{"sources", "patches", "postinstallpatches"}, key) && !sums.empty() &&
        (action != "set" || sums.back().is_map()))
      recipe_.document.set("checksums", checksums_after_edit(recipe_, key, *after));
    recipe_.document.set(key, *std::move(after));
    // It would name a dependency that is gone.
    if (const Value& hidden = recipe_.document["hiddendependencies"];
        action == "remove" && has(Strings{"dependencies", "builddependencies"}, key) && !hidden.is_null())
      recipe_.document.set("hiddendependencies", KILN_TRY(edited(hidden, Edit::remove, given, shape)));
    return true;
  }

  void note_what_is_undone(const std::string& key, const Value& after) {
    for (const RuleEdit& edit : recipe_.edits) {
      if (edit.by == RuleEdit::By::policy && edit.key == key &&
          has(Strings{"set", "add", "prepend"}, edit.action) &&
          !contains(all_text_of(after), trim(all_text_of(edit.value))))
        recipe_.policy.passed_over.emplace_back(
            edit.value.where, fmt::format("{} replaces this '{}'; change it in an easyblock of your own",
                                          recipe_.easyblock, key));
    }
  }

  // Takes out of an easyblock's value what the policy has removed from that key.
  void follow_removals(const std::string& key, Value& given, Shape shape) {
    const auto removals = recipe_.policy.removals.find(key);
    if (removals == recipe_.policy.removals.end()) return;
    if (given.is_text() && (shape == Shape::list || shape == Shape::texts))
      given = Value::list_of({given}, given.where);
    if (given.items.empty() && !has(std::array{Shape::text, Shape::flag_or_text, Shape::rounds}, shape))
      return;
    for (const std::string& name : removals->second) {
      const Value whole = given;
      remove_as_resolved(key, given, Value::of(name), shape);
      if (!is_same(given, whole)) add_once(recipe_.policy.overruled[key], name);
    }
  }

  // As the recipe's own, they would take the place of the easyblock's. Only rules give commands that way.
  bool would_replace_checks(const std::string& key) const {
    const bool has_rules = recipe_.kind == nullptr || !recipe_.kind->rules.empty();
    return recipe_.document[key].is_null() &&
           (key == "sanity_check_paths" ||
            (key == "sanity_check_commands" && (has_rules || recipe_.role != PartRole::whole)));
  }

  bool is_policy() const { return hooks_.is_wanted != nullptr; }

  // Users name a patch or an option as `kiln show` prints it, while the recipe may spell it with templates.
  void remove_as_resolved(const std::string& key, Value& value, const Value& names, Shape shape) const {
    const Value resolved_names = as_resolved(recipe_, Value::list_of(names.as_list()));
    const auto less = [&](Value whole) {
      whole.key = key;
      return edited(whole, Edit::remove, resolved_names, shape).value_or(whole);
    };
    if (shape != Shape::rounds && value.is_list()) {
      std::erase_if(value.items, [&](const Value& item) {
        return less(as_resolved(recipe_, Value::list_of({item}))).items.empty();
      });
    } else if (const Value resolved = as_resolved(recipe_, value); !is_same(less(resolved), resolved)) {
      value = less(resolved);
    }
  }

  // A key with two names is edited under the one that counts in the recipe.
  std::string key_meant_by(const std::string& key) const {
    if (key != "parallel" && key != "maxparallel") return key;
    for (const char* name : {"maxparallel", "parallel"}) {
      if (!recipe_.document[name].is_null()) return name;
    }
    return key;
  }

  // "demo.yaml", or "the extension numpy of demo.yaml"
  std::string subject() const {
    std::string file = recipe_.file.filename();
    if (recipe_.role == PartRole::whole) return file;
    return fmt::format("the {} {} of {}", name_of(recipe_.role), recipe_.document["name"].text, file);
  }

  static bool is_same(const Value& a, const Value& b) {
    return a.kind == b.kind && a.text == b.text &&
           std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(),
                      [](const Value& x, const Value& y) { return x.key == y.key && is_same(x, y); });
  }

  // Text that is one {{ }} becomes its value, whatever that is; in a list, a list's items take its place.
  Result<Value> filled(const Value& written) {
    Value value{.kind = written.kind, .plain = written.plain, .where = written.where};
    for (const Value& item : written.items) {
      Value one = KILN_TRY(filled(item));
      one.key = KILN_TRY(filled_text(item.key));
      const bool splices = written.is_list() && item.is_text() && !one.is_text() && !one.is_map();
      splices ? append(value.items, one.items) : value.items.push_back(std::move(one));
    }
    if (written.text.starts_with("{{")) {
      if (const Strings pieces = split_at_expressions(written.text);
          pieces.size() == 3 && pieces[2].empty()) {
        value = KILN_TRY(evaluate(pieces[1])).value;
        value.place_at(written.where);
        value.spell_out();  // its key will give it a type
        return value;
      }
    }
    value.text = KILN_TRY(filled_text(written.text));
    return value;
  }

  Result<std::string> filled_text(const std::string& text) {
    if (!contains(text, "{{")) return text;
    Strings pieces = split_at_expressions(text);
    for (std::size_t i = 1; i < pieces.size(); i += 2) {
      const Value value = KILN_TRY(evaluate(pieces[i])).value;
      if (value.is_null())
        return fail("'{}' is not set for {}, and would leave a gap in this text", trim(pieces[i]), subject());
      pieces[i] = join(value.as_texts(), " ");
    }
    std::string whole = join(pieces, "");
    if (std::ssize(whole) > 4 * kMiB) return fail("this text grows past the limit of 4 MiB");
    return whole;
  }

  Result<Expression::Outcome> evaluate(const std::string& text) {
    return rules_.expressions.find(text)->second.evaluate(
        [this](const std::string& name) { return look_up(name); });
  }

  static Done fault(const Value& place, const Error& error) {
    return tl::unexpected(Problem(place.where, error.message));
  }

  Value look_up(const std::string& name) {
    if (const auto found = bound_.find(name); found != bound_.end()) return found->second;
    if (name == "deps" || name == "runtime_deps") return versions_by_name(name == "deps");
    if (name == "arch") return Value::of(recipe_.architecture);
    if (name == "role") return Value::of(recipe_.role == PartRole::whole ? "" : name_of(recipe_.role));
    if (name == "easyblock") return Value::of(recipe_.easyblock);
    if (name == "toolchain" || has(rule_variables(), name)) return of_toolchain(name);
    return of_key(name);
  }

  Value of_key(const std::string& name) {
    const Parameter* own = parameter_for(recipe_.kind, name);
    const Parameter* parameter = own != nullptr ? own : rules_.names_read.at(name);
    Value value = recipe_.document[key_meant_by(name)];
    if (value.is_null() && recipe_.kind != nullptr) value = recipe_.kind->defaults[name];
    if (is_policy()) value = as_resolved(recipe_, std::move(value));
    if (parameter == nullptr) return value;
    const auto typed = value_in_rules(*parameter, value);
    if (typed) return *typed;
    // An easyblock that kiln lacks may give the key a form of its own.
    if (own == nullptr || recipe_.kind == nullptr) return value.is_scalar() ? Value() : value;
    problems_.push_back(typed.error());
    return value_in_rules(*parameter, {}).value_or(Value());
  }

  Value of_toolchain(const std::string& name) const {
    Problems told_later;
    const Toolchain toolchain = read_toolchain(recipe_.document["toolchain"], told_later);
    const ToolchainKind& kind = toolchain_kind(toolchain);
    if (name == "compiler") return Value::of(name_of(kind.compiler.value_or(ToolchainKind::Compiler::gcc)));
    if (name == "mpi") return Value::of(name_of(kind.mpi));
    if (name == "maths") return Value::of(name_of(kind.maths));
    Value both;
    both.set("name", Value::of(toolchain.name));
    both.set("version", Value::of(toolchain.version));
    return both;
  }

  Value versions_by_name(bool for_build_too) const {
    Problems told_later;
    Value versions{.kind = Value::Kind::map};
    for (const Dependency& dependency :
         read_dependencies(recipe_.document, recipe_.architecture, told_later)) {
      if (!for_build_too && dependency.build_only) continue;
      const auto planned = recipe_.planned_versions.find(dependency.name);
      if (planned != recipe_.planned_versions.end() && planned->second == kLeftOut) continue;
      Value version =
          Value::of(planned == recipe_.planned_versions.end() ? dependency.version : planned->second);
      version = as_resolved(recipe_, std::move(version));
      // An external module has its version in its name.
      const std::size_t slash = dependency.external ? dependency.name.find('/') : std::string::npos;
      if (slash != std::string::npos) version = Value::of(dependency.name.substr(slash + 1));
      versions.set(as_resolved(recipe_, Value::of(dependency.name.substr(0, slash))).text, version);
    }
    return versions;
  }

  const Rules& rules_;
  Recipe& recipe_;
  RuleResults& results_;
  Problems& problems_;
  const RuleHooks& hooks_;
  std::map<std::string, Value> bound_;
  Occasion occasion_;
  int applied_ = 0;
};

}  // namespace

void apply_rules(const Rules& rules, Recipe& recipe, RuleResults& results, Problems& problems,
                 const RuleHooks& hooks) {
  if (const auto done = Rewriter(rules, recipe, results, problems, hooks).apply_list(rules.list); !done)
    problems.push_back(done.error());
}

}  // namespace kiln::recipes
