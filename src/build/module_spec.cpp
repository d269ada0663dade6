#include "build/module_spec.hpp"

namespace kiln {
namespace {

// Each variable gets those of its folders that the install has something in.
const std::vector<std::pair<std::string, Strings>> kSearchPaths{
    {"PATH", {"sbin", "bin"}},
    {"LD_LIBRARY_PATH", {"lib64", "lib"}},
    {"LIBRARY_PATH", {"lib64", "lib"}},
    {"CPATH", {"include"}},
    {"MANPATH", {"man", "share/man"}},
    {"PKG_CONFIG_PATH", {"share/pkgconfig", "lib64/pkgconfig", "lib/pkgconfig"}},
    {"ACLOCAL_PATH", {"share/aclocal"}},
    {"XDG_DATA_DIRS", {"share"}},
    {"PYTHONPATH", {"lib64/python*/site-packages", "lib/python*/site-packages"}}};

void add_found_paths(const fs::path& tree, const fs::path& install_dir, ModuleSpec& spec) {
  for (const auto& [variable, globs] : kSearchPaths) {
    for (const auto& glob : globs) {
      if (std::error_code ignored;
          glob.starts_with("lib64") && fs::equivalent(tree / "lib64", tree / "lib", ignored))
        continue;
      for (const auto& dir : glob_paths(tree, glob)) {
        if (list_dir(dir).empty() || (variable.ends_with("LIBRARY_PATH") &&
                                      glob_paths(dir, "*.*").size() == glob_paths(dir, "python*.*").size()))
          continue;
        spec.paths[variable].push_back(install_dir / dir.lexically_relative(tree));
      }
    }
  }
  spec.paths["CMAKE_PREFIX_PATH"].push_back(install_dir);
}

}  // namespace

Result<ModuleSpec> make_module_spec(const Workspace& workspace, const fs::path& tree,
                                    const Strings& dependencies) {
  const Recipe& recipe = workspace.recipe;
  ModuleSpec spec{.name = recipe.name,
                  .version = recipe.version,
                  .homepage = recipe.text("homepage"),
                  .category = recipe.text("moduleclass"),
                  .dependencies = dependencies,
                  .variables = workspace.adopted.vars,
                  .paths = workspace.adopted.paths};
  spec.description = trim(KILN_TRY(workspace.expand(recipe.text("description"))));
  spec.load_message = trim(KILN_TRY(workspace.expand(recipe.text("modloadmsg"))));
  if (!workspace.adopted.version.empty()) spec.version = workspace.adopted.version;
  spec.variables["EBROOT" + variable_stem(recipe.name)] = workspace.install_dir;
  spec.variables["EBVERSION" + variable_stem(recipe.name)] = spec.version;
  add_found_paths(tree, workspace.install_dir, spec);
  for (const auto& entry : recipe.keys["modextravars"].items)
    spec.variables[entry.key] = KILN_TRY(workspace.expand(entry.text));
  for (const auto& entry : recipe.keys["modextrapaths"].items) {
    for (const auto& path : entry.as_texts()) {
      add_once(spec.paths[entry.key],
               absolute_path(workspace.install_dir / KILN_TRY(workspace.expand(path))));
    }
  }
  return spec;
}

}  // namespace kiln
