#include "build/sources.hpp"

#include "build/unpack.hpp"

namespace kiln {
namespace {

Result<> unpack_source(const Workspace& workspace, const Source& source, const fs::path& file) {
  workspace.runner.log("unpacking " + file.string());
  if (is_dir(file)) {
    if (stays_inside(workspace.build_dir.lexically_relative(file))) {
      return fail("the build folder {} is inside the source folder; choose another with --buildpath",
                  workspace.build_dir.string());
    }
    return copy_tree(fs::canonical(file), workspace.build_dir / source.filename);
  }
  if (source.extract_cmd.empty())
    return unpack(file, workspace.build_dir, workspace.runner.session().options.max_unpacked);
  return workspace.shell(replace_all(source.extract_cmd, "%s", shell_quote(file)), workspace.build_dir);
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

Result<fs::path> unpack_sources(const Workspace& workspace, const std::vector<fs::path>& files) {
  fs::path first = workspace.build_dir;
  for (std::size_t i = 0; i < workspace.recipe.sources.size(); ++i) {
    KILN_TRY(unpack_source(workspace, workspace.recipe.sources[i], files[i]));
    auto entries = list_dir(workspace.build_dir);
    std::erase_if(entries, [](const fs::path& entry) { return entry.filename().string().starts_with("."); });
    if (i == 0 && entries.size() == 1 && is_dir(entries[0])) first = entries[0];
  }
  return first;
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

Result<> apply_patches(const Workspace& workspace, const std::vector<fs::path>& files,
                       const fs::path& source_dir) {
  std::size_t next = workspace.recipe.sources.size();
  for (const auto& patch : workspace.recipe.patches) {
    fs::path file = files[next++];
    const fs::path dir = source_dir / KILN_TRY(workspace.expand(patch.folder));
    if (patch.copy) {
      KILN_TRY(make_dirs(dir));
      KILN_TRY(copy_tree(fs::canonical(file), dir / file.filename()));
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
