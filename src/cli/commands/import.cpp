#include "base/yaml.hpp"
#include "cli/commands.hpp"
#include "recipe/document.hpp"
#include "setup/planning.hpp"

namespace kiln {
namespace {

Result<Reply> run_import(const Settings& settings, World& world) {
  const std::string& operand = settings.operands[0];
  Library library = KILN_TRY(open_library(settings, world, is_file(operand) ? settings.operands : Strings{}));
  const RecipePtr recipe = KILN_TRY(library.resolve(operand));
  if (!is_easyconfig(recipe->file)) return fail("{} is not an .eb file", recipe->file.string());
  Constants constants = library.constants();
  Strings of_host;
  constants.of_host = [&](const std::string& name) {
    add_once(of_host, name);
    return library.constants().text_of(name);
  };
  const auto document = read_document(recipe->file, constants, library.easyblocks());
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
          kRecipeOptions + kStoreOptions,
          run_import,
          "robot"};
}

}  // namespace kiln
