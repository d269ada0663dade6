#include "build/handover.hpp"

#include "base/pattern.hpp"
#include "build/environment.hpp"
#include "build/smoke_tests.hpp"

namespace kiln {
namespace {

std::string as_search_path(const std::vector<fs::path>& dirs) {
  return join({dirs.begin(), dirs.end()}, ":");
}

Strings easybuild_arguments(const Session& session, const PlanStep& step, const fs::path& modules) {
  const Store& store = session.store;
  const BuildOptions& options = session.options;
  const Recipe& recipe = *step.recipe;
  const fs::path work = store.build_dir(step.module);
  // kiln has done the planning, holds the lock, and keeps the old install safe.
  Strings words{
      recipe.file,    "--rebuild", "--disable-robot", "--ignore-locks", "--disable-show-progress-bar",
      "--color=never"};
  if (store.hierarchical) words.emplace_back("--module-naming-scheme=HierarchicalMNS");
  const bool lmod = store.tool.command.filename() == "lmod";
  for (const auto& [flag, value] : std::vector<std::pair<std::string, std::string>>{
           {"prefix", store.prefix},
           {"installpath-software", store.software},
           {"installpath-modules", modules},
           {"sourcepath", as_search_path(store.sources)},
           {"buildpath", work / "build"},
           {"tmpdir", work / "tmp"},
           {"robot-paths", as_search_path(options.recipe_path)},
           {"parallel", std::to_string(jobs_for(recipe, options))},
           {"modules-tool", lmod ? "Lmod" : "EnvironmentModules"},
           {"module-syntax", store.syntax == ModuleSyntax::lua ? "Lua" : "Tcl"},
           {"optarch", options.optarch},
           {"filter-deps", options.filter_deps},
           {"accept-eula-for", join(options.accepted_eulas, ",")},
           {"cuda-compute-capabilities",
            join(compute_capabilities_for(recipe, options, session.facts), ",")}}) {
    if (!value.empty()) words.push_back(fmt::format("--{}={}", flag, value));
  }
  if (recipe.written_toolchain)
    append(words, {fmt::format("--try-toolchain={},{}", recipe.toolchain.name, recipe.toolchain.version),
                   "--disable-map-toolchains"});
  if (options.disable_rpath) words.emplace_back("--disable-rpath");
  if (options.tier == "none") words.emplace_back("--skip-test-step");
  return words;
}

// EasyBuild prints only where the output of the failed command is, and the cause is in there.
void log_failed_output(const StepRunner& runner) {
  static const Pattern pointer(R"((?s).*output \(stdout \+ stderr\) +-> +([^\n]+))");
  const Strings found = pointer.groups(read_tail(runner.log_file(), 64 * kKiB));
  if (!found.empty()) runner.log(read_tail(trim(found[1]), 4 * kMiB));
}

}  // namespace

Strings reasons_for_handover(const Recipe& recipe, const Store& store) {
  return store.hierarchical ? Strings{"a hierarchical module tree"} : unsupported_in(recipe);
}

Environment easybuild_environment(const Environment& user) {
  static const Pattern needed(
      R"(EASYBUILD_.*|EB_.*|PYTHONPATH|LMOD_CMD|MODULES_CMD|XDG_CONFIG_.*|(?i:(https?|ftp|no)_proxy))");
  Environment kept;
  std::copy_if(user.begin(), user.end(), std::inserter(kept, kept.end()),
               [](const auto& variable) { return needed.matches(variable.first); });
  return kept;
}

Result<> run_easybuild(StepRunner& runner, const PlanStep& step, const fs::path& modules) {
  const Session& session = runner.session();
  const fs::path work = session.store.build_dir(step.module);
  KILN_TRY(make_dirs(work / "tmp"));
  ShellCommand command{
      session.options.easybuild + " " + shell_join(easybuild_arguments(session, step, modules)), work,
      step_environment(session)};
  command.environment.insert(session.options.for_easybuild.begin(), session.options.for_easybuild.end());
  command.environment.erase("PYTHONNOUSERSITE");  // it may be installed with pip --user
  command.environment["MODULEPATH"] = session.store.tool.path_with(session.store.module_path());
  const Watched watched = KILN_TRY(runner.run(command));
  if (watched.outcome.ok()) return {};
  log_failed_output(runner);
  return runner.command_failed(command, watched);
}

}  // namespace kiln
