#include "build/sources.hpp"

#include "build/easyblock.hpp"
#include "build/unpack.hpp"

namespace kiln {
namespace {

Result<> unpack_source(const Workspace& workspace, const Source& source, const fs::path& file,
                       const fs::path& dir) {
  workspace.runner.log("unpacking " + file.string());
  if (is_dir(file)) {
    if (stays_inside(workspace.build_dir.lexically_relative(file))) {
      return fail("the build folder {} is inside the source folder; choose another with --buildpath",
                  workspace.build_dir.string());
    }
    return copy_tree(fs::canonical(file), dir / source.filename);
  }
  const std::string options = workspace.option("unpack_options");
  if (!source.extract_cmd.empty())
    return workspace.shell(trim(replace_all(source.extract_cmd, "%s", shell_quote(file)) + " " + options),
                           dir);
  if (options.empty()) return unpack(file, dir, workspace.runner.session().options.max_unpacked);
  return workspace.shell(fmt::format("{} {} {}", file.extension() == ".zip" ? "unzip -qq" : "tar xf",
                                     shell_quote(file), options),
                         dir);
}

// The one folder that an archive has put in `dir`. EasyBuild goes on down while there is only one.
fs::path top_folder(const Recipe& recipe, const fs::path& dir) {
  auto entries = list_dir(dir);
  std::erase_if(entries, [](const fs::path& entry) { return entry.filename().string().starts_with("."); });
  if (entries.size() != 1 || !is_dir(entries[0])) return dir;
  return recipe.follows_easybuild && !fs::is_symlink(entries[0]) ? top_folder(recipe, entries[0])
                                                                 : entries[0];
}

// The level at which most of the files that the patch names exist.
int guess_patch_level(const std::string& patch, const fs::path& dir) {
  std::map<int, int> hits;
  for (const auto& line : split(patch, "\r\n")) {
    if (!line.starts_with("+++ ") && !line.starts_with("--- ") && !line.starts_with("*** ")) continue;
    std::string name = line.substr(4, line.find('\t') - 4);
    for (int level = 0; !name.empty(); ++level) {
      if (!name.starts_with("/") && is_file(dir / name)) {
        ++hits[level];
        break;
      }
      name.erase(0, contains(name, "/") ? name.find('/') + 1 : name.size());
    }
  }
  const auto best = std::max_element(hits.begin(), hits.end(),
                                     [](const auto& a, const auto& b) { return a.second < b.second; });
  return best == hits.end() ? 1 : best->first;
}

}  // namespace

Result<fs::path> unpack_sources(const Workspace& workspace, const fs::path& dir, Unpacking unpacking) {
  const Recipe& recipe = workspace.recipe;
  const bool unpacks = unpacking == Unpacking::always || easyblock_for(recipe).unpacks;
  KILN_TRY(make_dirs(dir));
  fs::path first = dir;
  for (std::size_t i = 0; i < recipe.sources.size(); ++i) {
    const fs::path& file = workspace.files[i];
    if (unpacks || is_dir(file)) {
      KILN_TRY(unpack_source(workspace, recipe.sources[i], file, dir));
      if (i == 0) first = top_folder(recipe, dir);
    } else {
      KILN_TRY(copy_tree(fs::canonical(file), dir / file.filename()));
      fs::permissions(dir / file.filename(), fs::perms::owner_all, fs::perm_options::add);
    }
  }
  return first;
}

Result<fs::path> start_dir_below(const Workspace& workspace, const fs::path& source_dir) {
  const std::string stated = KILN_TRY(workspace.expand(workspace.recipe.text("start_dir")));
  const fs::path dir = absolute_path(source_dir / stated);
  if (is_dir(dir)) return dir;
  if (workspace.recipe.follows_easybuild && source_dir.native().ends_with(stated)) return source_dir;
  if (!workspace.recipe.patches.empty()) return dir;
  return fail("start_dir: there is no folder {}", dir.string());
}

Result<> refresh_local_sources(const Workspace& workspace) {
  for (const auto& source : workspace.recipe.sources) {
    for (const auto& file : source.folder.empty() ? std::vector<fs::path>{} : list_tree(source.folder)) {
      const fs::path copy = workspace.build_dir / source.filename / file.lexically_relative(source.folder);
      std::error_code missing;
      if (!is_file(file) || fs::last_write_time(file, missing) <= fs::last_write_time(copy, missing))
        continue;
      KILN_TRY(make_dirs(copy.parent_path()));
      KILN_TRY(copy_tree(file, copy));
      fs::last_write_time(copy, fs::file_time_type::clock::now(),
                          missing);  // newer than any object made from the old one
    }
  }
  return {};
}

Result<> apply_patches(const Workspace& workspace, const fs::path& source_dir) {
  std::size_t next = workspace.recipe.sources.size();
  for (const auto& patch : workspace.recipe.patches) {
    fs::path file = workspace.files[next++];
    const fs::path dir = source_dir / KILN_TRY(workspace.expand(patch.folder));
    if (patch.copy) {
      // To EasyBuild, what is no folder yet is the file's new name.
      const bool renames =
          is_file(dir) || (workspace.recipe.follows_easybuild && !is_dir(dir) && dir.has_filename());
      KILN_TRY(make_dirs(renames ? dir.parent_path() : dir));
      KILN_TRY(copy_tree(fs::canonical(file), renames ? dir : dir / file.filename()));
      continue;
    }
    if (has(Strings{".gz", ".bz2", ".xz", ".zst"}, file.extension().string())) {
      KILN_TRY(
          unpack(file, workspace.build_dir / ".patches", workspace.runner.session().options.max_unpacked));
      file = workspace.build_dir / ".patches" / file.stem();
    }
    const int level = patch.level.value_or(guess_patch_level(KILN_TRY(read_file(file)), dir));
    const ShellCommand command{fmt::format("patch --batch --forward -p{} -i {}", level, shell_quote(file)),
                               dir, workspace.environment};
    const Watched watched = KILN_TRY(workspace.runner.run(command));
    if (!watched.outcome.ok()) return workspace.runner.command_failed(command, watched, "patch");
  }
  return {};
}

}  // namespace kiln
