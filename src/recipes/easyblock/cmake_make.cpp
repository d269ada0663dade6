#include "recipes/easyblock/make.hpp"

namespace kiln::recipes {
namespace {

constexpr TextSetting kSrcDir{"srcdir", Stage::sources, "The folder with `CMakeLists.txt`"};
constexpr FlagSetting kSharedLibs{"build_shared_libs", Stage::configure, "Sets `BUILD_SHARED_LIBS`"};
constexpr TextSetting kGenerator{"generator", Stage::sources, "For `cmake -G`"};
constexpr TextSetting kInstallLibDir{"install_libdir", Stage::configure,
                                     "`CMAKE_INSTALL_LIBDIR`; `lib` by default"};
constexpr TextSetting kInstallSubdir{"install_target_subdir", Stage::configure,
                                     "Installs into this folder of the tree"};
constexpr FlagSetting kCompilersByPath{"abs_path_compilers", Stage::configure,
                                       "Names the compilers to CMake by their paths"};
constexpr FlagSetting kSystemBoost{"allow_system_boost", Stage::configure,
                                   "Lets CMake look beyond a Boost dependency"};
// CMake is told of the dependencies, so that it takes them and not what the system has under the same names.
constexpr FlagSetting kNamesDependencies = easybuild_habit("names_dependencies");
// The recipe's options go before the source folder, and another configure_cmd gets none of CMake's arguments.
constexpr FlagSetting kOptionsFirst = easybuild_habit("options_first");

using Definitions = std::vector<std::pair<std::string, std::string>>;

void define_dependencies(const Context& c, Definitions& all) {
  const Environment& loaded = c.environment;
  const auto path_of = [](const std::string& program) {
    return fmt::format(R"sh("$(command -v {})")sh", shell_quote(program));
  };
  if (const fs::path root = root_of(loaded, "Python"); !root.empty()) {
    const std::string major = value_of(loaded, "EBVERSIONPYTHON").substr(0, 1);
    for (const std::string& name : Strings{"PYTHON", "Python", "Python" + major})
      all.emplace_back(name + "_EXECUTABLE",
                       R"sh("$(PATH="$EBROOTPYTHON/bin:$PATH" command -v python python3 | head -n 1)")sh");
  }
  if (!root_of(loaded, "CUDA").empty() && loaded.contains("CXX")) {
    append(all, {{"CMAKE_CUDA_HOST_COMPILER", path_of(loaded.at("CXX"))},
                 {"CMAKE_CUDA_COMPILER", path_of("nvcc")}});
    if (c.templates.contains("cuda_cc_cmake"))
      all.emplace_back("CMAKE_CUDA_ARCHITECTURES", shell_quote(c.templates.at("cuda_cc_cmake")));
  }
  if (const fs::path root = root_of(loaded, "Boost"); !root.empty() && !c.recipe.is_on(kSystemBoost))
    append(all, {{"BOOST_ROOT", shell_quote(root)}, {"Boost_NO_SYSTEM_PATHS", "ON"}});
  for (const auto& [variable, language] : StringMap{{"CC", "C"}, {"CXX", "CXX"}, {"F90", "Fortran"}}) {
    if (c.recipe.is_on(kCompilersByPath) && loaded.contains(variable))
      all.emplace_back("CMAKE_" + language + "_COMPILER", path_of(loaded.at(variable)));
  }
}

Definitions cmake_definitions(const Context& c) {
  const Recipe& recipe = c.recipe;
  const ToolchainOptions& options = recipe.toolchain_options;
  const std::string subdir = recipe.get(kInstallSubdir);
  const char* type = options.on(ToolchainOption::noopt)   ? "Debug"
                     : options.on(ToolchainOption::debug) ? "RelWithDebInfo"
                                                          : "Release";
  Definitions all{{"CMAKE_INSTALL_PREFIX", "%(installdir)s" + (subdir.empty() ? "" : "/" + subdir)},
                  {"CMAKE_INSTALL_LIBDIR:PATH", recipe.get(kInstallLibDir, "lib")},
                  {"CMAKE_BUILD_TYPE", recipe.get(kBuildType, type)},
                  {"CMAKE_FIND_USE_PACKAGE_REGISTRY", "OFF"}};
  if (const auto shared = recipe.get(kSharedLibs))
    all.emplace_back("BUILD_SHARED_LIBS", *shared ? "ON" : "OFF");
  if (options.on(ToolchainOption::pic)) all.emplace_back("CMAKE_POSITION_INDEPENDENT_CODE", "ON");
  // Below /opt and /usr, GNUInstallDirs would put these outside the install.
  if (c.install_dir.native().starts_with("/opt") || c.install_dir.native().starts_with("/usr")) {
    append(all, {{"CMAKE_INSTALL_LOCALSTATEDIR", "%(installdir)s/var"},
                 {"CMAKE_INSTALL_RUNSTATEDIR", "%(installdir)s/var/run"},
                 {"CMAKE_INSTALL_SYSCONFDIR", "%(installdir)s/etc"}});
  }
  if (recipe.is_on(kNamesDependencies)) define_dependencies(c, all);
  return all;
}

std::string cmake_script(const Context& c, const std::string& usual_generator) {
  const Recipe& recipe = c.recipe;
  Strings words{recipe.get(kConfigureCmd, "cmake")};
  if (recipe.is_on(kOptionsFirst) && words[0] != "cmake") return c.around(recipe.configure, words[0]);
  if (const std::string generator = recipe.get(kGenerator, usual_generator); !generator.empty())
    words.push_back("-G " + shell_quote(generator));
  for (const auto& [name, value] : cmake_definitions(c)) words.push_back(fmt::format("-D{}={}", name, value));
  const std::string source =
      shell_quote(absolute_path(c.start_dir / c.expand(recipe.get(kSrcDir)).value_or(recipe.get(kSrcDir))));
  const char* paths = recipe.is_on(kNamesDependencies)
                          ? "export CMAKE_INCLUDE_PATH=\"$CPATH\" CMAKE_LIBRARY_PATH=\"$LD_LIBRARY_PATH\"\n"
                          : "";
  return paths + (recipe.is_on(kOptionsFirst) ? c.around(recipe.configure, join(words, " ")) + " " + source
                                              : c.around(recipe.configure, join(words, " ") + " " + source));
}

Easyblock with_cmake(Easyblock block, const Recipe& recipe, const std::string& program) {
  configure_apart(block, recipe, "CMakeCache.txt",
                  [program](const Context& c) { return cmake_script(c, program == "ninja" ? "Ninja" : ""); });
  if (recipe.get(kConfigureCmd).empty()) block.tools.emplace_back("cmake");
  // Without them, CMake would compile for nvcc's default GPU.
  block.compiles_for_gpus = recipe.is_on(kNamesDependencies) && recipe.depends_on("CUDA") &&
                            recipe.get(kConfigureCmd, "cmake") == "cmake";
  const bool with_ctest = parse_bool(recipe.runtest) == true && recipe.get(kTestCmd).empty() &&
                          (recipe.is_on(kBareTest) || program == "ninja");
  if (const std::string command = with_ctest ? "ctest --no-tests=error" : test_command(recipe, program);
      !command.empty()) {
    block.test = [command](const Context& c) {
      return c.run("export CTEST_OUTPUT_ON_FAILURE=1\n" + c.around(c.recipe.test, command), object_dir(c));
    };
  }
  return block;
}

std::vector<const Parameter*> cmake_parameters() {
  return {&kConfigureCmd, &kWithoutInstallDir, &kBuildType,     &kBuildCmd,         &kBuildTargets,
          &kTestCmd,      &kInstallCmd,        &kSrcDir,        &kSeparateBuildDir, &kSharedLibs,
          &kGenerator,    &kInstallLibDir,     &kInstallSubdir, &kCompilersByPath,  &kSystemBoost,
          &kBareTest,     &kNamesDependencies, &kOptionsFirst};
}

}  // namespace

EasyblockKind cmake_make() {
  return {"CMakeMake",
          [](const Recipe& recipe) { return with_cmake(make_steps(recipe, object_dir), recipe, "make"); },
          cmake_parameters()};
}

EasyblockKind cmake_ninja() {
  return {"CMakeNinja", [](const Recipe& recipe) { return with_cmake(ninja_steps(recipe), recipe, "ninja"); },
          cmake_parameters()};
}

}  // namespace kiln::recipes
