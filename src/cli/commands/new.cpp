#include <unistd.h>

#include "base/installation.hpp"
#include "base/permissions.hpp"
#include "base/sha256.hpp"
#include "build/setup/build_options.hpp"
#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "build/source/unpack.hpp"
#include "cli/commands.hpp"
#include "contribute/author/first_recipe.hpp"
#include "contribute/author/next_version.hpp"
#include "recipes/recipe/document.hpp"

namespace kiln::cli {
namespace {

Result<Reply> save_recipe(const build::Settings& settings, build::World& world, const fs::path& usual_file,
                          const std::string& module, const std::string& text, const Strings& notes,
                          const fs::path& original = {}) {
  const fs::path file = settings.output.empty() ? absolute_path(usual_file) : settings.output;
  if (is_file(file) || is_dir(file)) return fail("{} exists; --output names another file", file.string());
  const bool inherits = !original.empty() && !path_exists(file);
  if (inherits) KILN_TRY(blame(ErrorKind::system, create_like(file, original)));
  const Result<> written = write_user_file(file, text);
  if (!written && inherits) unlink(file.c_str());
  KILN_TRY(blame(ErrorKind::system, Result<>(written)));
  for (const auto& note : notes) world.tell("kiln: " + note);
  return Reply{{{"recipe", file.string()}, {"module", module}, {"notes", notes}}, file.string() + "\n"};
}

Result<Reply> run_new(const build::Settings& settings, build::World& world) {
  const std::string& operand = settings.operands[0];
  if (recipes::is_easyconfig(settings.output))
    return settings.bad(&build::Settings::output, "a first recipe is YAML");
  const bool is_url = contains(operand, "://");
  if (!is_url && !is_file(operand)) return fail("{}: no such file; name an archive or its URL", operand);
  if (operand.find_first_of("?#") != operand.npos && is_url)
    return fail("{}: download it, and name the file", operand);
  const ScratchDir scratch = KILN_TRY(ScratchDir::create(fs::temp_directory_path(), "kiln-new-"));
  const build::BuildOptions options =
      KILN_TRY(build::build_options(settings, KILN_TRY(build::store_of(settings))));
  const fs::path folder = !settings.output.empty() ? settings.output.parent_path() : fs::current_path();
  fs::path file = absolute_path(operand);
  contribute::SourceArchive archive{file.filename(), is_url ? operand.substr(0, operand.rfind('/'))
                                                     : file.parent_path() == folder
                                                         ? ""
                                                         : "file://" + file.parent_path().string()};
  if (is_url) {
    // The store files sources under the software's name, which is not known yet.
    const store::Store temporary = store::Store::under(scratch.path());
    const recipes::Recipe nameless{.file = scratch.path() / "new.yaml", .name = "new"};
    const auto got = build::Fetcher(nameless, temporary, options)
                         .obtain({archive.filename, archive.filename, {archive.url}},
                                 [&](const std::string& line) { world.tell(line); });
    if (!got) return fail("{}", got.error().summary);
    file = got->path;
  }
  archive.sha256 = KILN_TRY(sha256_of_file(file));
  archive.unpacked = scratch.path() / "unpacked";
  KILN_TRY(build::unpack(file, archive.unpacked, options.max_unpacked));
  std::vector<fs::path> top = list_dir(archive.unpacked);
  std::erase_if(top, [](const fs::path& entry) {
    return entry.filename() == "__MACOSX" || entry.filename().native().starts_with(".");
  });
  if (top.size() == 1 && is_dir(top[0])) archive.unpacked = top[0];
  const auto recipe = contribute::first_recipe(archive);
  if (!recipe) return fail("{}: {}", operand, recipe.error().message);
  return save_recipe(settings, world, recipe->name + "-" + recipe->version + ".yaml",
                     recipe->name + "/" + recipe->version, recipe->text, recipe->notes);
}

Result<Reply> run_bump(const build::Settings& settings, build::World& world) {
  const std::string& operand = settings.operands[0];
  const store::Store store = KILN_TRY(build::store_of(settings));
  recipes::RecipePath recipe_path =
      KILN_TRY(build::open_recipe_path(settings, world, is_file(operand) ? Strings{operand} : Strings{}));
  const recipes::RecipePtr old = KILN_TRY(recipe_path.resolve(operand));
  const contribute::NextRecipe next = KILN_TRY(contribute::next_version(
      *old, settings.operands[1], store, KILN_TRY(build::build_options(settings, store)),
      [&](const std::string& line) { world.tell(line); }));
  // kiln's own recipes, and a collection that cannot be written, are only a start.
  const bool stays = access(old->file.parent_path().c_str(), W_OK) == 0 &&
                     (is_file(operand) || !is_within(old->file, data_path("recipes")));
  return save_recipe(settings, world, (stays ? old->file.parent_path() : fs::current_path()) / next.filename,
                     next.module, next.text, next.notes, old->file);
}

}  // namespace

CommandSpec new_command() {
  return {"new",
          "URL|FILE",
          "Write a first recipe for an archive of sources",
          "kiln new https://example.org/demo-1.0.tar.gz",
          "output offline download-attempts max-unpacked " + build::kStoreOptions,
          run_new,
          "output"};
}

CommandSpec bump_command() {
  return {"bump",
          "RECIPE VERSION",
          "Write a recipe's next version, with its checksums",
          "kiln bump zlib-1.3.yaml 1.3.1",
          "output " + build::kRecipeOptions + build::kStoreOptions + build::kFetchOptions,
          run_bump,
          "output offline robot"};
}

}  // namespace kiln::cli
