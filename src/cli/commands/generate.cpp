#include "base/installation.hpp"
#include "cli/reference.hpp"
#include "cli/replies.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/recipe/schema.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_generate(const build::Settings& settings, build::World& /*world*/) {
  const std::string& what = settings.operands[0];
  if (what != "man" && what != "completion" && what != "schema")
    return fail("'{}' is none of man, completion and schema", what);
  const recipes::EasyblockSet shipped(recipes::compiled_easyblocks(), {data_path("recipes/easyblocks")});
  const std::string text = what == "man"          ? manual_page()
                           : what == "completion" ? bash_completion()
                                                  : json_text(recipes::recipe_schema(shipped), 2) + "\n";
  if (!settings.output.empty()) KILN_TRY(write_output(settings, text));
  return Reply{{{"text", text}}, !settings.output.empty() ? "" : text};
}

}  // namespace

CommandSpec generate_command() {
  return {"generate",
          "man|completion|schema",
          "Print the man page, bash completion, or the JSON Schema of recipes",
          "kiln generate schema --output recipe.schema.json",
          "output",
          run_generate};
}

}  // namespace kiln::cli
