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

// What EasyBuild's modules have besides.
void add_easybuild_paths(const fs::path& tree, const fs::path& install_dir, ModuleSpec& spec) {
  const auto add = [&](const char* variable, const char* glob) {
    for (const auto& path : glob_paths(tree, glob))
      spec.paths[variable].push_back(install_dir / path.lexically_relative(tree));
  };
  add("CLASSPATH", "*.jar");
  add("GI_TYPELIB_PATH", "lib/girepository-*");
  if (!fs::is_symlink(tree / "lib64")) add("CMAKE_LIBRARY_PATH", "lib64");
  // Python reads .pth files only from its own folders, and EasyBuild's Python from these too.
  if (!glob_paths(tree, "lib/python*/site-packages/*.pth").empty())
    spec.paths["EBPYTHONPREFIXES"] = {install_dir};
}

Result<> add_stated_path(const Workspace& workspace, const fs::path& tree, const std::string& written,
                         Strings& dirs) {
  const std::string path = KILN_TRY(workspace.expand(written));
  if (!workspace.recipe.follows_easybuild || path.starts_with("/")) {
    add_once(dirs, absolute_path(workspace.install_dir / path));
    return {};
  }
  // There it is a wildcard, and what does not exist is left out.
  for (const auto& found : glob_paths(tree, path))
    add_once(dirs, absolute_path(workspace.install_dir / found.lexically_relative(tree)));
  return {};
}

void add_identity(const Workspace& workspace, ModuleSpec& spec) {
  const Recipe& recipe = workspace.recipe;
  const std::string stem = variable_stem(recipe.name);
  const auto borrowed = [&](const char* variable, const char* key, const std::string& own) {
    const std::string value = recipe.text(key).empty() ? ""
                                                       : value_of(workspace.environment,
                                                                  variable + variable_stem(recipe.text(key)));
    return value.empty() ? own : value;
  };
  spec.variables["EBROOT" + stem] = borrowed("EBROOT", "altroot", workspace.install_dir);
  spec.variables["EBVERSION" + stem] = borrowed("EBVERSION", "altversion", spec.version);
  Strings extensions;
  for (const auto& entry : recipe.keys["exts_list"].items)
    extensions.push_back(entry.items.at(0).text + "-" + entry.items.at(1).text);
  if (!extensions.empty()) spec.variables["EBEXTSLIST" + stem] = join(extensions, ",");
}

}  // namespace

Result<ModuleSpec> make_module_spec(const Workspace& workspace, const fs::path& tree,
                                    const Strings& dependencies, const Strings& program_dirs) {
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
  for (const std::string topic : {"usage", "examples", "citing"}) {
    const std::string text = trim(KILN_TRY(workspace.expand(recipe.text(topic))));
    if (!text.empty())
      spec.more_help = trim(
          fmt::format("{}\n\n{}{}: {}", spec.more_help, upper(topic.substr(0, 1)), topic.substr(1), text));
  }
  if (recipe.easyblock == "ModuleRC") {
    spec.alias_of = dependencies.empty() ? "" : dependencies.back();
    return spec;
  }
  add_identity(workspace, spec);
  add_found_paths(tree, workspace.install_dir, spec);
  if (recipe.follows_easybuild) add_easybuild_paths(tree, workspace.install_dir, spec);
  for (const auto& dir : program_dirs) KILN_TRY(add_stated_path(workspace, tree, dir, spec.paths["PATH"]));
  for (const auto& entry : recipe.keys["modextravars"].items) {
    const bool derived = recipe.follows_easybuild && contains(entry.text, "$");
    (derived ? spec.derived_variables : spec.variables)[entry.key] = KILN_TRY(workspace.expand(entry.text));
  }
  for (const auto& entry : recipe.keys["modextrapaths"].items) {
    for (const auto& path : entry.as_texts())
      KILN_TRY(add_stated_path(workspace, tree, path, spec.paths[entry.key]));
  }
  return spec;
}

}  // namespace kiln
