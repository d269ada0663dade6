#include "build/easyblock.hpp"
#include "build/post_install.hpp"

namespace kiln {
namespace {

// Debian's Python puts a --prefix install under local/ unless it is told otherwise.
std::string python_settings(const Workspace& w) {
  std::string settings = "export DEB_PYTHON_INSTALL_LAYOUT=deb_system MAX_JOBS=%(parallel)s";
  if (w.recipe.flag("check_ldshared", w.recipe.follows_easybuild) && w.environment.contains("CC"))
    settings += R"( LDSHARED="$CC -shared")";
  if (w.recipe.follows_easybuild) settings += R"( Python3_ROOT_DIR="$EBROOTPYTHON")";
  return settings + "\n";
}

std::string what_to_install(const Workspace& w) {
  std::string what = ".";
  for (std::size_t i = 0; i < std::min<std::size_t>(w.recipe.sources.size(), 1); ++i) {
    if (w.files[i].extension() == ".whl" || !w.recipe.flag("unpack_sources", true))
      what = shell_quote(w.files[i]);
  }
  for (const auto& wheel :
       w.start_dir == w.build_dir && what == "." ? glob_paths(w.build_dir, "*.whl") : std::vector<fs::path>{})
    what = shell_quote(wheel);
  const std::string extras = w.option("use_pip_extras");
  return w.option("install_src", what) + (extras.empty() ? "" : shell_quote("[" + extras + "]"));
}

// `prefix` is shell text.
std::string install_script(const Workspace& w, const std::string& prefix) {
  const std::string command =
      w.recipe.flag("use_pip", true)
          ? fmt::format(
                "%(python)s -m pip install --verbose --prefix {} --no-deps {}--no-build-isolation --no-index "
                "--no-cache-dir --disable-pip-version-check {}",
                prefix, w.recipe.flag("pip_ignore_installed", true) ? "--ignore-installed " : "",
                what_to_install(w))
          : fmt::format("%(python)s setup.py {} --prefix={}", w.option("install_target", "install"), prefix);
  return python_settings(w) +
         fmt::format(
             "export PATH={0}/bin:$PATH "
             "PYTHONPATH={0}/lib/python%(pyshortver)s/site-packages${{PYTHONPATH:+:$PYTHONPATH}}\n"
             "(\n{1}\n) || exit\n"
             "if [ -d {0}/lib/python3/dist-packages ]; then (\n"
             "  cd {0} && mkdir -p lib/python%(pyshortver)s/site-packages &&\n"
             "  cp -a lib/python3/dist-packages/. lib/python%(pyshortver)s/site-packages && rm -r "
             "lib/python3\n"
             ") fi",
             prefix, w.with_options("install", command));
}

Result<> install_package(Workspace& w) {
  KILN_TRY(w.shell(install_script(w, "%(installdir)s")));
  if (!w.recipe.follows_easybuild || !w.recipe.keys["fix_python_shebang_for"].is_null()) return {};
  // Only where `python` is sure to be the one that built it.
  return fs::path(w.templates["python"]).filename() == "python" ? fix_shebangs(w, {"bin/*"}, "python")
                                                                : Result<>();
}

Result<> build_package(Workspace& w) {
  const std::string command = w.recipe.flag("use_pip", true)
                                  ? w.option("buildcmd")
                                  : "%(python)s setup.py " + w.option("buildcmd", "build");
  return w.shell(python_settings(w) + w.with_options("build", command));
}

Result<> test_package(Workspace& w) {
  const std::string command = w.with_options("test", w.option("runtest"));
  if (!w.recipe.flag("testinstall")) return w.shell(command);
  const ScratchDir trial = KILN_TRY(ScratchDir::create(w.build_dir, ".trial-"));
  const std::string prefix = shell_quote(trial.path());
  return w.shell(fmt::format("{} || exit\nexport EB_PYTHONPACKAGE_TEST_INSTALLDIR={}\n{}",
                             install_script(w, prefix), prefix, command));
}

Result<> check_python_version(Workspace& w) {
  const auto bound = [&](const std::string& which, const char* major, const char* minor) {
    return std::pair{parse_integer(w.option(which + "_py_majver", major)),
                     parse_integer(w.option(which + "_py_minver", minor))};
  };
  const std::pair found{parse_integer(w.templates["pymajver"]), parse_integer(w.templates["pyminver"])};
  if (found >= bound("req", "0", "0") && found <= bound("max", "999", "999")) return {};
  return w.runner.failed(
      "missing-dependency",
      fmt::format("Python {} is outside the recipe's req_py_* and max_py_*", w.templates["pyver"]),
      "name another with --python");
}

}  // namespace

Easyblock python_bundle(const Recipe& recipe) {
  Easyblock block{.needs_python = true, .installs_files = false};
  if (recipe.keys["req_py_majver"].is_text() || recipe.keys["max_py_majver"].is_text())
    block.configure = check_python_version;
  // The system's Python has faults of its own, which are no reason to fail this install.
  const bool own_python = std::any_of(recipe.dependencies.begin(), recipe.dependencies.end(),
                                      [](const Dependency& one) { return one.name == "Python"; });
  if (recipe.flag("sanity_pip_check", recipe.follows_easybuild && own_python))
    block.sanity_commands = {"%(python)s -m pip check"};
  return block;
}

Easyblock python_package(const Recipe& recipe) {
  Easyblock block = python_bundle(recipe);
  block.installs_files = !recipe.follows_easybuild;
  block.install = install_package;
  block.unpacks = recipe.flag("unpack_sources", true);
  block.python_packages = {{.packages = {"python3-pip"}, .files = {"python:pip/__init__.py"}}};
  if (!recipe.flag("use_pip", true) || !recipe.text("buildcmd").empty()) block.build = build_package;
  if (const Value& command = recipe.keys["runtest"]; !command.text.empty() && !command.as_bool())
    block.test = test_package;
  const Value& stated = recipe.keys["options"]["modulename"];
  if (stated.as_bool().value_or(true)) {
    block.imported_name = stated.is_text() ? stated.text : replace_all(lower(recipe.name), "-", "_");
  }
  return block;
}

}  // namespace kiln
