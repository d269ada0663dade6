#include "build/testing/stand_ins.hpp"

#include "store/contents/programs.hpp"

namespace kiln::build {
namespace {

// The first folder that has it; empty if none does.
fs::path folder_with(const std::string& library, const Strings& folders) {
  const auto found = std::find_if(folders.begin(), folders.end(), [&](const fs::path& folder) {
    return folder.is_absolute() && path_exists(folder / library);
  });
  return found == folders.end() ? "" : *found;
}

// A module may only wrap the system's library.
bool is_own_copy(const fs::path& file) {
  std::error_code ignored;
  return is_within(fs::weakly_canonical(file, ignored),
                   fs::weakly_canonical(file.parent_path().parent_path(), ignored));
}

}  // namespace

probes::Finding judge_stand_ins(const store::InstallView& install, const Environment& building,
                                const Environment& running, const std::vector<fs::path>& build_only) {
  const store::Tree& tree = install.tree;
  const Strings loaded = split(value_of(running, "LD_LIBRARY_PATH"), ":");
  Strings lost = split(value_of(building, "LIBRARY_PATH"), ":");
  std::erase_if(lost, [&](const std::string& folder) {
    return has(loaded, folder) || contains(folder + "/", "/stubs/");
  });
  std::map<std::string, Strings> users;  // by library
  for (const auto& [name, elf] : tree.binaries) {
    if (lost.empty() || store::is_excused(install.excused, name)) continue;
    for (const auto& library : elf.libraries) users[library].push_back(name);
  }
  for (const auto& entry : tree.binaries) users.erase(fs::path(entry.first).filename());
  for (const auto& entry : tree.links) users.erase(fs::path(entry.first).filename());

  Strings faults;
  Strings doubts;
  for (const auto& [library, names] : users) {
    const fs::path folder = contains(library, "/") ? "" : folder_with(library, lost);
    if (folder.empty() || !is_own_copy(folder / library) || !folder_with(library, loaded).empty() ||
        store::is_excused(install.excused, library))
      continue;
    // One without programs can only have been listed for its libraries. A tool's may be its own affair.
    const bool was_meant = std::any_of(build_only.begin(), build_only.end(), [&](const fs::path& other) {
      return is_within(folder, other) && list_dir(other / "bin").empty();
    });
    const std::set<std::string> programs =
        store::programs_in(tree, install.dir, split(value_of(running, "PATH"), ":"));
    for (const auto& name : names) {
      if (!folder_with(library, tree.binaries.at(name).run_path).empty()) continue;
      const fs::path place = fs::path(name).parent_path();
      const bool is_main = programs.contains(name) || place == "lib" || place == "lib64";
      (was_meant && is_main ? faults : doubts)
          .push_back(printable(fmt::format("{} will not get {}", name, (folder / library).native())));
    }
  }
  return store::finding_of("linked libraries", "the same at run time as in the build", faults, doubts,
                           "the same",
                           "list that module under `dependencies`; or, if the system's copy is meant, add "
                           "the library to the recipe's `excused`");
}

}  // namespace kiln::build
