#include "recipe/parameters.hpp"

namespace kiln {
namespace {

bool all_text(const std::vector<Value>& items) {
  return std::all_of(items.begin(), items.end(), [](const Value& item) { return item.is_text(); });
}

// What the value should have been, or nothing if it fits.
std::string_view misfit(Shape shape, const Value& value) {
  const auto texts = [](const Value& item) { return all_text(item.as_list()); };
  switch (shape) {
    case Shape::text:
      return value.is_text() ? "" : "one piece of text";
    case Shape::flag:
      return value.as_bool() ? "" : "true or false";
    case Shape::count:
      return parse_integer(value.text).value_or(0) > 0 ? "" : "a whole number above 0";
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
      {"tests", list, "", "Smoke tests: `{name, run, tier, timeout, requires}`"},
      {"modextravars", text_map, "", "Variables that the module sets"},
      {"modextrapaths", list_map, "", "Search paths that the module extends, relative to the install"},
      {"modloadmsg", text, "", "Printed when the module loads"},
      {"configure_cmd", text, "ConfigureMake MakeCp CMakeMake", "Replaces `./configure` or `cmake`"},
      {"prefix_opt", text, "ConfigureMake MakeCp", "Replaces `--prefix=`"},
      {"build_cmd", text, "ConfigureMake MakeCp CMakeMake",
       "Replaces `make`. As in EasyBuild, `-j N` is added unless `maxparallel` is 1"},
      {"install_cmd", text, "ConfigureMake CMakeMake", "Replaces `make install`"},
      {"build_type", text, "CMakeMake", "`Release` by default"},
      {"srcdir", text, "CMakeMake", "The folder with `CMakeLists.txt`"},
      {"separate_build_dir", flag, "CMakeMake", "False builds among the sources"},
      {"build_shared_libs", flag, "CMakeMake", "Sets `BUILD_SHARED_LIBS`"},
      {"files_to_copy", list, "MakeCp",
       "Files, folders and wildcards to install; `[[files], folder]` puts them in a folder"},
      {"with_configure", flag, "MakeCp", "Runs `./configure` first"},
      {"options", text_map, "PythonPackage", "`modulename`: what the sanity check imports, or false"},
      {"adopt_programs", text_map, "Adopt", "Names to put in `bin/`, each with the program that it runs"},
      {"adopt_command", text, "Adopt", "Prints JSON with the `version`, `vars` and `paths` for the module"},
  };
  return table;
}

const Parameter* find_parameter(std::string_view name) {
  const auto found = std::find_if(parameters().begin(), parameters().end(),
                                  [&](const Parameter& one) { return one.name == name; });
  return found == parameters().end() ? nullptr : &*found;
}

const Strings& easyblock_names() {
  static const Strings names{"ConfigureMake", "CMakeMake", "MakeCp", "PythonPackage", "Bundle", "Adopt"};
  return names;
}

void check_parameters(Value& keys, const std::string& easyblock, Problems& problems) {
  Strings names;
  for (const auto& parameter : parameters()) names.emplace_back(parameter.name);
  check_keys(keys, names, problems);
  std::erase_if(keys.items, [](const Value& value) { return value.is_null(); });
  for (Value& value : keys.items) {
    const Parameter* parameter = find_parameter(value.key);
    if (parameter == nullptr) continue;
    if (const auto wanted = misfit(parameter->shape, value); !wanted.empty()) {
      problems.emplace_back(value.where, fmt::format("'{}' takes {}", value.key, wanted));
    } else if (!parameter->easyblocks.empty() && has(easyblock_names(), easyblock) &&
               !has(split(parameter->easyblocks), easyblock)) {
      problems.emplace_back(value.where,
                            fmt::format("'{}' is for {}, and this recipe's easyblock is {}", value.key,
                                        join(split(parameter->easyblocks), " or "), easyblock));
    }
    const bool listed =
        parameter->shape == Shape::list || (parameter->shape == Shape::texts && !value.key.ends_with("opts"));
    if (listed && !value.is_list()) keys.set(std::string(value.key), Value::list_of({value}, value.where));
  }
}

}  // namespace kiln
