#include "build/easyblock.hpp"

namespace kiln {
namespace {

// EasyBuild's name for it, which recipes refer to.
fs::path cmake_binary_dir(const Workspace& w) {
  return w.recipe.flag("separate_build_dir", true) ? w.build_dir / "easybuild_obj" : w.start_dir;
}

Result<> run_cmake(Workspace& w) {
  KILN_TRY(make_dirs(cmake_binary_dir(w)));
  Strings words{w.option("configure_cmd", "cmake"), "-DCMAKE_INSTALL_PREFIX=%(installdir)s",
                "-DCMAKE_INSTALL_LIBDIR:PATH=lib", "-DCMAKE_BUILD_TYPE=" + w.option("build_type", "Release"),
                "-DCMAKE_FIND_USE_PACKAGE_REGISTRY=OFF"};
  if (const auto shared = w.recipe.keys["build_shared_libs"].as_bool()) {
    words.push_back(fmt::format("-DBUILD_SHARED_LIBS={}", *shared ? "ON" : "OFF"));
  }
  const fs::path source = w.start_dir / KILN_TRY(w.expand(w.recipe.text("srcdir")));
  words.push_back(shell_quote(absolute_path(source)));
  return w.shell(w.with_options("config", join(words, " ")), cmake_binary_dir(w));
}

}  // namespace

Easyblock cmake_make(const Recipe& recipe) {
  Easyblock block = make_steps(recipe, cmake_binary_dir);
  block.configure = run_cmake;
  if (recipe.text("configure_cmd").empty()) block.tools.emplace_back("cmake");
  return block;
}

}  // namespace kiln
