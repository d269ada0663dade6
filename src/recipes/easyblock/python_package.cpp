#include "base/pattern.hpp"
#include "recipes/easyblock/python.hpp"
#include "recipes/recipe/before_command.hpp"

namespace kiln::recipes {
namespace {

constexpr FlagSetting kUsePip{"use_pip", Stage::sources, "False runs `setup.py`"};
constexpr TextSetting kPipExtras{"use_pip_extras", Stage::install, "Extras to install"};
constexpr FlagSetting kIgnoreInstalled{"pip_ignore_installed", Stage::install,
                                       "False leaves out `--ignore-installed`"};
constexpr TextSetting kInstallSource{"install_src", Stage::install,
                                     "What pip installs, in place of the start folder"};
constexpr TextSetting kInstallTarget{"install_target", Stage::install,
                                     "The command of `setup.py`; `install` by default"};
constexpr TextSetting kPythonBuildCmd{
    "buildcmd", Stage::build, "A command to run before pip, or the command of `setup.py` that builds"};
constexpr FlagSetting kUnpackSources{"unpack_sources", Stage::sources, "False hands pip the archive"};
constexpr FlagSetting kTestInstall{"testinstall", Stage::test, "Runs `runtest` on a trial install"};
constexpr FlagSetting kPipCheck{
    "sanity_pip_check", Stage::checks,
    "True checks the requirements of all Python packages in sight, and false of none"};
constexpr FlagSetting kCheckLdShared{"check_ldshared", Stage::sources,
                                     "Links with `$CC -shared`; true by default in `.eb` files", "true"};
constexpr TextsSetting kUnversioned{"unversioned_packages", Stage::checks,
                                    "Those that may be installed as version 0.0.0"};
constexpr NumberSetting kOldestMajor{"req_py_majver", Stage::checks,
                                     "The oldest Python that will do: its major version"};
constexpr NumberSetting kOldestMinor{"req_py_minver", Stage::checks, "Its minor version"};
constexpr NumberSetting kNewestMajor{"max_py_majver", Stage::checks,
                                     "The newest Python that will do: its major version"};
constexpr NumberSetting kNewestMinor{"max_py_minver", Stage::checks, "Its minor version"};
// `pip check` of all packages is the default, and takes the place of the check of folders.
constexpr FlagSetting kChecksByPip = easybuild_habit("checks_by_pip");
// Its scripts start with "#!/usr/bin/env python".
constexpr FlagSetting kScriptsByEnv = easybuild_habit("scripts_by_env");

// As packaging tools spell it in the names of folders.
std::string distribution_name(const std::string& name) { return Pattern("[-_.]+").replace(lower(name), "_"); }

std::string python_settings(const Context& c) {
  // Debian's Python puts a --prefix install under local/ unless it is told otherwise.
  std::string settings = "export DEB_PYTHON_INSTALL_LAYOUT=deb_system MAX_JOBS=%(parallel)s";
  if (c.recipe.is_on(kCheckLdShared) && c.environment.contains("CC"))
    settings += R"( LDSHARED="$CC -shared")";
  if (!root_of(c.environment, "Python").empty()) settings += R"( Python3_ROOT_DIR="$EBROOTPYTHON")";
  // An archive of a git repository lacks the tags from which setuptools-scm takes the version.
  static const Pattern plain(R"(\w+ \d+(\.\d+)+)");
  if (const std::string name = upper(distribution_name(c.recipe.name));
      plain.matches(name + " " + c.recipe.version))
    settings += fmt::format("\n[ -e PKG-INFO ] || export SETUPTOOLS_SCM_PRETEND_VERSION_FOR_{}={}", name,
                            c.recipe.version);
  return settings + "\n";
}

bool is_wheel(const Recipe& recipe) {
  return !recipe.sources.empty() && recipe.sources[0].filename.ends_with(".whl");
}

std::string what_to_install(const Context& c) {
  const Recipe& recipe = c.recipe;
  std::string what = ".";
  if (!c.sources.empty() && (is_wheel(recipe) || recipe.get(kUnpackSources) == false)) {
    what = shell_quote(c.sources[0]);
  } else if (c.start_dir == c.build_dir) {
    what = R"sh("$(ls -d "$PWD"/*.whl 2>/dev/null | tail -n 1 | grep . || echo .)")sh";  // an archive may
                                                                                         // hold one
  }
  const std::string extras = recipe.get(kPipExtras);
  return recipe.get(kInstallSource, what) + (extras.empty() ? "" : shell_quote("[" + extras + "]"));
}

// `prefix` is shell text.
std::string install_script(const Context& c, const std::string& prefix) {
  const Recipe& recipe = c.recipe;
  const std::string command =
      recipe.get(kUsePip) != false
          ? fmt::format(
                "%(python)s -m pip install --verbose --prefix {} --no-deps {}--no-build-isolation --no-index "
                "--no-cache-dir --disable-pip-version-check {}",
                prefix, recipe.get(kIgnoreInstalled) != false ? "--ignore-installed " : "",
                what_to_install(c))
          : fmt::format("%(python)s setup.py {} --prefix={}", recipe.get(kInstallTarget, "install"), prefix);
  // setup.py lists an egg in a .pth file only where Python looks for those.
  const std::string for_eggs =
      recipe.get(kUsePip) != false
          ? ""
          : fmt::format("export PYTHONPATH={}/lib/python3/dist-packages${{PYTHONPATH:+:$PYTHONPATH}}\n",
                        prefix);
  return python_settings(c) + for_eggs +
         fmt::format(
             "export PATH={0}/bin:$PATH "
             "PYTHONPATH={0}/lib/python%(pyshortver)s/site-packages${{PYTHONPATH:+:$PYTHONPATH}}\n"
             "(\n{1}\n){2}\n"
             "if [ -d {0}/lib/python3/dist-packages ]; then (\n"
             "  cd {0} && mkdir -p lib/python%(pyshortver)s/site-packages &&\n"
             "  cp -a lib/python3/dist-packages/. lib/python%(pyshortver)s/site-packages && rm -r "
             "lib/python3\n"
             ") fi",
             // Before ||, `set -e` is off.
             prefix, c.around(recipe.install, command), has_strict_scripts(recipe) ? "" : " || exit");
}

Result<Actions> install_package(const Context& c) {
  Actions actions = KILN_TRY(c.run(install_script(c, "%(installdir)s")));
  // Only where `python` is sure to be the one that built it.
  if (c.recipe.is_on(kScriptsByEnv) && !c.recipe.post_install.shebangs.contains("python") &&
      fs::path(value_of(c.templates, "python")).filename() == "python")
    actions.emplace_back(action::FixShebangs{{"bin/*"}, "python"});
  return actions;
}

Result<Actions> build_package(const Context& c) {
  const std::string command = c.recipe.get(kUsePip) != false
                                  ? c.recipe.get(kPythonBuildCmd)
                                  : "%(python)s setup.py " + c.recipe.get(kPythonBuildCmd, "build");
  return c.run(python_settings(c) + c.around(c.recipe.build, command));
}

Result<Actions> test_package(const Context& c) {
  const std::string command = c.around(c.recipe.test, trim(c.recipe.runtest));
  if (!c.recipe.is_on(kTestInstall)) return c.run(command);
  const fs::path trial = c.build_dir / ".kiln-trial";
  const action::Run run =
      KILN_TRY(c.command(fmt::format("{} || exit\nexport EB_PYTHONPACKAGE_TEST_INSTALLDIR={}\n{}",
                                     install_script(c, shell_quote(trial)), shell_quote(trial), command)));
  return Actions{action::Remove{trial}, action::MakeFolder{trial}, run, action::Remove{trial}};
}

Result<Actions> check_python_version(const Context& c) {
  const auto bound = [&](const NumberSetting& major, const NumberSetting& minor, std::int64_t otherwise) {
    return std::pair{c.recipe.get(major).value_or(otherwise), c.recipe.get(minor).value_or(otherwise)};
  };
  const auto major = parse_integer(value_of(c.templates, "pymajver"));
  if (!major) return Actions{};
  const std::pair found{*major, parse_integer(value_of(c.templates, "pyminver")).value_or(0)};
  if (found >= bound(kOldestMajor, kOldestMinor, 0) && found <= bound(kNewestMajor, kNewestMinor, 999))
    return Actions{};
  return Actions{action::Stop{
      {Cause::missing_dependency,
       fmt::format("Python {} is outside the recipe's req_py_* and max_py_*", value_of(c.templates, "pyver")),
       "name another with --python"}}};
}

std::string python_name(const Recipe& recipe) {
  return name_to_import(recipe, replace_all(lower(recipe.name), "-", "_"));
}

Easyblock with_pip(const Recipe& recipe) {
  Easyblock block = with_python(recipe);
  block.installs_files = !recipe.is_on(kChecksByPip);
  block.install = install_package;
  block.unpacks = recipe.get(kUnpackSources) != false;
  block.installs_archive = !recipe.sources.empty() && (is_wheel(recipe) || !block.unpacks) &&
                           recipe.get(kUsePip) != false && recipe.get(kInstallSource).empty() &&
                           !recipe.scripts.instead.contains("install");
  block.prebuilt = is_wheel(recipe);
  block.needs_wheel = recipe.get(kUsePip) != false && !is_wheel(recipe);
  block.python_packages = {{.packages = {"python3-pip"}, .files = {"python:pip/__init__.py"}}};
  if (recipe.get(kUsePip) == false || !recipe.get(kPythonBuildCmd).empty()) block.build = build_package;
  if (!recipe.runtest.empty() && !parse_bool(recipe.runtest)) block.test = test_package;
  block.tests_an_install = block.test && recipe.is_on(kTestInstall);
  block.imported_name = python_name(recipe);
  return block;
}

}  // namespace

std::string name_to_import(const Recipe& recipe, const std::string& usual) {
  const Value& stated = recipe.value_of(kPythonOptions)["modulename"];
  if (stated.as_bool() == false) return "";
  return stated.is_text() && !stated.as_bool() ? stated.text : usual;
}

Easyblock with_python(const Recipe& recipe) {
  Easyblock block{.needs_python = true, .installs_files = false};
  if (recipe.get(kOldestMajor) || recipe.get(kNewestMajor)) block.configure = check_python_version;
  const std::optional<bool> stated = recipe.get(kPipCheck);
  // The system's Python has faults of its own, which are no reason to fail this install.
  const bool checks_all = stated.value_or(recipe.is_on(kChecksByPip) && recipe.depends_on("Python"));
  block.pip_check = checks_all ? PipCheck::all_packages : stated ? PipCheck::none : PipCheck::own_packages;
  block.unversioned_packages = recipe.get(kUnversioned);
  return block;
}

Easyblock with_python_checks(Easyblock block, const Recipe& recipe) {
  block.needs_python = true;
  block.installs_files = false;
  block.pip_check = with_python(recipe).pip_check;
  block.imported_name = python_name(recipe);
  return block;
}

std::vector<const Parameter*> python_check_parameters() {
  return {&kPythonOptions, &kPipCheck, &kChecksByPip};
}

EasyblockKind python_package() {
  return {.name = "PythonPackage",
          .make = with_pip,
          .parameters = {&kPythonOptions, &kUsePip, &kPipExtras, &kIgnoreInstalled, &kInstallSource,
                         &kInstallTarget, &kPythonBuildCmd, &kUnpackSources, &kTestInstall, &kPipCheck,
                         &kCheckLdShared, &kUnversioned, &kOldestMajor, &kOldestMinor, &kNewestMajor,
                         &kNewestMinor, &kChecksByPip, &kScriptsByEnv},
          .builds_extensions = true,
          .usual_source_urls = "PYPI_SOURCE"};
}

}  // namespace kiln::recipes
