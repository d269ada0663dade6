#pragma once

#include "recipes/easyconfig/syntax.hpp"

namespace kiln::recipes::python {

struct Object;
using Objects = std::vector<Object*>;

struct Object {
  enum class Kind { none, boolean, integer, decimal, string, list, tuple, set, dict };
  Kind kind;
  int line;
  std::int64_t number = 0;
  std::string text;                       // a string, or a decimal as it was typed
  Objects items;                          // of a dict: key, value, key, value...
  const std::string* constant = nullptr;  // its name, while it is an unchanged constant

  // A string whose key has no type, or takes a boolean too. If it is a word like `no`, it counts as that
  // boolean.
  bool may_be_boolean = false;

  bool is_scalar() const { return kind != Kind::none && kind <= Kind::string; }
  std::optional<bool> as_bool() const;
  bool is_whole() const { return kind == Kind::integer || kind == Kind::boolean; }
  bool is_sequence() const { return kind == Kind::list || kind == Kind::tuple; }
  bool truth() const;
  std::string_view type() const;
};

// Owns every object of one evaluation, so that cycles are harmless, and counts all work against the limits.
class Heap {
 public:
  int line = 0;  // of what is being evaluated

  [[noreturn]] void fault(std::string message) const { throw ReadFault{line, std::move(message)}; }
  void spend_steps(std::size_t steps);
  // Before the memory is taken.
  void spend_bytes(std::size_t bytes);
  void check_depth(int depth) const;

  Object* none() { return make(Object::Kind::none); }
  Object* boolean(bool value);
  Object* integer(std::int64_t value);
  Object* string(std::string text);
  Object* make(Object::Kind kind, Objects items = {});

  // These two keep a set's items and a dict's keys unique.
  void add(Object& collection, Object* item);
  void put(Object& dict, Object* key, Object* value);
  // Null when the key is absent.
  Object* get(const Object& dict, const Object& key);

  bool equal(const Object& a, const Object& b, int depth = 0);
  // What a `for` goes through.
  Objects elements(const Object& iterable);
  const std::string& text_of(const Object& object, std::string_view purpose) const;
  std::int64_t number_of(const Object& object, std::string_view purpose) const;

  // Python's str() and repr().
  std::string str(const Object& object);
  std::string repr(const Object& object, int depth = 0);

 private:
  std::deque<Object> objects_;
  std::size_t steps_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace kiln::recipes::python
