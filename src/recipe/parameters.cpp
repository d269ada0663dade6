#include "recipe/parameters.hpp"

#include <unordered_map>

#include "recipe/dialect.hpp"

namespace kiln {
namespace {

bool all_text(const std::vector<Value>& items) {
  return std::all_of(items.begin(), items.end(), [](const Value& item) { return item.is_text(); });
}

// What the value should have been, or nothing if it fits.
std::string_view misfit(Shape shape, const Value& value) {
  const auto texts = [](const Value& item) { return !item.is_map() && all_text(item.items); };
  switch (shape) {
    case Shape::text:
      return value.is_text() ? "" : "one piece of text";
    case Shape::flag:
      return value.as_bool() ? "" : "true or false";
    case Shape::count:
      return parse_integer(value.text).value_or(0) > 0 ? "" : "a whole number above 0";
    case Shape::size: {
      const Bytes size = parse_size(value.text).value_or(0);
      return size >= kMiB && size < kUnlimited ? "" : "a size with its unit, like 1.5GiB";
    }
    case Shape::texts:
      return texts(value) ? "" : "text or a list of text; put an item that holds ': ' in quotes";
    case Shape::text_map:
      return value.is_map() && all_text(value.items) ? "" : "a mapping of names to text";
    case Shape::list_map:
      return value.is_map() && std::all_of(value.items.begin(), value.items.end(), texts)
                 ? ""
                 : "a mapping of names to paths";
    default:
      return "";
  }
}

}  // namespace

const std::vector<Parameter>& parameters() {
  using enum Shape;
  static const std::vector<Parameter> table{
      {"name", text, "", "The software's name. Required"},
      {"version", text, "", "Its version, always text. Required"},
      {"versionprefix", text, "", "Put before the version in the module's name"},
      {"versionsuffix", text, "", "Put after the version and toolchain, like `-CUDA`"},
      {"homepage", text, "", "Shown in the module's help"},
      {"description", text, "", "Shown in the module's help"},
      {"toolchain", special, "", "`SYSTEM` (the default) or `{name, version}`"},
      {"easyblock", text, "", "How to build it; `ConfigureMake` by default"},
      {"moduleclass", text, "", "A category, shown by `module whatis`"},
      {"only_by_version", flag, "", "The name alone never means this recipe, if there is another"},
      {"docurls", texts, "", "For readers of the recipe; kiln does not use it"},
      {"software_license", text, "", "The same"},
      {"constants", special, "", "Constants of this recipe's own"},
      {"github_account", text, "", "For the `GITHUB_*` URLs; the lower-case name by default"},
      {"bitbucket_account", text, "", "For the `BITBUCKET_*` URLs; the lower-case name by default"},
      {"source_urls", texts, "", "Folders to download from, tried in order"},
      {"sources", list, "",
       "File names, URLs, `{filename, download_filename, source_urls, extract_cmd}` or `{path}` for a local "
       "folder"},
      {"patches", list, "",
       "File names, `[name, level]`, `[name, folder]` or `{name, level, sourcepath, copy}`"},
      {"checksums", list, "",
       "The SHA-256 of each source, then of each patch; or `{file: sum}`. An inner list gives alternatives"},
      {"download_instructions", text, "", "Shown when a source cannot be found"},
      {"start_dir", text, "", "The folder to build in, below the unpacked source"},
      {"dependencies", list, "", "`name/version`, `name`, or `[name, version, versionsuffix, toolchain]`"},
      {"builddependencies", list, "", "The same, for the build only"},
      {"osdependencies", list, "", "Package names, lists of alternatives, or `OS_PKG_*` constants"},
      {"requires", special, "", "What the host must have"},
      {"cuda_compute_capabilities", texts, "", "Used unless `--cuda-compute-capabilities` is given"},
      {"maxparallel", count, "", "The most jobs that this build can use"},
      {"parallel", count, "", "The older name of `maxparallel`"},
      {"largest_job", size, "",
       "What its heaviest compile or link needs, with the build tools beside it; a smaller budget is "
       "refused"},
      {"preconfigopts", texts, "", "Shell text before the configure command"},
      {"configopts", texts, "",
       "Shell text after it. A list, here or in the other five, builds once for each item"},
      {"prebuildopts", texts, "", "Shell text before the build command"},
      {"buildopts", texts, "", "Shell text after it"},
      {"preinstallopts", texts, "", "Shell text before the install command"},
      {"installopts", texts, "", "Shell text after it"},
      {"runtest", text, "", "The make target of the software's own tests; for PythonPackage, a command"},
      {"pretestopts", text, "", "Shell text before that command"},
      {"testopts", text, "", "Shell text after it"},
      {"skipsteps", texts, "", "Any of `configure`, `build`, `test` and `install`"},
      {"postinstallcmds", texts, "", "Commands to run after the install"},
      {"sanity_check_paths", special, "",
       "`{files, dirs}` that must exist in the install; an inner list gives alternatives"},
      {"sanity_check_commands", texts, "", "Commands that must succeed with the module loaded"},
      {"tests", list, "",
       "Smoke tests: `{name, run, tier, timeout, requires, junit, known_failures, retries}`"},
      {"modextravars", text_map, "", "Variables that the module sets"},
      {"modextrapaths", list_map, "", "Search paths that the module extends, relative to the install"},
      {"modloadmsg", text, "", "Printed when the module loads"},
      {"dialect", text, "",
       "`easybuild`: [read it as an `.eb` file](easyconfigs.md#the-dialect). `kiln import` writes this"},
      {"toolchainopts", text_map, "",
       "[Compiler options](easyconfigs.md#toolchains), like `pic`, `usempi` and `cstd`"},
      {"eula", text, "", "The name of a licence agreement that `--accept-eula-for` must accept"},
      {"accept_eula", flag, "", "Accepts it in the recipe"},
      {"allow_system_deps", list, "",
       "`[name, version]` pairs that the build sees as `EBROOTNAME` and `EBVERSIONNAME`"},
      {"unwanted_env_vars", texts, "", "Variables to unset for the build"},
      {"unpack_options", text, "", "More arguments for `tar` or `unzip`"},
      {"fix_python_shebang_for", texts, "",
       "Wildcards of installed scripts that should start with `#!/usr/bin/env python`"},
      {"fix_perl_shebang_for", texts, "", "The same for Perl"},
      {"fix_bash_shebang_for", texts, "", "The same for Bash"},
      {"build_info_msg", text, "", "Printed before the build"},
      {"postinstallmsgs", texts, "", "Printed after the install"},
      {"usage", text, "", "Shown in the module's help"},
      {"examples", text, "", "The same"},
      {"citing", text, "", "The same"},
      {"exts_list", list, "", "Extensions to install into the same tree: `[name, version, {keys}]`"},
      {"exts_defaultclass", text, "", "Their easyblock, which must be `PythonPackage`"},
      {"exts_default_options", special, "", "Keys for every extension"},
      {"exts_filter", texts, "", "`[command, input]` that checks one extension, named by `%(ext_name)s`"},
      {"configure_cmd", text, "ConfigureMake MakeCp CmdCp CMakeMake CMakeNinja MesonNinja",
       "Replaces `./configure`, `cmake` or `meson`"},
      {"configure_cmd_prefix", text, "ConfigureMake MakeCp CmdCp", "Put directly before that command"},
      {"prefix_opt", text, "ConfigureMake MakeCp CmdCp", "Replaces `--prefix=`"},
      {"configure_without_installdir", flag, "ConfigureMake MakeCp CmdCp CMakeMake CMakeNinja",
       "Leaves that option out"},
      {"host_type", text, "ConfigureMake MakeCp CmdCp", "For `--host`"},
      {"tar_config_opts", flag, "ConfigureMake MakeCp CmdCp",
       "Keeps `configure` from testing `tar`, which hangs for large user ids"},
      {"unrecognized_configure_options", text, "ConfigureMake MakeCp CmdCp",
       "`error` fails when `configure` warns of one; `warn` and `ignore` go on"},
      {"build_cmd", text, "ConfigureMake MakeCp CmdCp CMakeMake CMakeNinja MesonNinja",
       "Replaces `make` or `ninja`. As in EasyBuild, `-j N` is added unless `maxparallel` is 1"},
      {"build_cmd_targets", texts, "ConfigureMake MakeCp CmdCp CMakeMake CMakeNinja",
       "Targets to build, one after the other"},
      {"test_cmd", text, "ConfigureMake MakeCp CmdCp CMakeMake CMakeNinja",
       "Replaces `make` before `runtest`"},
      {"install_cmd", text, "ConfigureMake CMakeMake CMakeNinja MesonNinja Binary PackedBinary",
       "Replaces `make install`, `ninja` or the copy"},
      {"build_type", text, "ConfigureMake MakeCp CmdCp CMakeMake CMakeNinja MesonNinja",
       "CMake's (`Release` by default) or Meson's; for `configure`, `--build`"},
      {"srcdir", text, "CMakeMake CMakeNinja", "The folder with `CMakeLists.txt`"},
      {"separate_build_dir", text, "CMakeMake CMakeNinja MesonNinja",
       "False builds among the sources; a name chooses the folder"},
      {"build_shared_libs", flag, "CMakeMake CMakeNinja", "Sets `BUILD_SHARED_LIBS`"},
      {"generator", text, "CMakeMake CMakeNinja", "For `cmake -G`"},
      {"install_libdir", text, "CMakeMake CMakeNinja", "`CMAKE_INSTALL_LIBDIR`; `lib` by default"},
      {"install_target_subdir", text, "CMakeMake CMakeNinja", "Installs into this folder of the tree"},
      {"abs_path_compilers", flag, "CMakeMake CMakeNinja", "Names the compilers to CMake by their paths"},
      {"allow_system_boost", flag, "CMakeMake CMakeNinja", "Lets CMake look beyond a Boost dependency"},
      {"build_dir", text, "MesonNinja", "The folder with `meson.build`"},
      {"ndebug", flag, "MesonNinja", "Sets `b_ndebug`; true by default"},
      {"files_to_copy", list, "MakeCp CmdCp",
       "Files, folders and wildcards to install; `[[files], folder]` puts them in a folder"},
      {"with_configure", flag, "MakeCp CmdCp", "Runs `./configure` first"},
      {"cmds_map", list, "CmdCp",
       "`[pattern, command]`: for each source, the first that matches its name, with `%(source)s` and "
       "`%(target)s`"},
      {"install_type", text, "Tarball",
       "`subdir` copies into a folder of the lower-case name; `merge` is the default"},
      {"preinstall_cmd", text, "Tarball", "Runs before the copy"},
      {"extract_sources", flag, "Binary PackedBinary", "Unpacks the sources, as PackedBinary always does"},
      {"install_cmds", texts, "Binary PackedBinary", "Commands that replace the copy"},
      {"prepend_to_path", texts, "Binary PackedBinary",
       "Folders of the install for `PATH`; its top by default"},
      {"components", list, "Bundle PythonBundle Toolchain",
       "Software to build into the same tree: `[name, version, {keys}]`"},
      {"default_component_specs", special, "Bundle PythonBundle Toolchain", "Keys for every component"},
      {"default_easyblock", text, "Bundle PythonBundle Toolchain", "For components that name none"},
      {"sanity_check_components", texts, "Bundle PythonBundle Toolchain",
       "The components whose own sanity checks run too"},
      {"sanity_check_all_components", flag, "Bundle PythonBundle Toolchain", "All of them"},
      {"altroot", text, "Bundle PythonBundle Toolchain",
       "The dependency whose root the module gives as `EBROOTNAME`"},
      {"altversion", text, "Bundle PythonBundle Toolchain", "The same for `EBVERSIONNAME`"},
      {"check_version", flag, "ModuleRC", "False allows a version that does not start with the alias"},
      {"options", text_map, "PythonPackage PythonBundle Tarball",
       "`modulename`: what the sanity check imports, or false"},
      {"use_pip", flag, "PythonPackage PythonBundle", "False runs `setup.py`"},
      {"use_pip_extras", text, "PythonPackage PythonBundle", "Extras to install"},
      {"pip_ignore_installed", flag, "PythonPackage PythonBundle", "False leaves out `--ignore-installed`"},
      {"install_src", text, "PythonPackage PythonBundle", "What pip installs, in place of the start folder"},
      {"install_target", text, "PythonPackage PythonBundle",
       "The command of `setup.py`; `install` by default"},
      {"buildcmd", text, "PythonPackage PythonBundle",
       "A command to run before pip, or the command of `setup.py` that builds"},
      {"unpack_sources", flag, "PythonPackage PythonBundle", "False hands pip the archive"},
      {"testinstall", flag, "PythonPackage PythonBundle", "Runs `runtest` on a trial install"},
      {"sanity_pip_check", flag, "PythonPackage PythonBundle",
       "Runs `pip check`; true by default in `.eb` files"},
      {"check_ldshared", flag, "PythonPackage PythonBundle",
       "Links with `$CC -shared`; true by default in `.eb` files"},
      {"req_py_majver", text, "PythonPackage PythonBundle",
       "The oldest Python that will do: its major version"},
      {"req_py_minver", text, "PythonPackage PythonBundle", "Its minor version"},
      {"max_py_majver", text, "PythonPackage PythonBundle",
       "The newest Python that will do: its major version"},
      {"max_py_minver", text, "PythonPackage PythonBundle", "Its minor version"},
      {"blas", text, "PyTorch",
       "`OpenBLAS`, `FlexiBLAS`, `MKL` or `BLIS`; by default the one that is loaded, else Eigen"},
      {"system_libraries", texts, "PyTorch", "Those that it must not take from its own `third_party`"},
      {"custom_opts", texts, "PyTorch", "`NAME=VALUE` settings, which go before those that kiln derives"},
      {"pytorch_tests", texts, "PyTorch",
       "Files of its `test` folder, without `.py`, to run as model-tier tests"},
      {"known_failures", texts, "PyTorch", "Cases of those that may fail"},
      {"adopt_programs", text_map, "Adopt", "Names to put in `bin/`, each with the program that it runs"},
      {"adopt_command", text, "Adopt", "Prints JSON with the `version`, `vars` and `paths` for the module"},
  };
  return table;
}

const Parameter* find_parameter(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Parameter*> all;
    for (const auto& parameter : parameters()) all[parameter.name] = &parameter;
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

bool repeats_the_build(std::string_view key) {
  static const Strings keys{"preconfigopts", "configopts",     "prebuildopts",
                            "buildopts",     "preinstallopts", "installopts"};
  return has(keys, key);
}

const Strings& parameter_names() {
  static const Strings names = [] {
    Strings all;
    for (const auto& parameter : parameters()) all.emplace_back(parameter.name);
    return all;
  }();
  return names;
}

bool Parameter::is_for(const std::string& easyblock) const {
  return easyblocks.empty() || (contains(easyblocks, easyblock) && has(split(easyblocks), easyblock));
}

const Strings& easyblock_names() {
  static const Strings names{"ConfigureMake", "CMakeMake",     "CMakeNinja",   "MesonNinja",
                             "MakeCp",        "CmdCp",         "Tarball",      "Binary",
                             "PackedBinary",  "PythonPackage", "PythonBundle", "Bundle",
                             "Toolchain",     "ModuleRC",      "PyTorch",      "Adopt"};
  return names;
}

void check_parameters(Recipe& recipe, Problems& problems) {
  Value& keys = recipe.keys;
  const bool known_easyblock = has(easyblock_names(), recipe.easyblock);
  if (!recipe.follows_easybuild) check_keys(keys, parameter_names(), problems);
  std::erase_if(keys.items, [](const Value& value) { return value.is_null(); });
  for (Value& value : keys.items) {
    const Parameter* parameter = find_parameter(value.key);
    if (recipe.follows_easybuild && (parameter == nullptr || !parameter->is_for(recipe.easyblock))) {
      if (known_easyblock) judge_foreign_parameter(value, recipe, problems);
      continue;
    }
    if (parameter == nullptr) continue;
    if (const auto wanted = misfit(parameter->shape, value); !wanted.empty()) {
      // Another easyblock may give a parameter a form of its own; a name or a version has only one.
      if (!recipe.follows_easybuild || known_easyblock || parameter <= find_parameter("versionsuffix"))
        problems.emplace_back(value.where, fmt::format("'{}' takes {}", value.key, wanted));
    } else if (known_easyblock && !parameter->is_for(recipe.easyblock)) {
      problems.emplace_back(value.where,
                            fmt::format("'{}' is for {}, and this recipe's easyblock is {}", value.key,
                                        join(split(parameter->easyblocks), " or "), recipe.easyblock));
    }
    const bool listed = parameter->shape == Shape::list ||
                        (parameter->shape == Shape::texts && !repeats_the_build(value.key));
    if (listed && !value.is_list()) keys.set(std::string(value.key), Value::list_of({value}, value.where));
  }
}

}  // namespace kiln
