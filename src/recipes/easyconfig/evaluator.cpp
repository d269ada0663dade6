#include "recipes/easyconfig/evaluator.hpp"

namespace kiln::recipes::python {
namespace {

// `a + b + c + ...` is as deep as it is long, and real files have long sums.
constexpr int kMaxExpressionDepth = 500;

Object::Kind collection_kind(const Node& node) {
  return node.kind == Node::Kind::list    ? Object::Kind::list
         : node.kind == Node::Kind::tuple ? Object::Kind::tuple
         : node.kind == Node::Kind::set   ? Object::Kind::set
                                          : Object::Kind::dict;
}

}  // namespace

void Evaluator::run(const Node& statement) {
  const auto& children = statement.children;
  switch (statement.kind) {
    case Node::Kind::block:
      heap_.spend_steps(1);
      for (const Node* child : children) run(*child);
      break;
    case Node::Kind::assign: {
      Object* value = evaluate(*children.back());
      for (std::size_t i = 0; i + 1 < children.size(); ++i) assign(*children[i], value, Scope::file);
      break;
    }
    case Node::Kind::augment:
      augment(statement);
      break;
    case Node::Kind::branch:
      run(*children[evaluate(*children[0])->truth() ? 1 : 2]);
      break;
    case Node::Kind::loop:
      for (Object* item : heap_.elements(*evaluate(*children[1]))) {
        assign(*children[0], item, Scope::file);
        run(*children[2]);
      }
      break;
    default:
      evaluate(statement);
  }
}

void Evaluator::assign(const Node& target, Object* value, Scope scope) {
  heap_.line = target.line;
  heap_.spend_steps(1 + target.text.size() / 64);
  if (target.kind == Node::Kind::tuple || target.kind == Node::Kind::list) {
    const Objects items = heap_.elements(*value);
    if (items.size() != target.children.size())
      heap_.fault(fmt::format("{} cannot take {}", counted(target.children.size(), "name"),
                              counted(items.size(), "value")));
    for (std::size_t i = 0; i < items.size(); ++i) assign(*target.children[i], items[i], scope);
  } else if (target.kind == Node::Kind::subscript) {
    Object* object = evaluate(*target.children[0]);
    set_item(heap_, *object, evaluate(*target.children[1]), value);
  } else if (target.kind != Node::Kind::name) {
    heap_.fault("only a name or an item can be assigned to");
  } else if (scope == Scope::comprehension) {
    locals_.push_back({target.text, value, target.line});
  } else if (const auto [entry, added] = positions_.emplace(target.text, variables_.size()); added) {
    variables_.push_back({target.text, value, target.line});
  } else {
    variables_[entry->second].value = value;
  }
}

void Evaluator::augment(const Node& node) {
  Object* left = evaluate(*node.children[0]);
  Object* right = evaluate(*node.children[1]);
  if (left->kind == Object::Kind::list && node.text == "+") {
    call_method(heap_, *left, "extend", {{right}});  // in place: other names for the list see it
  } else {
    left = operate(heap_, node.text, *left, *right);
  }
  assign(*node.children[0], left, Scope::file);
}

Object* Evaluator::evaluate(const Node& node) {
  heap_.line = node.line;
  heap_.spend_steps(1 + node.text.size() / 64);
  if (++depth_ > kMaxExpressionDepth)
    heap_.fault(
        fmt::format("this expression is longer than the limit of {} operations", kMaxExpressionDepth));
  Object* result = evaluate_kind(node);
  --depth_;
  heap_.line = node.line;
  return result;
}

Object* Evaluator::evaluate_kind(const Node& node) {
  const auto child = [&](std::size_t i) {
    return node.children[i] == nullptr ? nullptr : evaluate(*node.children[i]);
  };
  switch (node.kind) {
    case Node::Kind::string:
      return heap_.string(std::string(node.text));
    case Node::Kind::name:
      return look_up(node);
    case Node::Kind::number:
      return number(node);
    case Node::Kind::joined: {
      Object* text = heap_.string("");
      for (const Node* part : node.children) text->text += heap_.str(*evaluate(*part));
      return text;
    }
    case Node::Kind::field:
      return heap_.string(format_field(heap_, *child(0), node.text));
    case Node::Kind::comprehension: {
      Object* collection = heap_.make(collection_kind(*node.children[0]));
      comprehend(*collection, node, 1);
      return collection;
    }
    case Node::Kind::unary:
      return node.text == "not" ? heap_.boolean(!child(0)->truth())
                                : heap_.integer(-heap_.number_of(*child(0), "'-'"));
    case Node::Kind::binary:
      return binary(node);
    case Node::Kind::conditional:
      return child(child(0)->truth() ? 1 : 2);
    case Node::Kind::subscript: {
      const Object* object = child(0);
      return item_at(heap_, *object, *child(1));
    }
    case Node::Kind::slice: {
      const Objects parts{child(0), child(1), child(2), child(3)};
      return slice_of(heap_, *parts[0], parts[1], parts[2], parts[3]);
    }
    case Node::Kind::call:
    case Node::Kind::method:
      return invoke(node);
    default: {
      Object* collection = heap_.make(collection_kind(node));
      fill(*collection, node);
      return collection;
    }
  }
}

Object* Evaluator::look_up(const Node& name) {
  heap_.spend_steps(locals_.size() / 8);
  for (auto local = locals_.rbegin(); local != locals_.rend(); ++local) {
    if (local->name == name.text) return local->value;
  }
  if (const auto found = positions_.find(name.text); found != positions_.end()) {
    variables_[found->second].read = true;
    return variables_[found->second].value;
  }
  if (name.text == "True" || name.text == "False") return heap_.boolean(name.text == "True");
  return name.text == "None" ? heap_.none() : fallback_(std::string(name.text));
}

Object* Evaluator::number(const Node& node) {
  const bool whole = !contains(node.text, ".");
  const auto integer = parse_integer(node.text);
  if (whole && integer && (node.text[0] != '0' || *integer == 0)) return heap_.integer(*integer);
  if (whole || !parse_number(node.text))
    heap_.fault(fmt::format("{} is not a number; put it in quotes if it is text", printable(node.text, 40)));
  Object* decimal = heap_.string(std::string(node.text));
  decimal->kind = Object::Kind::decimal;
  return decimal;
}

Object* Evaluator::binary(const Node& node) {
  Object* left = evaluate(*node.children[0]);
  if (node.text == "and" || node.text == "or")
    return left->truth() == (node.text == "or") ? left : evaluate(*node.children[1]);
  Object* right = evaluate(*node.children[1]);
  heap_.line = node.line;
  return operate(heap_, node.text, *left, *right);
}

Object* Evaluator::invoke(const Node& node) {
  Arguments arguments;
  for (const Node* argument : node.children) {
    if (argument->kind == Node::Kind::keyword) {
      arguments.named[std::string(argument->text)] = evaluate(*argument->children[0]);
    } else {
      arguments.positional.push_back(evaluate(*argument));
    }
  }
  heap_.line = node.line;
  if (node.kind == Node::Kind::call) {
    const std::string name(node.text);
    Object* result = more_functions ? more_functions(name, arguments.positional) : nullptr;
    return result != nullptr ? result : call_function(heap_, name, arguments);
  }
  Object* object = arguments.positional.front();
  arguments.positional.erase(arguments.positional.begin());
  return call_method(heap_, *object, std::string(node.text), arguments);
}

void Evaluator::fill(Object& collection, const Node& entries) {
  for (std::size_t i = 0; i < entries.children.size(); ++i) {
    Object* item = evaluate(*entries.children[i]);
    entries.kind == Node::Kind::dict ? heap_.put(collection, item, evaluate(*entries.children[++i]))
                                     : heap_.add(collection, item);
  }
}

void Evaluator::comprehend(Object& collection, const Node& node, std::size_t clause) {
  if (clause == node.children.size()) return fill(collection, *node.children[0]);
  const Node& current = *node.children[clause];
  ++depth_;
  if (current.kind == Node::Kind::branch) {
    if (evaluate(*current.children[0])->truth()) comprehend(collection, node, clause + 1);
  } else {
    const std::size_t outer = locals_.size();
    for (Object* item : heap_.elements(*evaluate(*current.children[1]))) {
      assign(*current.children[0], item, Scope::comprehension);
      comprehend(collection, node, clause + 1);
      locals_.resize(outer);
    }
  }
  --depth_;
}

}  // namespace kiln::recipes::python
