#include "build/easyblock.hpp"
#include "build/toolchain_variables.hpp"

namespace kiln {
namespace {

using Definitions = std::vector<std::pair<std::string, std::string>>;

// So that CMake takes the dependencies, and not what the system has under the same names.
void define_dependencies(const Workspace& w, Definitions& all) {
  const Environment& loaded = w.environment;
  const auto path_of = [&](const std::string& program) {
    return shell_quote(find_program(program, value_of(loaded, "PATH")));
  };
  if (const fs::path root = root_of(loaded, "Python"); !root.empty() && is_program(root / "bin/python")) {
    const std::string major = value_of(loaded, "EBVERSIONPYTHON").substr(0, 1);
    for (const std::string& name : Strings{"PYTHON", "Python", "Python" + major})
      all.emplace_back(name + "_EXECUTABLE", shell_quote(root / "bin/python"));
  }
  if (!root_of(loaded, "CUDA").empty() && loaded.contains("CXX")) {
    append(all, {{"CMAKE_CUDA_HOST_COMPILER", path_of(loaded.at("CXX"))},
                 {"CMAKE_CUDA_COMPILER", path_of("nvcc")}});
    if (w.templates.contains("cuda_cc_cmake"))
      all.emplace_back("CMAKE_CUDA_ARCHITECTURES", shell_quote(w.templates.at("cuda_cc_cmake")));
  }
  if (const fs::path root = root_of(loaded, "Boost"); !root.empty() && !w.recipe.flag("allow_system_boost"))
    append(all, {{"BOOST_ROOT", shell_quote(root)}, {"Boost_NO_SYSTEM_PATHS", "ON"}});
  for (const auto& [variable, language] : StringMap{{"CC", "C"}, {"CXX", "CXX"}, {"F90", "Fortran"}}) {
    if (w.recipe.flag("abs_path_compilers") && loaded.contains(variable))
      all.emplace_back("CMAKE_" + language + "_COMPILER", path_of(loaded.at(variable)));
  }
}

Definitions cmake_definitions(const Workspace& w) {
  const std::string subdir = w.option("install_target_subdir");
  const std::string prefix = "%(installdir)s" + (subdir.empty() ? "" : "/" + subdir);
  Definitions all{{"CMAKE_INSTALL_PREFIX", prefix},
                  {"CMAKE_INSTALL_LIBDIR:PATH", w.option("install_libdir", "lib")},
                  {"CMAKE_BUILD_TYPE", w.option("build_type", w.recipe.opts_for("noopt")   ? "Debug"
                                                              : w.recipe.opts_for("debug") ? "RelWithDebInfo"
                                                                                           : "Release")},
                  {"CMAKE_FIND_USE_PACKAGE_REGISTRY", "OFF"}};
  if (const auto shared = w.recipe.keys["build_shared_libs"].as_bool())
    all.emplace_back("BUILD_SHARED_LIBS", *shared ? "ON" : "OFF");
  if (w.recipe.opts_for("pic")) all.emplace_back("CMAKE_POSITION_INDEPENDENT_CODE", "ON");
  if (!w.recipe.follows_easybuild) return all;
  // Below /opt and /usr, GNUInstallDirs would put these outside the install.
  if (w.install_dir.native().starts_with("/opt") || w.install_dir.native().starts_with("/usr")) {
    append(all, {{"CMAKE_INSTALL_LOCALSTATEDIR", "%(installdir)s/var"},
                 {"CMAKE_INSTALL_RUNSTATEDIR", "%(installdir)s/var/run"},
                 {"CMAKE_INSTALL_SYSCONFDIR", "%(installdir)s/etc"}});
  }
  define_dependencies(w, all);
  return all;
}

Result<> run_cmake(Workspace& w) {
  KILN_TRY(make_dirs(object_dir(w)));
  // An earlier attempt's cache would hide a changed default, and keep an option that the recipe has dropped.
  if (w.runner.result().resumed) KILN_TRY(remove_tree(object_dir(w) / "CMakeCache.txt"));
  Strings words{w.option("configure_cmd", "cmake")};
  // In an .eb file, another command gets none of CMake's arguments.
  if (w.recipe.follows_easybuild && words[0] != "cmake")
    return w.shell(w.with_options("config", words[0]), object_dir(w));
  const std::string generator = w.option("generator", w.recipe.easyblock == "CMakeNinja" ? "Ninja" : "");
  if (!generator.empty()) words.push_back("-G " + shell_quote(generator));
  for (const auto& [name, value] : cmake_definitions(w)) words.push_back(fmt::format("-D{}={}", name, value));
  const std::string source =
      shell_quote(absolute_path(w.start_dir / KILN_TRY(w.expand(w.recipe.text("srcdir")))));
  if (!w.recipe.follows_easybuild)
    return w.shell(w.with_options("config", join(words, " ") + " " + source), object_dir(w));
  return w.shell(R"(export CMAKE_INCLUDE_PATH="$CPATH" CMAKE_LIBRARY_PATH="$LD_LIBRARY_PATH")"
                 "\n" +
                     w.with_options("config", join(words, " ")) + " " + source,
                 object_dir(w));
}

Easyblock with_cmake(Easyblock block, const Recipe& recipe, const std::string& program) {
  block.configure = run_cmake;
  block.installs_from = object_dir;
  if (recipe.text("configure_cmd").empty()) block.tools.emplace_back("cmake");
  const bool with_ctest = recipe.keys["runtest"].as_bool() == true && recipe.text("test_cmd").empty() &&
                          (recipe.follows_easybuild || program == "ninja");
  if (const std::string command = with_ctest ? "ctest --no-tests=error" : test_command(recipe, program);
      !command.empty()) {
    block.test = [command](Workspace& w) {
      return w.shell("export CTEST_OUTPUT_ON_FAILURE=1\n" + w.with_options("test", command), object_dir(w));
    };
  }
  return block;
}

}  // namespace

Easyblock cmake_make(const Recipe& recipe) {
  return with_cmake(make_steps(recipe, object_dir), recipe, "make");
}

Easyblock cmake_ninja(const Recipe& recipe) { return with_cmake(ninja_steps(recipe), recipe, "ninja"); }

}  // namespace kiln
