#include "recipes/recipe/shapes.hpp"

#include "recipes/recipe/easyblock_set.hpp"

namespace kiln::recipes {
namespace {

bool all_text(const std::vector<Value>& items) {
  return std::all_of(items.begin(), items.end(), [](const Value& item) { return item.is_text(); });
}

// What the value should have been, or nothing if it fits.
std::string_view misfit(Shape shape, const Value& value) {
  const auto texts = [](const Value& item) { return !item.is_map() && all_text(item.items); };
  switch (shape) {
    case Shape::flag_or_text:
      return value.is_text() ? "" : "true, false or one piece of text";
    case Shape::text:
      return value.is_text() ? "" : "one piece of text";
    case Shape::flag:
      return value.as_bool() ? "" : "true or false";
    case Shape::number:
      // A mode like 0644 would reach a command as 644.
      if (const auto number = parse_integer(value.text))
        return std::to_string(*number) == value.text
                   ? ""
                   : "a whole number with no 0 or + before it; for text, declare it with `type: text`";
      return "a whole number";
    case Shape::mapping:
      return value.is_map() ? "" : "a mapping";
    case Shape::count:
      return parse_integer(value.text).value_or(0) > 0 ? "" : "a whole number above 0";
    case Shape::size: {
      const Bytes size = parse_size(value.text).value_or(0);
      return size >= kMiB && size < kUnlimited ? "" : "a size with its unit, like 1.5GiB";
    }
    case Shape::texts:
    case Shape::rounds:
      return texts(value) ? "" : "text or a list of text; put an item that holds ': ' in quotes";
    case Shape::text_map:
      return value.is_map() && all_text(value.items) ? "" : "a mapping of names to text";
    case Shape::list_map:
      return value.is_map() &&
                     std::all_of(
                         value.items.begin(), value.items.end(),
                         [&](const Value& item) {
                           return texts(item.is_map() && !item["paths"].is_null() ? item["paths"] : item);
                         })
                 ? ""
             : value.key == "modextrapaths" ? "a mapping of names to paths"
                                            : "a mapping of steps to scripts";
    default:
      return "";
  }
}

std::optional<Problem> give_shape(Shape shape, std::string_view name, Value& value) {
  if (const auto wanted = misfit(shape, value); !wanted.empty())
    return Problem(value.where, fmt::format("'{}' takes {}", name, wanted));
  if (shape == Shape::flag) value.kind = Value::Kind::boolean;
  if (shape == Shape::number || shape == Shape::count) value.kind = Value::Kind::number;
  return std::nullopt;
}

std::optional<Problem> give_toolchain_option_its_type(Value& value) {
  const auto option = named<ToolchainOption>(value.key);
  if (!option) return std::nullopt;
  // These are flags for the compiler, which would get `-std=false`.
  if (shape_of(*option) == Shape::text && value.as_bool())
    return Problem(value.where, fmt::format("'{}' takes text, not true or false", value.key));
  return give_shape(shape_of(*option), value.key, value);
}

}  // namespace

Shape shape_of(ToolchainOption option) {
  if (option == ToolchainOption::optarch) return Shape::flag_or_text;
  return option == ToolchainOption::cstd || name_of(option).starts_with("extra_") ? Shape::text : Shape::flag;
}

std::optional<Problem> misfit_of_checks(const Value& checks) {
  if (checks.is_map()) return Problem(checks.where, "a check is text; put one that holds ': ' in quotes");
  for (const Value& item : checks.items) {
    if (auto problem = misfit_of_checks(item)) return problem;
  }
  return std::nullopt;
}

std::optional<Problem> give_type(const Parameter& parameter, Value& value) {
  if (auto problem = give_shape(parameter.shape, parameter.name, value)) return problem;
  if (parameter.name == "more_checks" || parameter.name == "sanity_check_paths") {
    for (const Value& checks : value.items) {
      if (auto problem = misfit_of_checks(checks)) return problem;
    }
  }
  if (parameter.name != "toolchainopts") return std::nullopt;
  for (Value& option : value.items) {
    if (auto problem = give_toolchain_option_its_type(option)) return problem;
  }
  return std::nullopt;
}

void check_shapes(Recipe& recipe, Dialect dialect, Problems& problems) {
  static const Strings identity{"name", "version", "versionprefix", "versionsuffix"};
  Value& keys = recipe.document;
  const EasyblockSet& easyblocks = *recipe.easyblocks;
  const bool strict = dialect == Dialect::kiln;
  if (strict) {
    Strings known = easyblocks.parameter_names();
    for (const Value& usual : recipe.kind == nullptr ? std::vector<Value>{} : recipe.kind->defaults.items)
      known.push_back(usual.key);
    check_keys(keys, known, problems);
  }
  std::erase_if(keys.items, [](const Value& value) { return value.is_null(); });
  for (Value& value : keys.items) {
    const Parameter* parameter = parameter_for(recipe.kind, value.key);
    if (parameter == nullptr) {
      if (recipe.kind == nullptr) continue;
      if (!strict) {
        judge_foreign_parameter(value, recipe, problems);
      } else if (const Strings takers = easyblocks.easyblocks_with(value.key); !takers.empty()) {
        problems.emplace_back(value.where, fmt::format("'{}' is for {}, and this recipe's easyblock is {}",
                                                       value.key, join(takers, " or "), recipe.easyblock));
      }
      continue;
    }
    // Another easyblock may give a parameter a form of its own; a name or a version has only one.
    if (const auto problem = give_type(*parameter, value);
        problem && (strict || recipe.kind != nullptr || has(identity, value.key)))
      problems.push_back(*problem);
    if ((parameter->shape == Shape::list || parameter->shape == Shape::texts) && !value.is_list())
      keys.set(std::string(value.key), Value::list_of({value}, value.where));
  }
}

}  // namespace kiln::recipes
