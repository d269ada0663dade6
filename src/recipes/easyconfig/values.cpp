#include "recipes/easyconfig/values.hpp"

namespace kiln::recipes::python {
namespace {

// A decimal stays text, since it is mostly a version.
Value scalar_of(const Object& object) {
  if (object.constant != nullptr) return {.kind = Value::Kind::text, .text = *object.constant, .plain = true};
  if (object.kind == Object::Kind::boolean) return Value::of_bool(object.truth());
  if (object.kind == Object::Kind::integer) return Value::of_number(object.number);
  return {.kind = Value::Kind::text, .text = object.text, .plain = object.may_be_boolean};
}

}  // namespace

Object* object_of(Heap& heap, const Value& value) {
  if (value.is_null()) return heap.none();
  if (value.is_bool()) return heap.boolean(value.as_bool() == true);
  if (value.is_number()) return heap.integer(parse_integer(value.text).value_or(0));
  if (value.is_text()) {
    Object* text = heap.string(value.text);
    text->may_be_boolean = value.plain;
    return text;
  }
  // To a file, an OS_PKG_* constant is a tuple of package names.
  if (const Value& packages = value["packages"]; !packages.is_null()) {
    Strings names;
    for (const auto& group : packages.is_map() ? packages.items : packages.as_list()) {
      for (const auto& name : group.as_texts()) add_once(names, name);
    }
    Object* tuple = heap.make(Object::Kind::tuple);
    for (const auto& name : names) heap.add(*tuple, heap.string(name));
    return tuple;
  }
  Object* collection = heap.make(value.is_map() ? Object::Kind::dict : Object::Kind::list);
  for (const auto& item : value.items) {
    if (value.is_map()) heap.add(*collection, heap.string(item.key));
    heap.add(*collection, object_of(heap, item));
  }
  return collection;
}

void convert(Heap& heap, const Object& object, const Position& file, int depth, Value& value) {
  heap.line = object.line;
  heap.check_depth(depth);
  heap.spend_bytes(sizeof(Value) + object.text.size());  // a list that is used twice is written out twice
  value.where = {file.file, object.line};
  if (object.kind == Object::Kind::none) return;
  if (object.constant != nullptr || object.is_scalar()) {
    Value scalar = scalar_of(object);
    value.kind = scalar.kind;
    value.text = std::move(scalar.text);
    value.plain = scalar.plain;
    return;
  }
  const bool is_dict = object.kind == Object::Kind::dict;
  value.kind = is_dict ? Value::Kind::map : Value::Kind::list;
  for (std::size_t i = 0; i < object.items.size(); ++i) {
    Value& item = value.items.emplace_back();
    if (is_dict) item.key = heap.str(*object.items[i++]);
    convert(heap, *object.items[i], file, depth + 1, item);
  }
}

}  // namespace kiln::recipes::python
