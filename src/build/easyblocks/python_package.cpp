#include "build/easyblock.hpp"

namespace kiln {
namespace {

Result<> pip_install(Workspace& w) {
  std::string what = ".";
  for (const auto& wheel :
       w.start_dir == w.build_dir ? glob_paths(w.build_dir, "*.whl") : std::vector<fs::path>{}) {
    what = shell_quote(wheel);
  }
  // Debian's Python puts a --prefix install under local/ unless it is told otherwise.
  return w.shell(
      "export DEB_PYTHON_INSTALL_LAYOUT=deb_system MAX_JOBS=%(parallel)s\n" +
      w.with_options(
          "install",
          "%(python)s -m pip install --verbose --prefix %(installdir)s --no-deps --ignore-installed "
          "--no-build-isolation --no-index --no-cache-dir --disable-pip-version-check " +
              what) +
      " || exit\n"
      "cd %(installdir)s\n"
      "if [ -d lib/python3/dist-packages ]; then\n"
      "  mkdir -p lib/python%(pyshortver)s/site-packages\n"
      "  cp -a lib/python3/dist-packages/. lib/python%(pyshortver)s/site-packages && rm -r lib/python3\n"
      "fi");
}

}  // namespace

Easyblock python_package(const Recipe& recipe) {
  Easyblock block{.install = pip_install, .needs_python = true};
  block.python_packages = {{.packages = {"python3-pip"}, .files = {"python:pip/__init__.py"}}};
  if (const Value& command = recipe.keys["runtest"]; command.is_text() && !command.as_bool()) {
    block.test = [](Workspace& w) { return w.shell(w.with_options("test", w.option("runtest"))); };
  }
  const Value& stated = recipe.keys["options"]["modulename"];
  if (stated.as_bool().value_or(true)) {
    const std::string module = stated.is_text() ? stated.text : replace_all(lower(recipe.name), "-", "_");
    block.sanity_commands = {"%(python)s -c " + shell_quote("import " + module)};
  }
  return block;
}

}  // namespace kiln
