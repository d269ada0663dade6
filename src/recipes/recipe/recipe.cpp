#include "recipes/recipe/recipe.hpp"

#include "base/json.hpp"
#include "base/sha256.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln::recipes {

const Value& Recipe::value_of(const Parameter& parameter) const {
  const Value& stated = document[parameter.name];
  return stated.is_null() || parameter.meaning.empty() ? implied[parameter.name] : stated;
}

std::string Recipe::get(const TextSetting& setting, const std::string& otherwise) const {
  const Value& value = value_of(setting);
  return value.is_text() ? trim(value.text) : otherwise;
}

bool Recipe::depends_on(const std::string& software) const {
  return std::any_of(dependencies.begin(), dependencies.end(),
                     [&](const Dependency& one) { return one.name == software; });
}

bool Recipe::uses_template(const std::string& prefix) const {
  return std::any_of(document.items.begin(), document.items.end(), [&](const Value& value) {
    return !describes_parts(value.key) && holds_template(value, prefix);
  });
}

ToolchainRequest Recipe::toolchain_request() const {
  ToolchainRequest request{toolchain, toolchain_options, architecture, {}, written_toolchain.has_value()};
  for (const auto& dependency : dependencies) request.dependencies.push_back(dependency.name);
  return request;
}

std::vector<const Patch*> Recipe::all_patches() const {
  std::vector<const Patch*> all;
  for (const auto* list : {&patches, &post_install.patches}) {
    for (const Patch& patch : *list) all.push_back(&patch);
  }
  return all;
}

std::string document_digest(const Value& document) {
  // Installs record digests of this very text. nlohmann::json sorts the keys.
  const nlohmann::json sorted = Json(document);
  return sha256_of_text(sorted.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace kiln::recipes
