#include "recipes/recipe/rules.hpp"

#include "recipes/recipe/before_command.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/rule_edits.hpp"
#include "recipes/recipe/rule_names.hpp"
#include "recipes/recipe/shapes.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln::recipes {
namespace {

// Why the edit would fail on a recipe without that key; empty if it would not, or that is not known yet.
std::string fault_of_edit(Edit edit, const Value& entry, const Parameter& parameter) {
  if (entry.is_null() || holds_expression(entry)) return "";
  auto after = edited({}, edit, entry, parameter.shape);
  if (!after) return fmt::format("{}: {}", entry.key, after.error().message);
  if (edit == Edit::remove) return "";
  const auto misfit = give_type(parameter, *after);
  return misfit ? misfit->message : "";
}

class RuleReader {
 public:
  RuleReader(Rules& rules, const RuleScope& scope, Problems& problems)
      : rules_(rules), scope_(scope), problems_(problems) {}

  void read_list(const Value& list) {
    if (!list.is_list() && !list.is_null())
      return void(problems_.emplace_back(list.where, "'rules' takes a list"));
    for (const Value& rule : list.items) read_rule(rule);
  }

 private:
  void read_rule(const Value& rule) {
    static const Strings known =
        split("when for let template set default add prepend remove check refuse rules");
    if (!rule.is_map())
      return void(problems_.emplace_back(rule.where, "a rule is a mapping, like {when: ..., add: {...}}"));
    check_keys(rule, known, problems_);
    const Value& loop = rule["for"];
    const auto [targets, source] = loop_of(loop.text);
    if (!loop.is_null() && targets.empty())
      problems_.emplace_back(loop.where, "'for' takes NAME in EXPRESSION");
    if (!targets.empty()) read_expression(source, loop.where);
    append(bound_, targets);
    const Choices outer = choices_;
    for (const Value& part : rule.items) {
      if (part.key == "when") read_condition(part);  // an empty one is a mistake, and does not mean "always"
    }
    bool acts = false;
    for (const Value& part : rule.items) {
      if (part.key != "for" && part.key != "when") acts = true, read_action(part);
    }
    if (!acts) problems_.emplace_back(rule.where, "this rule does nothing");
    for (const auto& target : targets) bound_.erase(std::find(bound_.begin(), bound_.end(), target));
    choices_ = outer;
  }

  // Narrows what the rule, and those below it, can match.
  void read_condition(const Value& when) {
    static const Strings fixed{"name", "version", "easyblock", "role", "arch"};  // no rule can change these
    const auto condition = parse(when.text, when.where);
    if (!condition) return;
    for (const auto& name : scope_.is_policy ? templates_in(when.text) : Strings{}) {
      if (!has(late_template_names(), name))
        complain(when.text, when.where,
                 fmt::format("a policy sees what %({})s stands for; compare with that", name));
    }
    const Choices choices = both_of(choices_, condition->choices());
    for (const auto& [name, values] : choices) {
      if (values.empty())
        return complain(when.text, when.where,
                        fmt::format("this rule can never apply: no {} meets all its conditions", name));
      if (has(fixed, name) && !has(bound_, name)) choices_[name] = values;
    }
    check(*condition, when.text, when.where);
    if (!condition->names().empty()) return;
    if (const auto outcome = condition->evaluate({}); outcome && !outcome->is_true)
      complain(when.text, when.where, "this rule can never apply: its condition is always false");
  }

  void read_action(const Value& action) {
    static const Strings checks{"files", "dirs", "commands"};
    if (action.key == "rules") return read_list(action);
    if (action.key == "refuse" ? !action.is_text() : !action.is_map()) {
      return void(problems_.emplace_back(
          action.where,
          fmt::format("'{}' takes {}", action.key, action.key == "refuse" ? "text" : "a mapping")));
    }
    if (action.key == "refuse") return read_texts(action);
    if (action.key == "check") check_keys(action, checks, problems_);
    for (const Value& entry : action.items) {
      if (action.key == "template") {
        read_texts(entry);
        continue;
      }
      if (action.key == "let") {
        if (is_key(entry.key) || has(rule_variables(), entry.key))
          problems_.emplace_back(entry.where, fmt::format("'{}' has a meaning already", entry.key));
        read_expression(entry.text, entry.where);
        bound_.push_back(entry.key);
        continue;
      }
      if (const std::string fault = fault_of_entry(action.key, entry); !fault.empty())
        problems_.emplace_back(entry.where, fault);
      read_texts(entry);
    }
  }

  std::string fault_of_entry(const std::string& action, const Value& entry) const {
    const std::string& key = entry.key;
    const auto edit = named<Edit>(action);
    if (has(Strings{"name", "version", "easyblock", "dialect", "constants"}, key))
      return fmt::format("a rule cannot change '{}'", key);
    if (edit && !is_key(key)) return fmt::format("unknown key '{}'", printable(key));
    if (entry.is_null() && edit != Edit::set)
      return fmt::format("'{}' has no value here; one that starts with # must be in quotes", key);
    if (!edit) return misfit_of_checks(entry).value_or(Problem({}, "")).message;
    const auto parameters = scope_.parameters(key, choices_);
    if (parameters.empty() || !some_role_can_have(key)) return lacked_by_all(key);
    if (key == "toolchainopts") {
      if (std::string fault = fault_of_options(*edit, entry); !fault.empty()) return fault;
    }
    const auto fits = [&](const Parameter* one) { return fault_of_edit(*edit, entry, *one).empty(); };
    return std::any_of(parameters.begin(), parameters.end(), fits)
               ? ""
               : fault_of_edit(*edit, entry, *parameters[0]);
  }

