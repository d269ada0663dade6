#include "recipe/shapes.hpp"

#include "recipe/catalogue.hpp"

namespace kiln {
namespace {

bool all_text(const std::vector<Value>& items) {
  return std::all_of(items.begin(), items.end(), [](const Value& item) { return item.is_text(); });
}

// What the value should have been, or nothing if it fits.
std::string_view misfit(Shape shape, const Value& value) {
  const auto texts = [](const Value& item) { return !item.is_map() && all_text(item.items); };
  switch (shape) {
    case Shape::text:
      return value.is_text() ? "" : "one piece of text";
    case Shape::flag:
      return value.as_bool() ? "" : "true or false";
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

}  // namespace

void check_shapes(Recipe& recipe, Dialect dialect, Problems& problems) {
  static const Strings identity{"name", "version", "versionprefix", "versionsuffix"};
  Value& keys = recipe.document;
  const Catalogue& catalogue = *recipe.catalogue;
  const bool strict = dialect == Dialect::kiln;
  if (strict) {
    Strings known = catalogue.parameter_names();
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
      } else if (const Strings takers = catalogue.easyblocks_with(value.key); !takers.empty()) {
        problems.emplace_back(value.where, fmt::format("'{}' is for {}, and this recipe's easyblock is {}",
                                                       value.key, join(takers, " or "), recipe.easyblock));
      }
      continue;
    }
    // Another easyblock may give a parameter a form of its own; a name or a version has only one.
    if (const auto wanted = misfit(parameter->shape, value);
        !wanted.empty() && (strict || recipe.kind != nullptr || has(identity, value.key)))
      problems.emplace_back(value.where, fmt::format("'{}' takes {}", value.key, wanted));
    if ((parameter->shape == Shape::list || parameter->shape == Shape::texts) && !value.is_list())
      keys.set(std::string(value.key), Value::list_of({value}, value.where));
  }
}

}  // namespace kiln
