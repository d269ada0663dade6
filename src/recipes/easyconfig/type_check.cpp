#include "recipes/easyconfig/type_check.hpp"

#include <array>

namespace kiln::recipes::python {
namespace {

using TypeKind = ExpressionType::Kind;

std::string_view in_words(TypeKind kind) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"anything", "a boolean", "a number", "text", "a boolean or text", "a list", "a mapping"});
  return kWords.at(static_cast<std::size_t>(kind));
}

bool can_be_equal(TypeKind a, TypeKind b) {
  const auto covers = [](TypeKind wide, TypeKind other) {
    return wide == TypeKind::unknown ||
           (wide == TypeKind::boolean_or_text && (other == TypeKind::boolean || other == TypeKind::text));
  };
  return a == b || covers(a, b) || covers(b, a);
}

bool is_written_list(const Node& node) {
  return node.kind == Node::Kind::list || node.kind == Node::Kind::tuple || node.kind == Node::Kind::set;
}

// A node with its type, and the same for its children.
struct Operand {
  const Node* node;
  std::vector<Operand> parts;
  ExpressionType type;

  bool is_written_text() const { return node->kind == Node::Kind::string; }

  // "a number (maxparallel)", "text ('1')"
  std::string describe() const {
    const std::string_view words = in_words(type.kind);
    if (is_written_text()) return fmt::format("{} ('{}')", words, printable(node->text, 40));
    const bool is_word = node->kind == Node::Kind::name || node->kind == Node::Kind::number;
    return is_word ? fmt::format("{} ({})", words, node->text) : std::string(words);
  }
};

class TypeChecker {
 public:
  explicit TypeChecker(const TypeOfName& type_of) : type_of_(type_of) {}

  // Throws a ReadFault for the first mistake at or below the node.
  Operand check(const Node& node) const {
    Operand whole{&node};
    for (const Node* child : node.children) {
      if (child != nullptr) whole.parts.push_back(check(*child));
    }
    whole.type = of_node(node, whole.parts);
    return whole;
  }

 private:
  ExpressionType of_node(const Node& node, const std::vector<Operand>& parts) const {
    switch (node.kind) {
      case Node::Kind::name:
        if (node.text == "True" || node.text == "False") return {TypeKind::boolean};
        return type_of_(std::string(node.text));
      case Node::Kind::number:
        return {TypeKind::number};
      case Node::Kind::string:
      case Node::Kind::joined:
        return {TypeKind::text};
      case Node::Kind::list:
      case Node::Kind::tuple:
      case Node::Kind::set:
        return {TypeKind::list};
      case Node::Kind::dict:
        return {TypeKind::mapping};
      case Node::Kind::unary:
        return {node.text == "not" ? TypeKind::boolean : TypeKind::number};
      case Node::Kind::binary:
        return of_operator(node.text, parts[0], parts[1]);
      case Node::Kind::subscript:
        return of_entry(parts[0], parts[1]);
      case Node::Kind::call:
        return of_function(node.text, parts);
      case Node::Kind::method:
        return of_method(node.text, parts);
      default:
        return {};
    }
  }

  [[noreturn]] static void refuse(std::string message) { throw ReadFault{1, std::move(message)}; }

  static void check_equality(const Operand& left, const Operand& right) {
    for (const auto& [one, other] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
      if (!can_be_equal(one->type.kind, other->type.kind) && !one->type.advice.empty())
        refuse(one->type.advice);
      if (!one->type.admits || !other->is_written_text()) continue;
      if (const Result<> admitted = one->type.admits(std::string(other->node->text)); !admitted)
        refuse(admitted.error().message);
    }
    if (!can_be_equal(left.type.kind, right.type.kind))
      refuse(fmt::format("this compares {} with {}", left.describe(), right.describe()));
  }

  static void check_order(const Operand& left, const Operand& right) {
    for (const Operand* one : {&left, &right}) {
      if (!one->type.advice.empty()) refuse(one->type.advice);
    }
    check_equality(left, right);
  }

  static void check_membership(const Operand& part, const Operand& whole) {
    if (is_written_list(*whole.node)) {
      for (const Operand& item : whole.parts) check_equality(part, item);
      return;
    }
    if (part.node->kind == Node::Kind::name && part.type.kind == TypeKind::text && whole.is_written_text())
      refuse(fmt::format("this holds for any piece of {}; write a list in [ ]", whole.describe()));
    const TypeKind kind = whole.type.kind;
    if (kind == TypeKind::list && !whole.type.advice.empty()) refuse(whole.type.advice);
    if (kind == TypeKind::boolean || kind == TypeKind::number ||
        ((kind == TypeKind::text || whole.type.entry) && !can_be_equal(part.type.kind, TypeKind::text)))
      refuse(fmt::format("this looks for {} in {}", part.describe(), whole.describe()));
    of_entry(whole, part);
  }

