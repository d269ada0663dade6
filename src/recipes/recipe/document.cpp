#include "recipes/recipe/document.hpp"

#include "base/yaml.hpp"
#include "recipes/easyconfig/easyconfig.hpp"
#include "recipes/recipe/dialect.hpp"

namespace kiln::recipes {
namespace {

Value easyconfig_constant(const Constants& constants, const std::string& written) {
  const std::string name = usual_constant_name(written);
  if (const Value* defined = constants.find(name)) {
    Value named = *defined;
    named.plain = true;
    return named;
  }
  std::string text = easybuild_word(name);
  if (text.empty()) text = constants.text_of(name);
  return text.empty() ? Value{} : Value::of(text);
}

tl::expected<Value, Problem> read_easyconfig(const fs::path& file, const Constants& constants,
                                             const EasyblockSet& easyblocks) {
  auto text = read_file(file, kMaxEasyconfigBytes);
  if (!text)
    return tl::unexpected(Problem({std::make_shared<const std::string>(file)}, text.error().message));
  auto config = evaluate_easyconfig(
      *std::move(text), file, [&](const std::string& name) { return easyconfig_constant(constants, name); });
  if (!config) return tl::unexpected(config.error());
  Value& keys = config->keys;
  // Older files have variables without the local_ prefix. Only with a generic easyblock can kiln tell.
  std::erase_if(keys.items, [&, easyblock = keys["easyblock"].text](const Value& value) {
    return has(config->read_back, value.key) && is_no_parameter(value.key, easyblock, easyblocks);
  });
  keys.set("dialect", Value::of("easybuild", keys.where));
  return std::move(keys);
}

}  // namespace

tl::expected<Value, Problem> read_document(const fs::path& file, const Constants& constants,
                                           const EasyblockSet& easyblocks) {
  if (is_easyconfig(file)) return read_easyconfig(file, constants, easyblocks);
  auto document = read_yaml(file);
  if (!document || document->is_map()) return document;
  return tl::unexpected(Problem({std::make_shared<const std::string>(file), 1},
                                "not a recipe: it should be 'key: value' lines, with a name and a version"));
}

}  // namespace kiln::recipes
