#include "base/json.hpp"
#include "base/yaml.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"
#include "recipe/parameters.hpp"

namespace kiln {
namespace {

std::ptrdiff_t rank_of(const std::string& key) {
  const Parameter* parameter = find_parameter(key);
  return parameter == nullptr ? std::ssize(parameters()) : parameter - parameters().data();
}

Json described_files(const Recipe& recipe) {
  Json files = Json::array();
  const auto add = [&](const Source& file, const char* role) {
    files.push_back(
        {{"role", role}, {"filename", file.filename}, {"urls", file.urls}, {"checksums", file.checksums}});
  };
  for (const auto& source : recipe.sources) add(source, "source");
  for (const auto& patch : recipe.patches) add(patch.file, "patch");
  return files;
}

// The keys in the order of the reference, with the defaults that matter and packages as plain names.
Value shown_keys(const Recipe& recipe) {
  Value keys = recipe.keys;
  keys.set("easyblock", Value::of(recipe.easyblock));
  Value toolchain;
  toolchain.set("name", Value::of(recipe.toolchain.name));
  toolchain.set("version", Value::of(recipe.toolchain.version));
  keys.set("toolchain", toolchain);
  std::vector<Value> packages;
  for (const auto& dependency : recipe.os_dependencies) {
    Value names = Value::list_of({});
    for (const auto& name : dependency.packages) names.items.push_back(Value::of(name));
    packages.push_back(names.items.size() == 1 ? names.items[0] : names);
  }
  if (!packages.empty()) keys.set("osdependencies", Value::list_of(packages));
  std::stable_sort(keys.items.begin(), keys.items.end(),
                   [](const Value& a, const Value& b) { return rank_of(a.key) < rank_of(b.key); });
  return keys;
}

Result<Exit> run_show(const Invocation& invocation) {
  Library library =
      KILN_TRY(open_library(invocation, is_file(invocation.operands[0]) ? invocation.operands : Strings{}));
  const RecipePtr recipe = KILN_TRY(library.resolve(invocation.operands[0]));
  const Value keys = shown_keys(*recipe);
  Json object = keys;
  object["module"] = recipe->module();
  object["file"] = recipe->file.string();
  object["files"] = described_files(*recipe);
  object["unsupported"] = unsupported_in(*recipe);
  invocation.print(object, yaml_text(keys));
  return Exit::success;
}

}  // namespace

CommandSpec show_command() {
  return {"show",
          "RECIPE",
          "Print a recipe with its constants and templates resolved",
          "kiln show gloo-allreduce",
          kRecipeOptions + kStoreOptions,
          run_show};
}

}  // namespace kiln
