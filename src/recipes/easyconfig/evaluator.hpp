#pragma once

#include <unordered_map>

#include "recipes/easyconfig/operations.hpp"

namespace kiln::recipes::python {

// Runs a file's statements.
class Evaluator {
 public:
  struct Variable {
    std::string_view name;
    Object* value;
    int line;  // of its first assignment
    bool read = false;
  };

  // Returns the object for a name that the file has not assigned, or throws.
  using Fallback = std::function<Object*(const std::string& name)>;
  Evaluator(Heap& heap, Fallback fallback) : heap_(heap), fallback_(std::move(fallback)) {}

  void run(const Node& statement);
  Object* evaluate(const Node& node);
  // In the order of their first assignment.
  const std::vector<Variable>& variables() const { return variables_; }

  // Asked before the built-in functions; it returns null for a name that it lacks.
  std::function<Object*(const std::string& name, const Objects& arguments)> more_functions;
  // Takes the place of apply_operator(), for a stricter language.
  Object* (*operate)(Heap& heap, std::string_view symbol, Object& left, Object& right) = apply_operator;

 private:
  enum class Scope { file, comprehension };

  Object* evaluate_kind(const Node& node);
  Object* look_up(const Node& name);
  Object* number(const Node& node);
  Object* binary(const Node& node);
  Object* invoke(const Node& node);
  void fill(Object& collection, const Node& entries);
  void comprehend(Object& collection, const Node& node, std::size_t clause);
  void assign(const Node& target, Object* value, Scope scope);
  void augment(const Node& node);

  Heap& heap_;
  Fallback fallback_;
  std::vector<Variable> variables_;
  std::unordered_map<std::string_view, std::size_t> positions_;
  std::vector<Variable> locals_;  // of the comprehensions that are running
  int depth_ = 0;
};

}  // namespace kiln::recipes::python
