#include "base/pattern.hpp"
#include "build/easyblock.hpp"

namespace kiln {
namespace {

Result<> run_configure(Workspace& w) {
  const Recipe& recipe = w.recipe;
  Strings words;
  // Autoconf's own test of tar hangs on a user id that ustar cannot hold.
  if (recipe.flag("tar_config_opts"))
    words.emplace_back(
        R"(am__tar='tar chf - "$$tardir"' am__untar='tar xf -' am_cv_prog_tar_ustar=untested)");
  words.push_back(recipe.text("configure_cmd_prefix") + w.option("configure_cmd", "./configure"));
  if (!recipe.flag("configure_without_installdir"))
    words.push_back((recipe.keys["prefix_opt"].is_text() ? recipe.text("prefix_opt") : "--prefix=") +
                    "%(installdir)s");
  for (const std::string role : {"build", "host"}) {
    if (!w.option(role + "_type").empty())
      words.push_back(fmt::format("--{}={}", role, w.option(role + "_type")));
  }
  KILN_TRY(w.shell(w.with_options("config", join(words, " "))));
  if (w.option("unrecognized_configure_options", recipe.follows_easybuild ? "error" : "ignore") != "error")
    return {};
  static const Pattern warning("(?m)^configure: WARNING: (unrecognized options: .*)");
  const Strings found =
      warning.groups(read_tail(w.runner.log_file(), 64 * kKiB));  // it is said again at the end
  if (found.empty()) return {};
  return w.runner.failed("unknown", printable(found[1]),
                         "correct configopts, or set unrecognized_configure_options to warn");
}

}  // namespace

std::string test_command(const Recipe& recipe, const std::string& program) {
  const Value& target = recipe.keys["runtest"];
  const std::string& stated = recipe.text("test_cmd");
  if (stated.empty() && (target.text.empty() || target.as_bool() == false)) return "";
  const char* unnamed = recipe.follows_easybuild || !stated.empty() ? "" : "test";
  return trim(
      fmt::format("{} {}", stated.empty() ? program : stated, target.as_bool() ? unnamed : target.text));
}

Easyblock make_steps(const Recipe& recipe, const FolderOf& dir) {
  Easyblock block;
  block.build = [dir](Workspace& w) -> Result<> {
    const std::string command = w.option("build_cmd", "make");
    const Strings targets = w.recipe.texts("build_cmd_targets");
    // EasyBuild adds -j to any build_cmd, and so recipes count on it.
    const char* jobs = w.jobs > 1 || command == "make" ? " -j %(parallel)s" : "";
    for (const auto& target : targets.empty() ? Strings{""} : targets)
      KILN_TRY(w.shell(w.with_options("build", trim(command + " " + target) + jobs), dir(w)));
    return {};
  };
  if (const std::string command = test_command(recipe, "make"); !command.empty())
    block.test = [dir, command](Workspace& w) { return w.shell(w.with_options("test", command), dir(w)); };
  block.install = [dir](Workspace& w) {
    return w.shell(w.with_options("install", w.option("install_cmd", "make install")), dir(w));
  };
  if (recipe.text("build_cmd").empty()) block.tools = {"make", "cc"};
  return block;
}

Easyblock configure_make(const Recipe& recipe) {
  Easyblock block = make_steps(recipe, [](const Workspace& w) { return w.start_dir; });
  block.configure = run_configure;
  return block;
}

}  // namespace kiln
