#include "base/yaml.hpp"
#include "build/setup/planning.hpp"
#include "cli/commands.hpp"
#include "recipes/recipe/document.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_import(const build::Settings& settings, build::World& world) {
  const std::string& operand = settings.operands[0];
  recipes::RecipePath recipe_path =
      KILN_TRY(build::open_recipe_path(settings, world, is_file(operand) ? settings.operands : Strings{}));
  const recipes::RecipePtr recipe = KILN_TRY(recipe_path.resolve(operand));
  if (!recipes::is_easyconfig(recipe->file)) return fail("{} is not an .eb file", recipe->file.string());
  recipes::Constants constants = recipe_path.constants();
  Strings of_host;
  constants.of_host = [&](const std::string& name) {
    add_once(of_host, name);
    return recipe_path.constants().text_of(name);
  };
  const auto document = recipes::read_document(recipe->file, constants, recipe_path.easyblocks());
  if (!document) return fail_with({document.error()});
  std::string text = yaml_text(*document);
  if (!of_host.empty())
    text.insert(
        0, fmt::format("# This holds what {} stood for where it was imported.\n", join(of_host, " and ")));
  return Reply{{{"module", recipe->module()}, {"yaml", text}}, text};
}

}  // namespace

CommandSpec import_command() {
  return {"import",
          "FILE.eb",
          "Print an .eb file as a YAML recipe",
          "kiln import zlib-1.3.1.eb > zlib-1.3.1.yaml",
          build::kRecipeOptions + build::kStoreOptions,
          run_import,
          "robot"};
}

}  // namespace kiln::cli