  static ExpressionType of_operator(std::string_view symbol, const Operand& left, const Operand& right) {
    if (symbol == "+" && !can_be_equal(left.type.kind, right.type.kind))
      refuse(fmt::format("'+' cannot join {} and {}; str() makes text", left.describe(), right.describe()));
    if (symbol == "or" && left.type.kind == TypeKind::boolean && right.is_written_text() &&
        left.node->kind == Node::Kind::binary)
      refuse(fmt::format("{} is always true; compare it, or write `in [...]`", right.describe()));
    if ((symbol == "==" || symbol == "!=" || symbol.starts_with("is")) && right.node->text == "None" &&
        right.node->kind == Node::Kind::name && left.node->kind == Node::Kind::name &&
        left.type.is_never_none)
      refuse(
          fmt::format("{0} is empty when it is not set, and never None; write `not {0}`", left.node->text));
    if (symbol == "+" || symbol == "and" || symbol == "or")
      return {left.type.kind == right.type.kind ? left.type.kind : TypeKind::unknown};
    if (symbol == "==" || symbol == "!=") {
      check_equality(left, right);
    } else if (symbol[0] == '<' || symbol[0] == '>') {
      check_order(left, right);
    } else if (symbol.ends_with("in")) {
      check_membership(left, right);
    } else if (!symbol.starts_with("is")) {
      return {};
    }
    return {TypeKind::boolean};
  }

  // With a key that is not written out, only what all entries share is known.
  static ExpressionType of_entry(const Operand& mapping, const Operand& key) {
    if (!mapping.type.entry) return {};
    const auto entry = mapping.type.entry(key.is_written_text() ? std::string(key.node->text) : "");
    if (!entry && key.is_written_text()) refuse(entry.error().message);
    return entry.value_or(ExpressionType{});
  }

  static ExpressionType of_function(std::string_view name, const std::vector<Operand>& arguments) {
    if (name == "len" || name == "int") return {TypeKind::number};
    if (name == "str" || name == "root") return {TypeKind::text};
    if (name != "at_least") return {};
    for (const Operand& version : arguments) {
      if (!can_be_equal(version.type.kind, TypeKind::text))
        refuse(fmt::format("at_least() takes versions in quotes, not {}", version.describe()));
    }
    return {TypeKind::boolean};
  }

  // The first part is the object.
  static ExpressionType of_method(std::string_view name, const std::vector<Operand>& parts) {
    static const Strings giving_text = split("join replace format lower upper strip lstrip rstrip");
    if (has(giving_text, name)) return {TypeKind::text};
    if (name == "startswith" || name == "endswith") return {TypeKind::boolean};
    if (name != "get" || parts.size() < 2) return {};
    ExpressionType entry = of_entry(parts[0], parts[1]);
    if (parts.size() == 2) return entry;
    return entry.kind == parts[2].type.kind ? ExpressionType{entry.kind, entry.advice} : ExpressionType{};
  }

  const TypeOfName& type_of_;
};

Choices choice_among(const Node& name, const std::vector<const Node*>& values) {
  if (name.kind != Node::Kind::name) return {};
  Strings texts;
  for (const Node* value : values) {
    if (value->kind != Node::Kind::string) return {};
    texts.emplace_back(value->text);
  }
  return {{std::string(name.text), texts}};
}

// Only a name that both limit stays limited.
Choices either_of(const Choices& first, const Choices& second) {
  Choices either;
  for (const auto& [name, values] : first) {
    if (!second.contains(name)) continue;
    append(either[name] = values, second.at(name));
  }
  return either;
}

}  // namespace

std::string first_mistake(const Node& expression, const TypeOfName& type_of) {
  try {
    TypeChecker(type_of).check(expression);
    return "";
  } catch (const ReadFault& fault) {
    return fault.message;
  }
}

Choices choices_in(const Node& condition) {
  if (condition.kind != Node::Kind::binary) return {};
  const Node& left = *condition.children[0];
  const Node& right = *condition.children[1];
  if (condition.text == "and") return both_of(choices_in(left), choices_in(right));
  if (condition.text == "or") return either_of(choices_in(left), choices_in(right));
  if (condition.text == "==") return both_of(choice_among(left, {&right}), choice_among(right, {&left}));
  if (condition.text == "in" && is_written_list(right))
    return choice_among(left, {right.children.begin(), right.children.end()});
  return {};
}

}  // namespace kiln::recipes::python
