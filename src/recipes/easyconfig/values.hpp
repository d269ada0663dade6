#pragma once

// Between the values of a recipe and the objects of an evaluation.

#include "recipes/easyconfig/heap.hpp"

namespace kiln::recipes::python {

Object* object_of(Heap& heap, const Value& value);
void convert(Heap& heap, const Object& object, const Position& file, int depth, Value& value);

}  // namespace kiln::recipes::python
