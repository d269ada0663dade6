#include "build/module_spec.hpp"

#include <set>

#include "build/step/pth_files.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::build {
namespace {

// Each variable gets those of its folders that the install has a file in, however deep.
const std::vector<std::pair<std::string, Strings>> kSearchPaths{
    {"PATH", {"sbin", "bin"}},
    {"LD_LIBRARY_PATH", {"lib64", "lib"}},
    {"LIBRARY_PATH", {"lib64", "lib"}},
    {"CPATH", {"include"}},
    {"MANPATH", {"man", "share/man"}},
    {"PKG_CONFIG_PATH", {"share/pkgconfig", "lib64/pkgconfig", "lib/pkgconfig"}},
    {"ACLOCAL_PATH", {"share/aclocal"}},
    {"XDG_DATA_DIRS", {"share"}},
    {"PYTHONPATH",
     {"lib64/python*/site-packages", "lib/python*/site-packages", "lib64/python*/" + kPthReaderFolder,
      "lib/python*/" + kPthReaderFolder}}};

bool holds_a_file(const fs::path& dir) {
  const std::vector<fs::path> entries = list_dir(dir);
  return std::any_of(entries.begin(), entries.end(), [](const fs::path& entry) {
    std::error_code ignored;
    return !fs::is_directory(fs::symlink_status(entry, ignored)) || holds_a_file(entry);
  });
}

void add_found_paths(const fs::path& tree, const fs::path& install_dir, store::ModuleSpec& spec) {
  for (const auto& [variable, globs] : kSearchPaths) {
    for (const auto& glob : globs) {
      if (std::error_code ignored;
          glob.starts_with("lib64") && fs::equivalent(tree / "lib64", tree / "lib", ignored))
        continue;
      for (const auto& dir : glob_paths(tree, glob)) {
        if (!holds_a_file(dir) || (variable.ends_with("LIBRARY_PATH") &&
                                   glob_paths(dir, "*.*").size() == glob_paths(dir, "python*.*").size()))
          continue;
        spec.paths[variable].push_back(install_dir / dir.lexically_relative(tree));
      }
    }
  }
  spec.paths["CMAKE_PREFIX_PATH"].push_back(install_dir);
}

// What EasyBuild's modules have besides.
void add_more_paths(const fs::path& tree, const fs::path& install_dir, store::ModuleSpec& spec) {
  const auto add = [&](const char* variable, const char* glob) {
    for (const auto& path : glob_paths(tree, glob))
      spec.paths[variable].push_back(install_dir / path.lexically_relative(tree));
  };
  // Even where all its files are further down, unless those are Python's.
  for (const auto& entry :
       spec.paths.contains("LIBRARY_PATH") ? std::vector<fs::path>{} : list_dir(tree / "lib")) {
    if (!entry.filename().string().starts_with("python") && holds_a_file(entry))
      spec.paths["LIBRARY_PATH"] = {install_dir / "lib"};
  }
  add("CLASSPATH", "*.jar");
  add("GI_TYPELIB_PATH", "lib/girepository-*");
  if (!fs::is_symlink(tree / "lib64")) add("CMAKE_LIBRARY_PATH", "lib64");
  // Python reads .pth files only from its own folders, and EasyBuild's Python from these too.
  if (!glob_paths(tree, "lib/python*/site-packages/*.pth").empty())
    spec.paths["EBPYTHONPREFIXES"] = {install_dir};
}

Result<> add_stated_path(const recipes::Context& context, const recipes::Modulefile& stated,
                         const fs::path& tree, const std::string& written, Strings& dirs) {
  const std::string path = KILN_TRY(context.expand(written));
  if (!stated.paths_are_wildcards || path.starts_with("/")) {
    add_once(dirs, absolute_path(context.install_dir / path));
    return {};
  }
  for (const auto& found : glob_paths(tree, path))
    add_once(dirs, absolute_path(context.install_dir / found.lexically_relative(tree)));
  return {};
}

Result<> add_stated(const recipes::Context& context, const recipes::Modulefile& stated, const fs::path& tree,
                    store::ModuleSpec& spec) {
  for (const auto& [from, to] : {std::pair{&stated.variables, &spec.variables},
                                 {&stated.derived_variables, &spec.derived_variables},
                                 {&stated.aliases, &spec.aliases}}) {
    for (const auto& [name, value] : *from) (*to)[name] = KILN_TRY(context.expand(value));
  }
  for (const auto& [name, paths] : stated.paths) {
    for (const auto& path : paths) KILN_TRY(add_stated_path(context, stated, tree, path, spec.paths[name]));
  }
  spec.separators.insert(stated.separators.begin(), stated.separators.end());
  append(spec.appended, stated.appended);
  for (const auto& line : stated.whatis) spec.whatis.push_back(KILN_TRY(context.expand(line)));
  for (const auto& [from, to] : {std::pair{&stated.lua_footer, &spec.lua_footer},
                                 {&stated.tcl_footer, &spec.tcl_footer},
                                 {&stated.unload_message, &spec.unload_message}}) {
    const std::string text = KILN_TRY(context.expand(*from));
    *to = trim(*to + "\n" + text);
  }
  if (!spec.lua_footer.empty() || !spec.tcl_footer.empty()) spec.root = context.install_dir;
  return {};
}

// R packages that are extensions, unless the recipe says where they are. An R finds its own.
void add_libraries_of_r(const recipes::Context& context, const fs::path& tree, store::ModuleSpec& spec) {
  if (spec.paths.contains("R_LIBS_SITE") || spec.paths.contains("R_LIBS") ||
      path_exists(tree / "bin/Rscript"))
    return;
  std::set<std::string> folders;
  for (const auto& extension : recipes::parts_of(context.recipe).extensions)
    folders.insert(extension.document["exts_subdir"].text);
  for (const auto& folder : folders) {
    if (!glob_paths(tree / folder, "*/Meta/package.rds").empty())
      spec.paths["R_LIBS_SITE"].push_back(absolute_path(context.install_dir / folder));
  }
}

// R searches its own site libraries only while R_LIBS_SITE is unset, and each R has others.
void keep_site_libraries_of_r(ModuleJob& job, const Environment& of_steps, store::ModuleSpec& spec) {
  const std::string variable = "R_LIBS_SITE";
  if (!spec.paths.contains(variable)) return;
  if (!job.site_libraries_of_r) {
    Environment environment = of_steps;
    environment.erase(variable);
    // A recipe may offer R packages without depending on any R.
    const auto folders = output_of({.argv = {"Rscript", "--no-init-file", "--default-packages=NULL", "-e",
                                             "cat(unique(sub('/$', '', .Library.site)), sep = ':')"},
                                    .environment = environment,
                                    .working_dir = "/",
                                    .timeout = Seconds(120),
                                    .isolation = job.runner.isolation_for(environment)});
    job.site_libraries_of_r = folders && folders->starts_with("/") ? trim(*folders) : "";
  }
  if (!job.site_libraries_of_r->empty()) spec.defaults[variable] = *job.site_libraries_of_r;
}

void add_identity(const recipes::Context& context, const recipes::Easyblock& block, store::ModuleSpec& spec) {
  const std::string stem = variable_stem(context.recipe.name);
  const auto set = [&](const std::string& variable, const std::string& lender, const std::string& own) {
    const std::string borrowed =
        lender.empty() ? "" : value_of(context.environment, variable + variable_stem(lender));
    spec.variables[variable + stem] = borrowed.empty() ? own : borrowed;
  };
  if (!spec.variables.contains("EBROOT" + stem)) set("EBROOT", block.root_from, context.install_dir);
  set("EBVERSION", block.version_from, spec.version);
  if (const Strings& extensions = context.recipe.modulefile.extensions; !extensions.empty())
    spec.variables["EBEXTSLIST" + stem] = join(extensions, ",");
}

}  // namespace

