#include "recipes/recipe/constants.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"

namespace kiln::recipes {
namespace {

bool has_constant_form(const std::string& text) {
  return !text.empty() && std::isupper(static_cast<unsigned char>(text[0])) &&
         text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == text.npos;
}

bool has_source_form(const std::string& text) {
  static const Pattern form("SOURCE(LOWER)?_(TAR|TGZ|ZIP).*");
  return form.matches(text);
}

std::size_t weight_of(const Value& value) {
  std::size_t weight = 1 + value.text.size() / 64;
  for (const auto& item : value.items) weight += weight_of(item);
  return weight;
}

}  // namespace

void Constants::define(const Value& definitions, Problems& problems) {
  constexpr std::size_t kMaxConstantValues = 1000;  // constants built from constants could double without end
  if (!definitions.is_map() && !definitions.is_null()) {
    problems.emplace_back(definitions.where, "constants are a mapping of NAME: value");
    return;
  }
  for (Value value : definitions.items) {
    const std::string name = value.key;
    if (!has_constant_form(name)) {
      problems.emplace_back(value.where,
                            fmt::format("the constant '{}' must be named in capitals, digits and _", name));
    }

    resolve_in(value, false, problems);
    if (!value["packages"].is_null()) value.set("constant", Value::of(name));
    if (weight_of(value) > kMaxConstantValues) {
      problems.emplace_back(value.where, fmt::format("the constant '{}' is past the limit of {} values", name,
                                                     kMaxConstantValues));
      return;
    }
    values_[name] = std::make_shared<const Value>(std::move(value));
  }
}

Result<> Constants::load(const fs::path& file) {
  const auto document = read_yaml(file);
  if (!document) return fail_with({document.error()});
  Problems problems;
  define(*document, problems);
  if (!problems.empty()) return fail_with(problems);
  return {};
}

void Constants::resolve(Value& value, Problems& problems) const { resolve_in(value, false, problems); }

// `expected`: under this key, a word in capitals can only be meant as a constant. Elsewhere it may be a file
// or a make variable, and is a mistake only when it has a constant's prefix.
void Constants::resolve_in(Value& value, bool expected, Problems& problems) const {
  static const Strings expecting{"osdependencies", "sources", "source_urls", "toolchain"};
  expected = expected || has(expecting, value.key);
  for (auto& item : value.items) resolve_in(item, expected && value.is_list(), problems);
  if (!value.plain || !has_constant_form(value.text)) return;
  if (const Value* constant = find(value.text)) {
    Value replacement = *constant;
    replacement.place_at(value.where);  // for messages about it
    replacement.key = value.key;
    replacement.plain = false;
    value = std::move(replacement);
  } else if (expected || value.text.starts_with("OS_PKG_") || has_source_form(value.text)) {
    const std::string hint = suggestion(value.text, names());
    problems
        .emplace_back(value.where, fmt::format("unknown constant '{}'{}", value.text,
                                               hint.empty() ? "; put it in quotes if it is text" : hint))
        .spoils_value = true;
  }
}

const Value* Constants::find(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : found->second.get();
}

std::string Constants::text_of(const std::string& name) const {
  const Value* defined = find(name);
  return defined != nullptr ? defined->text : of_host ? of_host(name) : "";
}

Strings Constants::names() const {
  Strings names;
  for (const auto& entry : values_) names.push_back(entry.first);
  return names;
}

}  // namespace kiln::recipes
