#include "build/easyblock.hpp"

namespace kiln {
namespace {

Result<> run_meson(Workspace& w) {
  const std::string stated = w.option("configopts");
  Strings words{w.option("configure_cmd", "meson"), "--prefix %(installdir)s"};
  if (words[0] == "meson") words[0] += " setup";
  if (!w.option("build_type").empty()) {
    words.push_back("--buildtype=" + w.option("build_type"));
  } else if (!contains(stated, "buildtype") && !contains(stated, "optimization")) {
    words.push_back(fmt::format("--optimization={}{}",
                                w.recipe.opts_for("noopt")    ? 0
                                : w.recipe.opts_for("lowopt") ? 1
                                : w.recipe.opts_for("opt")    ? 3
                                                              : 2,
                                w.recipe.opts_for("debug") ? " --debug" : ""));
  }
  if (!contains(stated, "-Dlibdir") && !contains(stated, "--libdir")) words.emplace_back("-Dlibdir=lib");
  words.push_back(fmt::format("-Db_ndebug={}", w.recipe.flag("ndebug", true)));
  KILN_TRY(make_dirs(object_dir(w)));
  return w.shell(w.with_options("config", join(words, " ")) + " " + w.option("build_dir", "%(start_dir)s"),
                 object_dir(w));
}

}  // namespace

// Recipes refer to this folder by EasyBuild's name for it.
fs::path object_dir(const Workspace& w) {
  const Value& stated = w.recipe.keys["separate_build_dir"];
  if (stated.as_bool() == false) return w.start_dir;
  return w.build_dir / (stated.is_text() && !stated.as_bool() ? w.expand(stated.text).value_or(stated.text)
                                                              : w.object_folder);
}

Easyblock ninja_steps(const Recipe& recipe) {
  Easyblock block;
  block.build = [](Workspace& w) {
    const std::string targets = join(w.recipe.texts("build_cmd_targets"), " ");
    return w.shell(
        w.with_options("build", trim(w.option("build_cmd", "ninja") + " -j %(parallel)s " + targets)),
        object_dir(w));
  };
  block.install = [](Workspace& w) {
    return w.shell(
        w.with_options("install", w.option("install_cmd", "ninja") + " -j %(parallel)s") + " install",
        object_dir(w));
  };
  if (recipe.text("build_cmd").empty()) block.tools = {"ninja", "cc"};
  return block;
}

Easyblock meson_ninja(const Recipe& recipe) {
  Easyblock block = ninja_steps(recipe);
  block.configure = run_meson;
  block.installs_from = object_dir;
  if (recipe.text("configure_cmd").empty()) block.tools.emplace_back("meson");
  if (const Value& command = recipe.keys["runtest"]; !command.text.empty() && command.as_bool() != false) {
    block.test = [script = command.as_bool() ? "meson test" : command.text](Workspace& w) {
      return w.shell(w.with_options("test", script), object_dir(w));
    };
  }
  return block;
}

}  // namespace kiln