  std::string fault_of_options(Edit edit, const Value& options) const {
    Strings names = edit == Edit::remove && !options.is_map() ? options.as_texts() : Strings{};
    for (const Value& option : options.items) {
      if (options.is_map()) names.push_back(option.key);
    }
    const ExpressionType type = type_in_rules(options.key, {}, scope_.easyblocks);
    for (const auto& name : names) {
      if (const auto known = type.entry(name); !known && !contains(name, "{{")) return known.error().message;
    }
    return "";
  }

  bool is_key(const std::string& name) const { return !scope_.parameters(name, {}).empty(); }

  bool some_role_can_have(const std::string& key) const {
    const auto roles = choices_.find("role");
    return roles == choices_.end() ||
           std::any_of(roles->second.begin(), roles->second.end(), [&](const std::string& role) {
             return part_can_have(named<PartRole>(role).value_or(PartRole::whole), key);
           });
  }

  static std::string lacked_by_all(const std::string& key) {
    return fmt::format("nothing that this rule can match has '{}'", key);
  }

  void read_texts(const Value& value) {
    for (const Value& item : value.items) read_texts(item);
    for (const std::string* text : {&value.key, &value.text}) {
      if (!contains(*text, "{{")) continue;
      const Strings pieces = split_at_expressions(*text);
      if (contains(pieces.back(), "{{")) problems_.emplace_back(value.where, "this {{ has no }}");
      for (std::size_t i = 1; i < pieces.size(); i += 2) read_expression(pieces[i], value.where);
    }
  }

  void read_expression(const std::string& text, const Position& where) {
    if (const auto expression = parse(text, where)) check(*expression, text, where);
  }

  std::optional<Expression> parse(const std::string& text, const Position& where) {
    const auto expression = trim(text).starts_with("{{") ? fail("an expression needs no {{{{ }}}} here")
                                                         : Expression::parse(text);
    if (expression) return rules_.expressions.emplace(text, *expression).first->second;
    complain(text, where, expression.error().message);
    return std::nullopt;
  }

  void check(const Expression& expression, const std::string& text, const Position& where) {
    std::map<std::string, ExpressionType> types;
    for (const auto& name : expression.names()) {
      const Parameter*& usual = rules_.names_read[name];
      if (has(bound_, name)) continue;
      const auto parameters = scope_.parameters(name, choices_);
      if (!parameters.empty()) {
        usual = parameters[0];
      } else if (is_key(name)) {
        complain(text, where, lacked_by_all(name));
      } else if (!has(rule_variables(), name)) {
        problems_.emplace_back(where, unknown_name(name));
      }
      types[name] = type_in_rules(name, parameters, scope_.easyblocks);
    }
    const std::string mistake = expression.mistake([&](const std::string& name) { return types[name]; });
    if (!mistake.empty()) complain(text, where, mistake);
  }

  std::string unknown_name(const std::string& name) const {
    Strings near = rule_variables();
    append(near, bound_);
    const auto truth = parse_bool(name);
    return fmt::format("'{}' is no key, parameter or variable{}", name,
                       truth ? fmt::format("; write {}", *truth ? "True" : "False") : suggestion(name, near));
  }

  void complain(const std::string& expression, const Position& where, const std::string& message) {
    problems_.emplace_back(where, fmt::format("in '{}': {}", printable(trim(expression), 60), message));
  }

  Rules& rules_;
  const RuleScope& scope_;
  Problems& problems_;
  Strings bound_;
  Choices choices_;  // of the `when` of this rule, and of those around it
};

}  // namespace

bool holds_expression(const Value& value) {
  return contains(value.text, "{{") || std::any_of(value.items.begin(), value.items.end(), holds_expression);
}

Rules Rules::read(Value list, const RuleScope& scope, Problems& problems) {
  check_folded_comments(list, problems);
  Rules rules{std::move(list)};
  RuleReader(rules, scope, problems).read_list(rules.list);
  return rules;
}

std::pair<Strings, std::string> loop_of(const std::string& text) {
  const std::size_t at = text.find(" in ");
  if (at == text.npos) return {};
  return {split(text.substr(0, at), ", "), text.substr(at + 4)};
}

Strings split_at_expressions(std::string_view text) {
  Strings pieces;
  for (std::size_t start = 0, end = 0;
       (start = text.find("{{")) != text.npos && (end = text.find("}}", start)) != text.npos;
       text.remove_prefix(end + 2)) {
    pieces.emplace_back(text.substr(0, start));
    pieces.emplace_back(text.substr(start + 2, end - start - 2));
  }
  pieces.emplace_back(text);
  return pieces;
}

}  // namespace kiln::recipes
