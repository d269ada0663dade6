#include "store/hierarchy.hpp"

#include "base/pattern.hpp"

namespace kiln::store {

bool is_hierarchical(const fs::path& dir) {
  return is_dir(dir / "Core") && !glob_paths(dir, "Core/*/").empty();
}

bool has_flat_modules(const fs::path& dir) {
  const std::vector<fs::path> files = module_files_in(dir);
  return std::any_of(files.begin(), files.end(), is_file);
}

std::vector<fs::path> levels_in(const fs::path& dir) {
  std::vector<fs::path> levels;
  for (const char* glob : {"Core", "Compiler/*/*", "MPI/*/*/*/*", "Toolchain/*/*"})
    append(levels, glob_paths(dir, glob));
  return levels;
}

bool leads_to(const fs::path& file, const fs::path& tree) {
  const std::string text = read_file(file, 4 * kMiB).value_or("");
  return contains(text, tree.native() + "\"") || contains(text, tree.native() + "\n");
}

std::optional<ModulePlace> find_in_hierarchy(const fs::path& dir, const std::string& module,
                                             const fs::path& tree) {
  static const Pattern version(R"(^\.*(.*?)(?:\.lua)?(?:\.aside)?$)");
  const fs::path name = fs::path(module).parent_path();
  if (name.empty()) return std::nullopt;
  for (const auto& level : levels_in(dir)) {
    for (const auto& file : list_dir(level / name)) {
      if (file.filename() != "default" && leads_to(file, tree))
        return ModulePlace{level, name / version.groups(file.filename().string())[1]};
    }
  }
  return std::nullopt;
}

}  // namespace kiln::store
