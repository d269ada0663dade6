#pragma once

#include "base/names.hpp"

namespace kiln::recipes {

// The type of a key's value.
enum class Shape {
  text,
  flag,          // true or false
  flag_or_text,  // like `runtest`, which may name a target
  number,        // a whole one
  count,         // a whole number above 0
  size,
  texts,     // a list of text; one value counts as a list
  rounds,    // text, or a list with an item for each build
  text_map,  // names to text
  list_map,  // names to text or lists of text
  list,      // a list that has a reader of its own
  mapping,   // names to anything
  special,   // has a reader of its own
};

// The first part of a build that something reaches, and so how much a change of it undoes.
enum class Stage {
  sources,
  patches,  // and local source folders
  configure,
  build,
  test,
  install,
  extensions,
  post_install,
  environment,  // what the module sets
  checks,
  description,  // reaches no command
};
KILN_NAMES(Stage, "sources", "patches", "configure", "build", "test", "install", "extensions", "post_install",
           "environment", "checks", "description")

// One key of a recipe. It drives validation, Inputs, the JSON Schema and the reference page.
struct Parameter {
  std::string_view name;
  Shape shape;
  Stage stage;
  std::string_view meaning;       // empty for one that only a dialect can set
  std::string_view in_easybuild;  // its default in that dialect
};

// One that a file declares. It must stay where it is.
struct OwnedParameter {
  std::string name;
  std::string meaning;
  Parameter parameter{};
};

// A parameter of an easyblock. Its type says what Recipe::get() returns for it.
template <Shape kShape>
struct Setting : Parameter {
  constexpr Setting(std::string_view name, Stage stage, std::string_view meaning,
                    std::string_view in_easybuild = {})
      : Parameter{name, kShape, stage, meaning, in_easybuild} {}
};
using TextSetting = Setting<Shape::text>;
using FlagSetting = Setting<Shape::flag>;
using NumberSetting = Setting<Shape::number>;
using TextsSetting = Setting<Shape::texts>;
using MapSetting = Setting<Shape::text_map>;
using ListSetting = Setting<Shape::list>;

// A habit of an easyblock that EasyBuild's recipes count on, and that has no key.
constexpr FlagSetting easybuild_habit(std::string_view name) { return {name, Stage::sources, "", "true"}; }

}  // namespace kiln::recipes
