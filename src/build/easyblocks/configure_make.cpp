#include "build/easyblock.hpp"

namespace kiln {

Easyblock make_steps(const Recipe& recipe, const std::function<fs::path(const Workspace&)>& dir) {
  Easyblock block;
  block.build = [dir](Workspace& w) {
    const std::string command = w.option("build_cmd", "make");
    // EasyBuild adds -j to any build_cmd, and so recipes count on it.
    return w.shell(
        w.with_options("build", command + (w.jobs > 1 || command == "make" ? " -j %(parallel)s" : "")),
        dir(w));
  };
  if (const Value& target = recipe.keys["runtest"]; target.is_text() && target.as_bool().value_or(true)) {
    const std::string command = "make " + (target.as_bool() ? "test" : target.text);
    block.test = [dir, command](Workspace& w) { return w.shell(w.with_options("test", command), dir(w)); };
  }
  block.install = [dir](Workspace& w) {
    return w.shell(w.with_options("install", w.option("install_cmd", "make install")), dir(w));
  };
  if (recipe.text("build_cmd").empty()) block.tools = {"make", "cc"};
  return block;
}

Easyblock configure_make(const Recipe& recipe) {
  Easyblock block = make_steps(recipe, [](const Workspace& w) { return w.start_dir; });
  block.configure = [](Workspace& w) {
    return w.shell(w.with_options(
        "config",
        fmt::format("{} {}%(installdir)s", w.option("configure_cmd", "./configure"),
                    w.recipe.keys["prefix_opt"].is_text() ? w.recipe.text("prefix_opt") : "--prefix=")));
  };
  return block;
}

}  // namespace kiln
