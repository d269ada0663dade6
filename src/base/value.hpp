#pragma once

#include <memory>

#include "base/files.hpp"
#include "base/json_fwd.hpp"

namespace kiln {

struct Position {
  std::shared_ptr<const std::string> file;
  int line = 0;  // from 1; 0 when only the file is known
};

// A fault in an input file.
struct Problem {
  std::string file;
  int line = 0;
  std::string message;
  bool spoils_value = false;  // it is the cause of what else is wrong on its line

  Problem(const Position& where, std::string text);
  std::string describe() const;
};
using Problems = std::vector<Problem>;

// All the problems, one to a line.
tl::unexpected<Error> fail_with(const Problems& problems);
// Those that an error lists. One that lists none is a problem at `where`.
Problems problems_of(const Error& error, const Position& where = {});

// True for true, yes, on and 1, and false for false, no, off and 0, in any case. Otherwise empty.
std::optional<bool> parse_bool(const std::string& text);

// A node of a recipe, profile or settings file, with the place that it came from.
//
// A file alone cannot say whether 1.10 is a number or `no` a boolean. So every scalar is read as text, and
// gets another kind only from a key that has that type. It keeps its spelling, and is written out with it.
struct Value {
  enum class Kind { null, text, list, map, boolean, number };

  Kind kind = Kind::null;
  std::string text;          // of any scalar, as it was spelt
  bool plain = false;        // unquoted, so it may name a constant or mean true or false
  std::vector<Value> items;  // a list's items, or a map's values in file order
  std::string key;           // for a map's value
  Position where;            // for a map's value that is not a scalar: of its key

  static Value of(std::string text, Position where = {});
  static Value of_bool(bool truth);
  static Value of_number(std::int64_t number);
  static Value list_of(std::vector<Value> items, Position where = {});

  bool is_null() const { return kind == Kind::null; }
  bool is_text() const { return kind == Kind::text; }
  bool is_bool() const { return kind == Kind::boolean; }
  bool is_number() const { return kind == Kind::number; }
  bool is_scalar() const { return is_text() || is_bool() || is_number(); }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }

  // A map's value; null when absent, or when this is no map.
  const Value& operator[](std::string_view name) const;
  void set(const std::string& name, Value value);

  // Gives it and all that it holds this place.
  void place_at(const Position& place);

  // Makes text of each boolean and number in it, as if a file held them.
  void spell_out();

  // A list's items; one value counts as a list of one, and null as an empty list.
  std::vector<Value> as_list() const;
  Strings as_texts() const;
  std::optional<bool> as_bool() const { return parse_bool(text); }
};
// Scalars are strings there, because installs record digests of that JSON.
KILN_DECLARE_JSON(Value)

// Adds a problem, with the nearest right name, for each key of `map` that is not in `known`.
void check_keys(const Value& map, const Strings& known, Problems& problems);

// Adds a problem for each of those keys of `map` whose value is neither true nor false.
void check_booleans(const Value& map, const Strings& keys, Problems& problems);

}  // namespace kiln
