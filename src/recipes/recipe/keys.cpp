#include "recipes/recipe/keys.hpp"

#include <unordered_map>

#include "recipes/recipe/read.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln::recipes {
namespace {

void take(const Value& value, std::string& field) { field = value.text; }
void take(const Value& value, bool& field) { field = value.as_bool().value_or(false); }
void take(const Value& value, std::optional<bool>& field) { field = value.as_bool(); }
void take(const Value& value, int& field) {
  field = static_cast<int>(std::clamp<std::int64_t>(parse_integer(value.text).value_or(0), 0, 1'000'000));
}
void take(const Value& value, Bytes& field) { field = parse_size(value.text).value_or(0); }
void take(const Value& value, Strings& field) { field = value.as_texts(); }
void take(const Value& value, Value& field) { field = value; }

// From a mapping, or from a list of pairs.
void take(const Value& value, StringMap& field) {
  for (const auto& entry : value.items) {
    if (value.is_map()) field[entry.key] = entry.text;
    if (entry.items.size() == 2) field[entry.items[0].text] = entry.items[1].text;
  }
}

void take(const Value& value, std::map<std::string, Strings>& field) {
  for (const auto& entry : value.items)
    append(field[entry.key], (entry.is_map() ? entry["paths"] : entry).as_texts());
}

void take_paths(const Value& value, Recipe& recipe) {
  Modulefile& module = recipe.modulefile;
  take(value, module.paths);
  for (const auto& entry : value.items) {
    if (const Value& mark = entry["delimiter"]; mark.is_text() && mark.text != ":")
      module.separators[entry.key] = mark.text;
    if (entry["prepend"].as_bool() == false) module.appended.push_back(entry.key);
  }
}

void take(const Value& value, std::vector<Stage>& field) {
  for (const auto& step : value.items) {
    if (const auto stage = named<Stage>(step.text)) field.push_back(*stage);
  }
}

void take(const Value& value, ToolchainOptions& field) {
  for (const auto& entry : value.items) {
    if (const auto option = named<ToolchainOption>(entry.key)) field.stated[*option] = entry.text;
  }
}

void take(const Value& value, std::optional<SanityPaths>& field) {
  SanityPaths& paths = field.emplace();
  for (const auto& entry : value["files"].as_list()) paths.files.push_back(entry.as_texts());
  for (const auto& entry : value["dirs"].as_list()) paths.dirs.push_back(entry.as_texts());
}

void take_more_checks(const Value& value, Recipe& recipe) {
  std::optional<SanityPaths> paths;
  take(value, paths);
  recipe.sanity.more_paths = *paths;
  recipe.sanity.more_commands = value["commands"].as_texts();
}

bool is_variable_name(const std::string& name) {
  return !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
         std::all_of(name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

void check_module_keys(const Value& keys, Problems& problems) {
  for (const char* key : {"modextravars", "modextrapaths"}) {
    for (const auto& entry : keys[key].items) {
      if (!is_variable_name(entry.key))
        problems.emplace_back(entry.where, fmt::format("'{}' is not a variable's name", entry.key));
      check_booleans(entry, {"prepend"}, problems);
      // Lmod would hand the text after a newline to the shell as a command.
      if (contains(join((entry.is_map() ? entry["paths"] : entry).as_texts(), ""), "\n")) {
        problems.emplace_back(
            entry.where,
            fmt::format("the value of {} holds a newline, which a module cannot set safely", entry.key));
      }
    }
  }
}

void check_step_keys(const Value& keys, Problems& problems) {
  if (const Value& paths = keys["sanity_check_paths"]; paths.is_map()) {
    static const Strings kinds{"files", "dirs"};
    check_keys(paths, kinds, problems);
  } else if (!paths.is_null()) {
    problems.emplace_back(paths.where, "'sanity_check_paths' takes {files: [...], dirs: [...]}");
  }
  static const Strings steps{"configure", "build", "test", "install"};
  for (const char* key : {"before_step", "instead_of_step", "after_step"})
    check_keys(keys[key], steps, problems);
  static const Strings checks{"files", "dirs", "commands"};
  check_keys(keys["more_checks"], checks, problems);
  for (const auto& step : keys["skipsteps"].items) {
    if (const Stage stage = named<Stage>(step.text).value_or(Stage::sources);
        stage < Stage::configure || stage > Stage::install) {
      problems.emplace_back(
          step.where,
          fmt::format("'{}' cannot be skipped; configure, build, test and install can", step.text));
    }
  }
  for (const auto& capability : keys["cuda_compute_capabilities"].items) {
    if (!is_compute_capability(capability.text)) {
      problems.emplace_back(capability.where,
                            fmt::format("'{}' is not a compute capability like 8.0", capability.text));
    }
  }
  for (const auto& entry : keys["allow_system_deps"].items) {
    if (entry.items.size() != 2)
      problems.emplace_back(entry.where, "an entry of allow_system_deps is [name, version]");
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTO(field) [](const Value& value, Recipe& recipe) { take(value, recipe.field); }
#define HELP(heading)                                                           \
  [](const Value& value, Recipe& recipe) {                                      \
    recipe.modulefile.help.emplace_back(heading, join(value.as_texts(), ", ")); \
  }
// NOLINTEND(bugprone-macro-parentheses)

const std::vector<GeneralKey>& general_keys() {
  using enum Shape;
  static const std::vector<GeneralKey> table{
      {{"name", text, Stage::sources, "The software's name. Required"}, INTO(name)},
      {{"version", text, Stage::sources, "Its version, always text. Required"}, INTO(version)},
      {{"versionprefix", text, Stage::sources, "Put before the version in the module's name"},
       INTO(versionprefix)},
      {{"versionsuffix", text, Stage::sources, "Put after the version and toolchain, like `-CUDA`"},
       INTO(versionsuffix)},
      {{"homepage", text, Stage::description, "Shown in the module's help"}, INTO(modulefile.homepage)},
      {{"description", text, Stage::description, "Shown in the module's help"}, INTO(modulefile.description)},
      {{"toolchain", special, Stage::sources, "`SYSTEM` (the default) or `{name, version}`"}},
      {{"easyblock", text, Stage::sources, "How to build it; `ConfigureMake` by default"}},
      {{"moduleclass", text, Stage::description, "A category, shown by `module whatis`"},
       INTO(modulefile.category)},
      {{"only_by_version", flag, Stage::description,
        "The name alone never means this recipe, if there is another"},
       INTO(only_by_version)},
      {{"software_license", text, Stage::description, "Its licence, for the bill of materials"}},
      {{"constants", special, Stage::description, "Constants of this recipe's own"}},
      {{"deprecated", flag_or_text, Stage::description,
        "Why it should no longer be used; building it gives a warning"},
       INTO(deprecated)},
      {{"github_account", text, Stage::description,
        "For the `GITHUB_*` URLs; the lower-case name by default"}},
      {{"bitbucket_account", text, Stage::description,
        "For the `BITBUCKET_*` URLs; the lower-case name by default"}},
      {{"source_urls", texts, Stage::description, "Folders to download from, tried in order"}},
      {{"sources", list, Stage::sources,
        "File names, URLs, `{filename, download_filename, source_urls, extract_cmd, git_config}` or `{path}` "
        "for a local "
        "folder"}},
      {{"patches", list, Stage::patches,
        "File names, `[name, level]`, `[name, folder]` or `{name, level, sourcepath, copy, opts}`"}},
      {{"checksums", list, Stage::description,
        "The SHA-256 of each source, then of each patch; or `{file: sum}`. An inner list gives "
        "alternatives"}},
      {{"crates", list, Stage::sources,
        "Rust's packages, as `[name, version]`, for cargo to find without a network"}},
      {{"download_instructions", text, Stage::description, "Shown when a source cannot be found"},
       INTO(download_instructions)},
      {{"start_dir", text, Stage::sources, "The folder to build in, below the unpacked source"},
       INTO(unpacking.start_dir)},
      {{"dependencies", list, Stage::sources,
        "`name/version`, `name`, or `[name, version, versionsuffix, toolchain]`"}},
      {{"builddependencies", list, Stage::sources, "The same, for the build only"}},
      {{"hiddendependencies", list, Stage::description,
        "Those of both lists whose modules are to be [hidden](store.md#hidden-modules)"}},
      {{"osdependencies", list, Stage::checks,
        "Package names, lists of alternatives, or `OS_PKG_*` constants"}},
      {{"requires", special, Stage::checks, "What the host must have"}, INTO(requirements)},
      {{"cuda_compute_capabilities", texts, Stage::description,
        "Used unless `--cuda-compute-capabilities` is given"},
       INTO(cuda_compute_capabilities)},
      {{"parallel", count, Stage::description, "The older name of `maxparallel`"}, INTO(max_jobs)},
      {{"maxparallel", count, Stage::description, "The most jobs that this build can use"}, INTO(max_jobs)},
      {{"largest_job", size, Stage::description,
        "What its heaviest compile or link needs, with the build tools beside it; a smaller budget is "
        "refused"},
       INTO(largest_job)},
      {{"job_peaks", text, Stage::description,
        "A memory history beside the recipe, which guides a site's first build"},
       INTO(job_peaks)},
      {{"preconfigopts", rounds, Stage::sources, "Shell text before the configure command"},
       INTO(configure.before)},
      {{"configopts", rounds, Stage::configure,
        "Shell text after it. A list, here or in the other seven, builds once for each item"},
       INTO(configure.after)},
      {{"prebuildopts", rounds, Stage::build, "Shell text before the build command"}, INTO(build.before)},
      {{"buildopts", rounds, Stage::build, "Shell text after it"}, INTO(build.after)},
      {{"preinstallopts", rounds, Stage::install, "Shell text before the install command"},
       INTO(install.before)},
      {{"installopts", rounds, Stage::install, "Shell text after it"}, INTO(install.after)},
      {{"runtest", flag_or_text, Stage::test,
        "The make target of the software's own tests; for PythonPackage, a command"},
       INTO(runtest)},
      {{"pretestopts", rounds, Stage::test, "Shell text before that command"}, INTO(test.before)},
      {{"testopts", rounds, Stage::test, "Shell text after it"}, INTO(test.after)},
      {{"skipsteps", texts, Stage::sources, "Any of `configure`, `build`, `test` and `install`"},
       INTO(skipped)},
      {{"before_step", list_map, Stage::sources,
        "[Scripts](rules.md#scripts) to run before `configure`, `build`, `test` or `install`"},
       INTO(scripts.before)},
      {{"instead_of_step", list_map, Stage::sources, "The same, in the step's place"}, INTO(scripts.instead)},
      {{"after_step", list_map, Stage::sources, "The same, after it"}, INTO(scripts.after)},
      {{"provides_python", flag, Stage::sources,
        "It installs the Python that its extensions and `%(python)s` mean"},
       INTO(provides_python)},
      {{"buildininstalldir", flag, Stage::sources,
        "Unpacks and builds in the install itself. Such a build cannot be resumed"},
       INTO(builds_in_tree)},
      {{"keepsymlinks", flag, Stage::sources,
        "False makes an easyblock that copies files copy what their links lead to"},
       INTO(keeps_links)},
      {{"group", text, Stage::post_install, "Only this group may read the install"}, INTO(group)},
      {{"license_file", text, Stage::sources, "For the rules of an easyblock that needs one"}},
      {{"step_prelude", text, Stage::sources, "Shell lines that start every command of the build"},
       INTO(scripts.prelude)},
      {{"postinstallpatches", list, Stage::post_install,
        "Patches for the installed tree, written like `patches`"}},
      {{"postinstallcmds", texts, Stage::post_install, "Commands to run after the install"},
       INTO(post_install.commands)},
      {{"sanity_check_paths", special, Stage::checks,
        "`{files, dirs}` that must exist in the install; an inner list gives alternatives"},
       INTO(sanity.paths)},
      {{"sanity_check_commands", texts, Stage::checks, "Commands that must succeed with the module loaded"},
       INTO(sanity.commands)},
      {{"enhance_sanity_check", flag, Stage::checks,
        "Those two add to the easyblock's checks, and do not replace them"}},
      {{"more_checks", special, Stage::checks, "`{files, dirs, commands}` on top of all other checks"},
       take_more_checks},
      {{"excused", texts, Stage::checks,
        "Packages, libraries and paths that may [contradict the recipe](builds.md#contents)"},
       INTO(sanity.excused)},
      {{"test_scripts", texts, Stage::checks, "Programs beside the recipe that must succeed likewise"},
       INTO(sanity.programs)},
      {{"tests", list, Stage::checks,
        "Smoke tests: `{name, run, tier, timeout, requires, junit, known_failures, retries}`"}},
      {{"modextravars", text_map, Stage::environment, "Variables that the module sets"},
       INTO(modulefile.variables)},
      {{"modextrapaths", list_map, Stage::environment,
        "Search paths that the module extends, relative to the install; or `{paths, delimiter, prepend}`"},
       take_paths},
      {{"hidden", flag, Stage::description, "The module is [`NAME/.VERSION`](store.md#hidden-modules)"},
       INTO(hidden)},
      {{"modaliases", text_map, Stage::environment, "Shell aliases that the module sets"},
       INTO(modulefile.aliases)},
      {{"modluafooter", text, Stage::environment, "Code for the end of a Lua module"},
       INTO(modulefile.lua_footer)},
      {{"modtclfooter", text, Stage::environment, "The same for a Tcl module"}, INTO(modulefile.tcl_footer)},
      {{"whatis", texts, Stage::description, "The lines of `module whatis`, in place of kiln's"},
       INTO(modulefile.whatis)},
      {{"modunloadmsg", text, Stage::description, "Printed when the module unloads"},
       INTO(modulefile.unload_message)},
      {{"modloadmsg", text, Stage::description, "Printed when the module loads"},
       INTO(modulefile.load_message)},
      {{"dialect", text, Stage::sources,
        "`easybuild`: [read it as an `.eb` file](easyconfigs.md#the-dialect). `kiln import` writes this"}},
      {{"toolchainopts", text_map, Stage::sources,
        "[Compiler options](easyconfigs.md#toolchains), like `pic`, `usempi` and `cstd`"},
       INTO(toolchain_options)},
      {{"eula", text, Stage::description,
        "The name of a licence agreement that `--accept-eula-for` must accept"},
       INTO(eula)},
      {{"accept_eula", flag, Stage::description, "Accepts it in the recipe"}},
      {{"allow_system_deps", list, Stage::sources,
        "`[name, version]` pairs that the build sees as `EBROOTNAME` and `EBVERSIONNAME`"},
       INTO(system_dependencies)},
      {{"unwanted_env_vars", texts, Stage::sources, "Variables to unset for the build"},
       INTO(unwanted_variables)},
      {{"unpack_options", text, Stage::sources, "More arguments for `tar` or `unzip`"},
       INTO(unpacking.options)},
      {{"fix_python_shebang_for", texts, Stage::install,
        "Wildcards of installed scripts that should start with `#!/usr/bin/env python`"},
       INTO(post_install.shebangs["python"])},
      {{"fix_perl_shebang_for", texts, Stage::post_install, "The same for Perl"},
       INTO(post_install.shebangs["perl"])},
      {{"fix_bash_shebang_for", texts, Stage::post_install, "The same for Bash"},
       INTO(post_install.shebangs["bash"])},
      {{"build_info_msg", text, Stage::description, "Printed before the build"}, INTO(build_message)},
      {{"postinstallmsgs", texts, Stage::description, "Printed after the install"},
       INTO(post_install.messages)},
      {{"usage", text, Stage::description, "Shown in the module's help"}, HELP("Usage")},
      {{"examples", text, Stage::description, "The same"}, HELP("Examples")},
      {{"citing", text, Stage::description, "The same"}, HELP("Citing")},
      {{"docurls", texts, Stage::description, "The same"}, HELP("Documentation")},
      {{"docpaths", texts, Stage::description, "The same"}, HELP("Documentation in the install")},
      {{"site_contacts", texts, Stage::description, "The same"}, HELP("Help at this site")},
      {{"upstream_contacts", texts, Stage::description, "The same"}, HELP("Its authors")},
      {{"exts_list", list, Stage::extensions,
        "Extensions to install into the same tree: `[name, version, {keys}]`"}},
      {{"exts_defaultclass", text, Stage::extensions,
        "Their easyblock, like `PythonPackage`, `PerlModule` or `RPackage`"}},
      {{"exts_default_options", special, Stage::extensions, "Keys for every extension"}},
      {{"exts_filter", texts, Stage::checks,
        "`[command, input]` that checks one extension, named by `%(ext_name)s`"},
       INTO(sanity.extension_filter)},
  };
  return table;
}

#undef INTO
#undef HELP

const GeneralKey* general_key(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const GeneralKey*> all;
    for (const auto& key : general_keys()) all[key.name] = &key;
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

void read_general_keys(Recipe& recipe) {
  // In the table's order, whatever the file's.
  for (const GeneralKey& key : general_keys()) {
    const Value& value = recipe.document[key.name];
    if (value.is_null() || key.read == nullptr) continue;
    key.read(value, recipe);
    if (key.shape == Shape::rounds) recipe.rounds = std::max(recipe.rounds, value.items.size());
  }
  for (const auto& entry : recipe.document["exts_list"].items) {
    if (entry.items.size() > 1)
      recipe.modulefile.extensions.push_back(entry.items[0].text + "-" + entry.items[1].text);
  }
}

void check_values(const Recipe& recipe, Problems& problems) {
  check_module_keys(recipe.document, problems);
  check_step_keys(recipe.document, problems);
  if (recipe.builds_in_tree && recipe.rounds > 1)
    problems.emplace_back(recipe.document["buildininstalldir"].where,
                          "with buildininstalldir there can be only one build");
  for (const auto& options : recipe.document.items) {
    if (recipe.rounds == 1 || !options.is_list() || options.items.size() == recipe.rounds) continue;
    if (const GeneralKey* key = general_key(options.key); key != nullptr && key->shape == Shape::rounds)
      problems.emplace_back(options.where,
                            "each item of such a list is one build, so these lists must be equally long");
  }
}

Strings unknown_toolchain_options(const Recipe& recipe) {
  Strings unknown;
  for (const auto& option : recipe.document["toolchainopts"].items) {
    if (!named<ToolchainOption>(option.key))
      unknown.push_back(fmt::format("the toolchain option '{}'", printable(option.key)));
  }
  return unknown;
}

}  // namespace kiln::recipes
