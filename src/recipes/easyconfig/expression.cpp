#include "recipes/easyconfig/expression.hpp"

#include "base/environment.hpp"
#include "base/version.hpp"
#include "recipes/easyconfig/evaluator.hpp"
#include "recipes/easyconfig/type_check.hpp"
#include "recipes/easyconfig/values.hpp"

namespace kiln::recipes {

struct Expression::Parsed {
  std::string text;
  python::Arena nodes;
  const python::Node* root = nullptr;
  Strings names;
};

namespace {

using python::Node;

void gather_names(const Node* node, Strings& read, Strings& bound, int depth) {
  if (node == nullptr) return;
  if (depth > 200) throw python::ReadFault{1, "it is too long"};
  if (node->kind == Node::Kind::name) add_once(read, std::string(node->text));
  if (node->kind == Node::Kind::loop) gather_names(node->children[0], bound, bound, depth + 1);
  for (const Node* child : node->children) gather_names(child, read, bound, depth + 1);
}

python::Object* call_rule_function(python::Heap& heap, const std::string& name,
                                   const python::Objects& given) {
  const auto text = [&](std::size_t i, std::size_t count) {
    if (given.size() != count) heap.fault(fmt::format("{}() takes {}", name, counted(count, "argument")));
    return heap.text_of(*given[i], name + "()");
  };
  if (name == "at_least") return heap.boolean(compare_versions(text(0, 2), text(1, 2)) >= 0);
  if (name == "root") return heap.string("${EBROOT" + variable_stem(text(0, 1)) + "}");
  return nullptr;
}

// Lists of a recipe mix text with lists and mappings, so only two scalars can be at odds.
bool are_comparable(const python::Object& a, const python::Object& b) {
  const auto takes = [](const python::Object& text, const python::Object& other) {
    return text.may_be_boolean && other.kind == python::Object::Kind::boolean;
  };
  return !a.is_scalar() || !b.is_scalar() || a.kind == b.kind || takes(a, b) || takes(b, a);
}

// An entry of a list, like an extension or a patch with its level, is found by its name or as NAME/VERSION.
Strings names_of_entry(const python::Object& entry) {
  const python::Objects& items = entry.items;
  if (entry.is_sequence() && items.size() > 1) return {items[0]->text, items[0]->text + "/" + items[1]->text};
  if (entry.is_sequence() && !items.empty()) return {items[0]->text};
  for (std::size_t i = 0; entry.kind == python::Object::Kind::dict && i < items.size(); i += 2) {
    if (has(Strings{"name", "filename", "path"}, items[i]->text)) return {items[i + 1]->text};
  }
  return {};
}

python::Object* apply_strictly(python::Heap& heap, std::string_view symbol, python::Object& left,
                               python::Object& right) {
  using Kind = python::Object::Kind;
  const bool orders = symbol[0] == '<' || symbol[0] == '>';
  // A number that is not set is neither above nor below another.
  if (orders && ((left.kind == Kind::none && right.kind == Kind::integer) ||
                 (left.kind == Kind::integer && right.kind == Kind::none)))
    return heap.boolean(false);
  python::Objects others;
  if (orders || symbol == "==" || symbol == "!=") others = {&right};
  if (symbol.ends_with("in") && right.kind != Kind::string) others = heap.elements(right);
  const auto is_named = [&](const python::Object* entry) { return has(names_of_entry(*entry), left.text); };
  if (symbol.ends_with("in") && left.kind == Kind::string &&
      std::any_of(others.begin(), others.end(), is_named))
    return heap.boolean(symbol == "in");
  const auto fits = [&](const python::Object* other) { return are_comparable(left, *other); };
  if (!others.empty() && std::none_of(others.begin(), others.end(), fits)) {
    heap.fault(fmt::format("this compares {} ({}) with {} ({})", left.type(), printable(heap.repr(left), 40),
                           others[0]->type(), printable(heap.repr(*others[0]), 40)));
  }
  return apply_operator(heap, symbol, left, right);
}

}  // namespace

Result<Expression> Expression::parse(const std::string& text) {
  const auto parsed = std::make_shared<Parsed>();
  parsed->text = "(" + text + "\n)\n";  // so that it may have several lines
  try {
    const Node* block = python::parse(parsed->text, parsed->nodes);
    if (trim(text).empty() || block->children.size() != 1 || block->children[0]->kind >= Node::Kind::block)
      return fail("it is not one expression");
    parsed->root = block->children[0];
    Strings bound{"True", "False", "None"};
    gather_names(parsed->root, parsed->names, bound, 0);
    std::erase_if(parsed->names, [&](const std::string& name) { return has(bound, name); });
  } catch (const python::ReadFault& fault) {
    return fail("{}", fault.message);
  }
  Expression expression;
  expression.parsed_ = parsed;
  return expression;
}

const Strings& Expression::names() const { return parsed_->names; }

std::string Expression::mistake(const TypeOfName& type_of) const {
  // A comprehension's own names hide the keys.
  return python::first_mistake(*parsed_->root, [&](const std::string& name) {
    return has(parsed_->names, name) ? type_of(name) : ExpressionType{};
  });
}

Choices Expression::choices() const { return python::choices_in(*parsed_->root); }

Result<Expression::Outcome> Expression::evaluate(const Lookup& lookup) const {
  python::Heap heap;
  python::Evaluator evaluator(heap, [&](const std::string& name) { return object_of(heap, lookup(name)); });
  evaluator.more_functions = [&](const std::string& name, const python::Objects& given) {
    return call_rule_function(heap, name, given);
  };
  evaluator.operate = apply_strictly;
  try {
    const python::Object* object = evaluator.evaluate(*parsed_->root);
    Outcome outcome{.is_true = object->truth()};
    convert(heap, *object, {}, 1, outcome.value);
    return outcome;
  } catch (const python::ReadFault& fault) {
    return fail("{}", fault.message);
  }
}

}  // namespace kiln::recipes