Result<store::ModuleSpec> make_module_spec(ModuleJob& job, const recipes::Context& context,
                                           const recipes::Adopted& adopted, const fs::path& tree,
                                           const Strings& dependencies) {
  const recipes::Recipe& recipe = context.recipe;
  const recipes::Easyblock& block = job.block;
  const recipes::Modulefile& stated = recipe.modulefile;
  store::ModuleSpec spec{.name = recipe.name,
                         .version = adopted.version.empty() ? recipe.version : adopted.version,
                         .homepage = stated.homepage,
                         .category = stated.category,
                         .dependencies = dependencies,
                         .variables = adopted.vars,
                         .paths = adopted.paths};
  spec.description = trim(KILN_TRY(context.expand(stated.description)));
  spec.load_message = trim(KILN_TRY(context.expand(stated.load_message)));
  for (const auto& [heading, written] : stated.help) {
    const std::string text = trim(KILN_TRY(context.expand(written)));
    if (!text.empty()) spec.more_help = trim(fmt::format("{}\n\n{}: {}", spec.more_help, heading, text));
  }
  if (block.is_alias) {
    spec.alias_of = dependencies.empty() ? "" : dependencies.back();
    return spec;
  }
  add_identity(context, block, spec);
  add_found_paths(tree, context.install_dir, spec);
  if (stated.finds_more_paths) add_more_paths(tree, context.install_dir, spec);
  // A Python finds its own packages, and a virtual environment must not.
  for (const char* variable : {"PYTHONPATH", "EBPYTHONPREFIXES"}) {
    if (recipe.provides_python) spec.paths.erase(variable);
  }
  for (const auto& dir : block.program_dirs)
    KILN_TRY(add_stated_path(context, stated, tree, dir, spec.paths["PATH"]));
  for (const recipes::Recipe* one : recipes::with_its_components(recipe))
    KILN_TRY(add_stated(context, one->modulefile, tree, spec));
  add_libraries_of_r(context, tree, spec);
  keep_site_libraries_of_r(job, context.environment, spec);
  return spec;
}

}  // namespace kiln::build
