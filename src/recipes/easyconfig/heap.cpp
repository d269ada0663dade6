#include "recipes/easyconfig/heap.hpp"

#include <array>

namespace kiln::recipes::python {

std::optional<bool> Object::as_bool() const {
  if (kind == Kind::boolean) return number != 0;
  return may_be_boolean ? parse_bool(text) : std::nullopt;
}

bool Object::truth() const {
  if (const auto stated = as_bool()) return *stated;
  if (kind == Kind::decimal) return parse_number(text) != 0.0;
  return number != 0 || !text.empty() || !items.empty();
}

std::string_view Object::type() const {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"None", "a boolean", "a whole number", "a decimal number", "a string",
                                       "a list", "a tuple", "a set", "a dict"});
  return kNames.at(static_cast<std::size_t>(kind));
}

void Heap::spend_steps(std::size_t steps) {
  if ((steps_ += steps) > kMaxEasyconfigSteps)
    fault(fmt::format("it takes more than the limit of {} steps", kMaxEasyconfigSteps));
}

void Heap::spend_bytes(std::size_t bytes) {
  if (bytes > kMaxEasyconfigMemory - bytes_)
    fault("its values take more than the limit of " + format_size(kMaxEasyconfigMemory));
  bytes_ += bytes;
}

void Heap::check_depth(int depth) const {
  if (depth > kMaxEasyconfigDepth)
    fault(fmt::format("a value is nested deeper than the limit of {}", kMaxEasyconfigDepth));
}

Object* Heap::make(Object::Kind kind, Objects items) {
  spend_bytes(sizeof(Object) + items.size() * sizeof(void*));
  return &objects_.emplace_back(Object{.kind = kind, .line = line, .items = std::move(items)});
}

Object* Heap::boolean(bool value) {
  Object* object = make(Object::Kind::boolean);
  object->number = value ? 1 : 0;
  return object;
}

Object* Heap::integer(std::int64_t value) {
  // So that no sum or product of two can overflow.
  if (value < -(1LL << 31) || value > (1LL << 31)) fault("this number is past the limit of 2147483648");
  Object* object = make(Object::Kind::integer);
  object->number = value;
  return object;
}

Object* Heap::string(std::string text) {
  spend_bytes(text.size());
  Object* object = make(Object::Kind::string);
  object->text = std::move(text);
  return object;
}

void Heap::add(Object& collection, Object* item) {
  spend_bytes(2 * sizeof(void*));  // a vector doubles as it grows
  collection.constant = nullptr;
  const auto same = [&](const Object* other) { return equal(*item, *other); };
  if (collection.kind != Object::Kind::set ||
      std::none_of(collection.items.begin(), collection.items.end(), same))
    collection.items.push_back(item);
}

void Heap::put(Object& dict, Object* key, Object* value) {
  dict.constant = nullptr;
  for (std::size_t i = 0; i < dict.items.size(); i += 2) {
    if (!equal(*dict.items[i], *key)) continue;
    dict.items[i + 1] = value;
    return;
  }
  add(dict, key);
  add(dict, value);
}

Object* Heap::get(const Object& dict, const Object& key) {
  for (std::size_t i = 0; i < dict.items.size(); i += 2) {
    if (equal(*dict.items[i], key)) return dict.items[i + 1];
  }
  return nullptr;
}

bool Heap::equal(const Object& a, const Object& b, int depth) {
  spend_steps(1 + std::min(a.text.size(), b.text.size()) / 256);
  check_depth(depth);
  if (a.is_whole() && b.is_whole()) return a.number == b.number;
  if (a.kind != b.kind && a.as_bool() && b.as_bool()) return a.as_bool() == b.as_bool();
  if (a.kind != b.kind || a.items.size() != b.items.size()) return false;
  if (a.kind == Object::Kind::decimal) return parse_number(a.text) == parse_number(b.text);
  const std::size_t stride = a.kind == Object::Kind::dict ? 2 : 1;
  for (std::size_t i = 0; i < a.items.size(); i += stride) {
    // Only a sequence must have its entry at the same place.
    bool found = false;
    for (std::size_t j = a.is_sequence() ? i : 0; !found && j < (a.is_sequence() ? i + 1 : b.items.size());
         j += stride) {
      found = equal(*a.items[i], *b.items[j], depth + 1) &&
              (stride == 1 || equal(*a.items[i + 1], *b.items[j + 1], depth + 1));
    }
    if (!found) return false;
  }
  return a.text == b.text;
}

Objects Heap::elements(const Object& iterable) {
  spend_steps(iterable.items.size() + iterable.text.size());
  Objects all;
  if (iterable.kind == Object::Kind::string) {
    for (const char byte : iterable.text) {
      if (all.empty() || (byte & 0xc0) != 0x80) all.push_back(string(""));
      all.back()->text += byte;
    }
  } else if (iterable.kind == Object::Kind::dict) {
    for (std::size_t i = 0; i < iterable.items.size(); i += 2) all.push_back(iterable.items[i]);
  } else if (iterable.is_sequence() || iterable.kind == Object::Kind::set) {
    all = iterable.items;
  } else {
    fault(fmt::format("{} has no items to go through", iterable.type()));
  }
  return all;
}

const std::string& Heap::text_of(const Object& object, std::string_view purpose) const {
  if (object.kind != Object::Kind::string)
    fault(fmt::format("{} takes a string, not {}", purpose, object.type()));
  return object.text;
}

std::int64_t Heap::number_of(const Object& object, std::string_view purpose) const {
  if (!object.is_whole()) fault(fmt::format("{} takes a whole number, not {}", purpose, object.type()));
  return object.number;
}

std::string Heap::str(const Object& object) {
  spend_bytes(object.text.size());
  return object.kind == Object::Kind::string ? object.text : repr(object);
}

std::string Heap::repr(const Object& object, int depth) {
  using Kind = Object::Kind;
  spend_steps(1);
  spend_bytes(2 * object.text.size() + 16);
  check_depth(depth);
  if (object.kind == Kind::none) return "None";
  if (object.kind == Kind::boolean) return object.truth() ? "True" : "False";
  if (object.kind == Kind::integer) return std::to_string(object.number);
  if (object.kind == Kind::decimal) {
    const std::string shortest = fmt::format("{}", parse_number(object.text).value_or(0));
    return shortest.find_first_of(".e") == shortest.npos ? shortest + ".0" : shortest;
  }
  if (object.kind == Kind::string) {
    const std::string quote = contains(object.text, "'") && !contains(object.text, "\"") ? "\"" : "'";
    std::string text = replace_all(replace_all(object.text, "\\", "\\\\"), quote, "\\" + quote);
    return quote + replace_all(replace_all(std::move(text), "\n", "\\n"), "\t", "\\t") + quote;
  }
  std::string inside;
  for (std::size_t i = 0; i < object.items.size(); ++i)
    inside += (i == 0                                    ? ""
               : object.kind == Kind::dict && i % 2 == 1 ? ": "
                                                         : ", ") +
              repr(*object.items[i], depth + 1);
  if (object.kind == Kind::tuple) return "(" + inside + (object.items.size() == 1 ? ",)" : ")");
  return object.kind == Kind::list ? "[" + inside + "]" : "{" + inside + "}";
}

}  // namespace kiln::recipes::python
