#pragma once

#include "recipes/easyconfig/heap.hpp"

namespace kiln::recipes::python {

struct Arguments {
  Objects positional;
  std::map<std::string, Object*> named;
};

// All but `and` and `or`, which may leave their right side unevaluated.
Object* apply_operator(Heap& heap, std::string_view symbol, Object& left, Object& right);
Object* item_at(Heap& heap, const Object& object, const Object& index);
void set_item(Heap& heap, Object& object, Object* index, Object* value);
// Absent bounds are null.
Object* slice_of(Heap& heap, const Object& object, const Object* start, const Object* stop,
                 const Object* step);

Object* call_function(Heap& heap, const std::string& name, const Arguments& arguments);
Object* call_method(Heap& heap, Object& object, const std::string& name, const Arguments& arguments);

// `format % values`, `format.format(arguments)`, and one field of that or of an f-string: "!r", ":02d".
std::string percent_format(Heap& heap, std::string_view format, Object& values);
std::string brace_format(Heap& heap, std::string_view format, const Arguments& arguments);
std::string format_field(Heap& heap, const Object& value, std::string_view how);

}  // namespace kiln::recipes::python
