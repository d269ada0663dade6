#include "build/source/unused_files.hpp"

#include "base/pattern.hpp"
#include "recipes/recipe/lost_inputs.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::build {
namespace {

constexpr const char* kListAsPatch = "list it under patches";

bool is_patch(const std::string& name) {
  static const Pattern ending(R"(\.(patch|diff)(\.(gz|bz2|xz|zst))?$)");
  return ending.found_in(name);
}

// A copy may follow such a link.
bool has_link_out(const fs::path& start_dir, const fs::path& dir) {
  return std::ranges::any_of(list_tree(start_dir), [&](const fs::path& path) {
    std::error_code none;
    if (!fs::is_symlink(path, none)) return false;
    const fs::path target = fs::weakly_canonical(path, none);
    return is_within(target, fs::weakly_canonical(dir, none)) && !is_within(target, start_dir);
  });
}

}  // namespace

Result<> check_reaches_start_folder(const recipes::Recipe& recipe, const std::string& name,
                                    const Strings& files, const fs::path& dir, const fs::path& start_dir,
                                    StepRunner& runner) {
  static const Pattern of_signature(R"(\.(asc|sig|md5|sha\d*)(sum)?$)");
  std::error_code ignored;
  const fs::path start = fs::weakly_canonical(start_dir, ignored);
  const fs::path top = fs::weakly_canonical(dir, ignored);
  const std::string commands = recipes::commands_of(recipe);
  // One source may unpack another.
  const auto is_unpacker = [&](const recipes::Source& source) {
    return !files.empty() && contains(source.extract_cmd, fs::path(files[0]).filename().string());
  };
  if (files.empty() || of_signature.found_in(name) || recipes::looks_beyond_its_folder(commands) ||
      std::ranges::any_of(files, [&](const std::string& file) { return is_within(top / file, start); }) ||
      std::ranges::any_of(recipe.sources, is_unpacker) || has_link_out(start, dir))
    return {};
  const std::string found =
      fmt::format("{} is outside {}, and only that is installed", printable(std::ranges::min(files)),
                  start.lexically_relative(top).string());
  const std::string advice =
      is_patch(name) ? kListAsPatch
                     : "copy it in postinstallcmds, from %(builddir)s; or PackedBinary merges all archives";
  const auto has_command = [](const recipes::Source& source) { return !source.extract_cmd.empty(); };
  if (recipes::must_lose_nothing(recipe) && recipe.role == recipes::PartRole::whole && commands.empty() &&
      !recipe.parts && std::ranges::none_of(recipe.sources, has_command) &&
      !recipes::looks_beyond_its_folder(recipes::all_text_of(recipe.document["tests"])))
    return runner.failed(
        {Cause::unknown, fmt::format("{} cannot reach the install: {}", name, found), advice});
  runner.warn({name, probes::Status::warning, "its files in the install", found, advice});
  return {};
}

void warn_of_idle_patches(const recipes::Recipe& recipe, StepRunner& runner) {
  static const Pattern of_patching(R"(\b(patch|diff|apply|quilt)\b|%\(source)");
  for (const recipes::Source& source : recipe.sources) {
    if (!is_patch(source.filename) || !source.extract_cmd.empty()) continue;
    const auto applies_it = [&](const recipes::Recipe* one) {
      return of_patching.found_in(recipes::commands_of(*one)) ||
             std::ranges::any_of(one->all_patches(), [&](const recipes::Patch* patch) {
               return patch->file.filename == source.filename;
             });
    };
    if (std::ranges::none_of(recipes::with_its_parts(recipe), applies_it))
      runner.warn({"source " + source.filename, probes::Status::warning, "a command that applies this patch",
                   "none", kListAsPatch});
  }
  for (const recipes::Patch* patch : recipes::patches_beside_extensions(recipe)) {
    if (!recipes::parts_of(recipe).extensions.empty() && !patch->copy)
      runner.warn(
          {"patch " + patch->file.filename, probes::Status::warning, "one that an extension lists",
           "one for the bundle's own sources, which no extension builds",
           "list it under the patches of an extension, unless postinstallcmds take the patched files"});
  }
}

}  // namespace kiln::build
