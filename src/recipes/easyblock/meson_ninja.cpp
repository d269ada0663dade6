#include "recipes/easyblock/make.hpp"

namespace kiln::recipes {
namespace {

constexpr TextSetting kMesonSourceDir{"build_dir", Stage::sources, "The folder with `meson.build`"};
constexpr FlagSetting kNoDebug{"ndebug", Stage::configure, "Sets `b_ndebug`; true by default"};

std::string meson_script(const Context& c) {
  using enum ToolchainOption;
  const Recipe& recipe = c.recipe;
  const ToolchainOptions& options = recipe.toolchain_options;
  const std::string stated = c.chosen(recipe.configure.after);
  Strings words{recipe.get(kConfigureCmd, "meson"), "--prefix %(installdir)s"};
  if (words[0] == "meson") words[0] += " setup";
  if (!recipe.get(kBuildType).empty()) {
    words.push_back("--buildtype=" + recipe.get(kBuildType));
  } else if (!contains(stated, "buildtype") && !contains(stated, "optimization")) {
    const int level = options.on(noopt) ? 0 : options.on(lowopt) ? 1 : options.on(opt) ? 3 : 2;
    words.push_back(fmt::format("--optimization={}{}", level, options.on(debug) ? " --debug" : ""));
  }
  if (!contains(stated, "-Dlibdir") && !contains(stated, "--libdir")) words.emplace_back("-Dlibdir=lib");
  words.push_back(fmt::format("-Db_ndebug={}", recipe.get(kNoDebug).value_or(true)));
  // Unless it is told the compilers, Meson runs them through any ccache or sccache of the host.
  const std::string compilers = c.environment.contains("CC") ? "" : "export CC=cc CXX=${CXX:-c++}\n";
  return compilers + c.around(recipe.configure, join(words, " ")) + " " +
         recipe.get(kMesonSourceDir, "%(start_dir)s");
}

Easyblock with_meson(const Recipe& recipe) {
  Easyblock block = ninja_steps(recipe);
  configure_apart(block, recipe, "meson-private", meson_script);
  if (recipe.get(kConfigureCmd).empty()) block.tools.emplace_back("meson");
  if (const auto wanted = parse_bool(recipe.runtest); !recipe.runtest.empty() && wanted != false) {
    block.test = [script = wanted ? "meson test" : recipe.runtest](const Context& c) {
      return c.run(c.around(c.recipe.test, script), object_dir(c));
    };
  }
  return block;
}

}  // namespace

EasyblockKind meson_ninja() {
  return {"MesonNinja",
          with_meson,
          {&kConfigureCmd, &kBuildType, &kBuildCmd, &kInstallCmd, &kSeparateBuildDir, &kMesonSourceDir,
           &kNoDebug}};
}

}  // namespace kiln::recipes
