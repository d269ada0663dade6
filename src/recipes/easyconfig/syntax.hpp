#pragma once

#include <deque>
#include <memory_resource>

#include "recipes/easyconfig/easyconfig.hpp"

namespace kiln::recipes::python {

// Thrown from anywhere in this folder, and caught by evaluate_easyconfig().
struct ReadFault {
  int line;
  std::string message;
};

struct Token {
  enum class Kind { name, number, string, symbol, newline, indent, dedent, end };
  Kind kind;
  std::string_view text;  // of a string: what is between its quotes
  int line;
  bool raw = false;
  bool formatted = false;
};

// `brackets` is 1 for the inside of an f-string's field, where lines and indentation mean nothing.
std::vector<Token> tokenize(std::string_view text, int line = 1, int brackets = 0);
std::string unescape(std::string_view text, int line);
std::string utf8_of(std::int64_t code_point, int line);

struct Node {
  enum class Kind {
    name,
    number,
    string,
    joined,  // neighbouring strings, and the parts of an f-string
    field,   // value; `text` is its conversion and format
    list,
    tuple,
    set,
    dict,           // key, value, key, value...
    comprehension,  // a list, set or dict with one entry, then its loops and filters
    unary,
    binary,
    conditional,  // test, then, else
    subscript,    // object, index
    slice,        // object, start, stop, step; each of the last three may be null
    call,         // arguments
    method,       // object, arguments
    keyword,      // an argument with a name
    block,
    assign,   // targets, value
    augment,  // target, value
    branch,   // test, then, else; in a comprehension only the test
    loop,     // target, iterable, body; in a comprehension no body
  };
  Kind kind;
  int line;
  std::string_view text;
  std::pmr::vector<const Node*> children;
};

// Nodes and their text are never freed one by one, so no depth of nesting makes a destructor recurse.
using Arena = std::pmr::monotonic_buffer_resource;

// The nodes refer to `text`.
const Node* parse(std::string_view text, Arena& arena);

}  // namespace kiln::recipes::python
