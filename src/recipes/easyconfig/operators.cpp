#include "recipes/easyconfig/operations.hpp"

namespace kiln::recipes::python {
namespace {

bool holds(Heap& heap, const Object& whole, const Object& part) {
  if (whole.kind == Object::Kind::string) {
    heap.spend_steps(whole.text.size() * (1 + part.text.size() / 64) / 16);
    return contains(whole.text, heap.text_of(part, "'in' a string"));
  }
  const Objects all = heap.elements(whole);
  return std::any_of(all.begin(), all.end(), [&](const Object* item) { return heap.equal(*item, part); });
}

// Negative, zero or positive.
int order_of(Heap& heap, const Object& a, const Object& b, int depth) {
  heap.spend_steps(1 + a.text.size() / 256);
  heap.check_depth(depth);
  if (a.is_whole() && b.is_whole()) return a.number < b.number ? -1 : a.number > b.number ? 1 : 0;
  if (a.kind == b.kind && a.kind == Object::Kind::string) return a.text.compare(b.text);
  if (a.kind != b.kind || !a.is_sequence())
    heap.fault(fmt::format("{} and {} have no order", a.type(), b.type()));
  for (std::size_t i = 0; i < std::min(a.items.size(), b.items.size()); ++i) {
    if (const int order = order_of(heap, *a.items[i], *b.items[i], depth + 1); order != 0) return order;
  }
  return static_cast<int>(std::ssize(a.items) - std::ssize(b.items));
}

Object* arithmetic(Heap& heap, char symbol, std::int64_t a, std::int64_t b) {
  if (symbol == '+' || symbol == '-') return heap.integer(symbol == '+' ? a + b : a - b);
  if (symbol == '*') return heap.integer(a * b);
  if (b == 0) heap.fault("this divides by zero");
  const std::int64_t rest = (a % b + b) % b;  // with the sign of b, as in Python
  return heap.integer(symbol == '%' ? rest : (a - rest) / b);
}

Object* concatenation(Heap& heap, const Object& left, const Object& right, std::int64_t copies_of_right) {
  const auto copies = static_cast<std::size_t>(std::max<std::int64_t>(copies_of_right, 0));
  heap.spend_steps(copies);
  heap.spend_bytes(left.text.size() + left.items.size() * sizeof(void*) +
                   copies * (right.text.size() + right.items.size() * sizeof(void*)));
  Object* result = heap.make(right.kind);
  result->line = left.line;
  result->text = left.text;
  result->items = left.items;
  for (std::size_t i = 0; i < copies; ++i) {
    result->text += right.text;
    append(result->items, right.items);
  }
  return result;
}

bool has_order(const Object& object) { return object.is_sequence() || object.kind == Object::Kind::string; }

std::size_t position_in(Heap& heap, const Objects& items, const Object& index) {
  const std::int64_t wanted = heap.number_of(index, "an index");
  if (wanted < -std::ssize(items) || wanted >= std::ssize(items))
    heap.fault(fmt::format("there is no item {} among {}", wanted, items.size()));
  return wanted < 0 ? wanted + std::ssize(items) : wanted;
}

}  // namespace

Object* apply_operator(Heap& heap, std::string_view symbol, Object& left, Object& right) {
  if (symbol == "%" && left.kind == Object::Kind::string)
    return heap.string(percent_format(heap, left.text, right));
  if (symbol == "+" && has_order(left) && left.kind == right.kind) return concatenation(heap, left, right, 1);
  if (symbol == "==" || symbol == "!=") return heap.boolean(heap.equal(left, right) == (symbol == "=="));
  if (symbol.starts_with("is")) return heap.boolean(heap.equal(left, right) == (symbol == "is"));
  if (symbol.ends_with("in")) return heap.boolean(holds(heap, right, left) == (symbol == "in"));
  if (symbol[0] == '<' || symbol[0] == '>') {
    const int order = order_of(heap, left, right, 0);
    return heap.boolean(order == 0 ? symbol.size() == 2 : (order < 0) == (symbol[0] == '<'));
  }
  if (left.is_whole() && right.is_whole()) return arithmetic(heap, symbol[0], left.number, right.number);
  if (symbol == "*" && has_order(left) && right.is_whole())
    return concatenation(heap, right, left, right.number);
  if (symbol == "*" && left.is_whole() && has_order(right))
    return concatenation(heap, left, right, left.number);
  heap.fault(fmt::format("'{}' cannot join {} and {}", symbol, left.type(), right.type()));
}

Object* item_at(Heap& heap, const Object& object, const Object& index) {
  if (object.kind == Object::Kind::dict) {
    Object* value = heap.get(object, index);
    if (value == nullptr) heap.fault("this dict has no key " + printable(heap.repr(index), 80));
    return value;
  }
  if (!has_order(object)) heap.fault(fmt::format("{} takes no index; is a comma missing?", object.type()));
  const Objects items = heap.elements(object);
  return items[position_in(heap, items, index)];
}

void set_item(Heap& heap, Object& object, Object* index, Object* value) {
  if (object.kind == Object::Kind::dict) return heap.put(object, index, value);
  if (object.kind != Object::Kind::list)
    heap.fault(fmt::format("the items of {} cannot be changed", object.type()));
  object.items[position_in(heap, object.items, *index)] = value;
  object.constant = nullptr;
}

Object* slice_of(Heap& heap, const Object& object, const Object* start, const Object* stop,
                 const Object* step) {
  if (!has_order(object)) heap.fault(fmt::format("{} cannot be sliced", object.type()));
  const Objects items = heap.elements(object);
  const std::int64_t stride = step == nullptr ? 1 : heap.number_of(*step, "a slice");
  if (stride == 0) heap.fault("a slice's step cannot be 0");
  const std::int64_t low = stride > 0 ? 0 : -1;
  const std::int64_t high = low + std::ssize(items);
  const auto bound = [&](const Object* given, std::int64_t otherwise) {
    if (given == nullptr || given->kind == Object::Kind::none) return otherwise;
    const std::int64_t at = heap.number_of(*given, "a slice");
    return std::clamp(at < 0 ? at + std::ssize(items) : at, low, high);
  };
  Object* result = heap.make(object.kind);
  const std::int64_t end = bound(stop, stride > 0 ? high : low);
  for (std::int64_t at = bound(start, stride > 0 ? low : high); stride > 0 ? at < end : at > end;
       at += stride) {
    if (object.is_sequence()) heap.add(*result, items[at]);
    if (!object.is_sequence()) result->text += items[at]->text;
  }
  return result;
}

}  // namespace kiln::recipes::python
