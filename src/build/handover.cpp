#include "build/handover.hpp"

#include "base/pattern.hpp"
#include "base/secrets.hpp"
#include "build/install_check.hpp"
#include "build/step/dependency_watch.hpp"
#include "build/step/environment.hpp"
#include "build/testing/claims.hpp"
#include "store/remove.hpp"

namespace kiln::build {
namespace {

std::string as_search_path(const std::vector<fs::path>& dirs) {
  return join({dirs.begin(), dirs.end()}, ":");
}

// EasyBuild looks for a hidden module only when it is told to.
std::string hidden_dependencies(const store::Store& store, const recipes::PlannedModule& planned) {
  Strings names;
  for (const auto& module : planned.all_dependencies()) {
    if (store.name_to_load(module) != module) names.push_back(fs::path(module).parent_path());
  }
  return join(names, ",");
}

Strings easybuild_arguments(const Session& session, const recipes::PlannedModule& planned,
                            const fs::path& modules, bool hidden) {
  const store::Store& store = session.store;
  const BuildOptions& options = session.options;
  const recipes::Recipe& recipe = *planned.recipe;
  const fs::path work = store.build_dir(planned.module);
  // kiln has done the planning, holds the lock, and keeps the old install safe.
  Strings words{
      recipe.file,    "--rebuild", "--disable-robot", "--ignore-locks", "--disable-show-progress-bar",
      "--color=never"};
  if (hidden) words.emplace_back("--hidden");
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
           {"parallel", std::to_string(recipe.jobs_within(options.jobs))},
           {"modules-tool", lmod ? "Lmod" : "EnvironmentModules"},
           {"module-syntax", store.syntax == store::ModuleSyntax::lua ? "Lua" : "Tcl"},
           {"optarch", session.choices.optarch},
           {"filter-deps", options.filter_deps},
           {"hide-deps", hidden_dependencies(store, planned)},
           {"accept-eula-for", join(options.accepted_eulas, ",")},
           {"cuda-compute-capabilities", join(session.choices.capabilities_for(recipe), ",")}}) {
    if (!value.empty()) words.push_back(fmt::format("--{}={}", flag, value));
  }
  if (recipe.written_toolchain)
    append(words, {fmt::format("--try-toolchain={},{}", recipe.toolchain.name, recipe.toolchain.version),
                   "--disable-map-toolchains"});
  if (session.choices.disable_rpath) words.emplace_back("--disable-rpath");
  if (options.tier == recipes::Tier::none) words.emplace_back("--skip-test-step");
  return words;
}

// EasyBuild prints only where the output of the failed command is, and the cause is in there.
void log_failed_output(const StepRunner& runner) {
  static const Pattern pointer(R"((?s).*output \(stdout \+ stderr\) +-> +([^\n]+))");
  const Strings found = pointer.groups(read_tail(runner.log_file(), 64 * kKiB));
  if (!found.empty()) runner.log(read_tail(trim(found[1]), 4 * kMiB));
}

Result<> run_easybuild(StepRunner& runner, const recipes::PlannedModule& planned, const fs::path& modules,
                       bool hidden) {
  const Session& session = runner.session();
  const fs::path work = session.store.build_dir(planned.module);
  KILN_TRY(make_dirs(work / "tmp"));
  ShellCommand command{
      session.options.easybuild + " " + shell_join(easybuild_arguments(session, planned, modules, hidden)),
      work, step_environment(session)};
  command.environment.insert(session.options.for_easybuild.begin(), session.options.for_easybuild.end());
  command.environment.erase("PYTHONNOUSERSITE");  // it may be installed with pip --user
  command.environment["MODULEPATH"] = session.store.tool.path_with(session.store.module_path());
  const governor::Watched watched = KILN_TRY(runner.run(command));
  if (watched.outcome.ok()) return {};
  log_failed_output(runner);
  return runner.command_failed(command, watched);
}

// Where it writes, besides the install. The sandbox can open only folders that exist.
Result<std::vector<fs::path>> folders_of_easybuild(const ModuleJob& job) {
  const store::Store& store = job.session.store;
  const BuildOptions& options = job.session.options;
  std::vector<fs::path> folders{job.build_dir(), store.prefix / "ebfiles_repo"};
  if (store.hierarchical) folders.push_back(store.modules);
  KILN_TRY(make_dirs(job.tree().parent_path()));
  for (const auto& dir : folders) KILN_TRY(make_dirs(dir));
  if (!options.offline && make_dirs(store.sources[0])) folders.push_back(store.sources[0]);
  for (const char* name : {"EASYBUILD_REPOSITORYPATH", "EASYBUILD_TMP_LOGDIR"}) {
    if (const fs::path dir = value_of(options.for_easybuild, name); dir.is_absolute()) folders.push_back(dir);
  }
  if (const fs::path home = value_of(options.environment, "HOME");
      options.sandbox == Sandbox::writes && home.is_absolute())
    folders.push_back(home);
  return folders;
}

}  // namespace

Environment easybuild_environment(const Environment& user) {
  static const Pattern needed(
      R"(EASYBUILD_.*|EB_.*|PYTHONPATH|LMOD_CMD|MODULES_CMD|XDG_CONFIG_.*|(?i:(https?|ftp|no)_proxy))");
  Environment kept;
  const Environment harmless = without_token(user);
  std::copy_if(harmless.begin(), harmless.end(), std::inserter(kept, kept.end()),
               [](const auto& variable) { return needed.matches(variable.first); });
  return kept;
}

// EasyBuild writes its module into the build folder, so that it too appears only with the commit.
Result<> hand_over(ModuleJob& job) {
  const store::Store& store = job.session.store;
  const std::string& module = job.planned.module;
  StepRunner& runner = job.runner;
  // Preflight has not asked this of a module that had an archive.
  const BuildOptions& options = job.session.options;
  const bool is_confined = options.guard == Isolation::Guard::mounts;
  if (options.easybuild.empty() || (options.sandbox == Sandbox::demanded && !is_confined))
    return runner.failing_step(report::Step::easybuild,
                               {Cause::missing_dependency, "only EasyBuild can build it",
                                "add --eb eb; with --sandbox, it also needs namespaces"});
  KILN_TRY(clear_away(job.build_dir()));
  KILN_TRY(make_dirs(job.build_dir()));
  runner.jobs().dir = fs::weakly_canonical(job.build_dir());
  runner.surroundings().no_network = options.no_network;
  runner.surroundings().writable = KILN_TRY(folders_of_easybuild(job));
  runner.surroundings().for_easybuild = true;
  const DependencyWatch watch(job.session, job.planned, is_confined ? options.guard : Isolation::Guard::none,
                              {});
  const bool hidden = job.is_hidden();
  const auto build_into = [&](const fs::path& modules) {
    const Result<> built = runner.step({report::Step::easybuild},
                                       [&] { return run_easybuild(runner, job.planned, modules, hidden); });
    const Result<> intact = watch.check(runner);
    return built ? intact : built;
  };
  if (store.hierarchical) {
    KILN_TRY(build_into(store.modules));
    Result<> checked = check_handed_over(job, store::read_tree(store, job.tree()), store.modules);
    // EasyBuild has put its module in place, so it would count as installed.
    if (!checked) KILN_TRY(store::remove_module(store, module));
    return checked;
  }

  const recipes::Inputs inputs = job.inputs();
  const StringMap provenance = KILN_TRY(job.provenance(inputs));
  const auto transaction = KILN_TRY(store::Transaction::begin(
      store, module, job.planned.all_dependencies(), store::Transaction::Start::empty,
      store::Transaction::Way::in_place_for_easybuild));
  KILN_TRY(transaction->open_tree());
  const fs::path modules = job.build_dir() / "modules";
  runner.surroundings().transaction = transaction.get();
  const Result<> built = build_into(modules);
  runner.surroundings().transaction = nullptr;
  KILN_TRY(built);
  const store::Tree files = store::read_tree(store, transaction->new_tree());
  KILN_TRY(check_handed_over(job, files, modules));
  return runner.step({report::Step::module}, [&]() -> Result<> {
    store::InstallRecord record = job.new_record(inputs);
    const std::string extension = store.syntax == store::ModuleSyntax::lua ? ".lua" : "";
    record.hidden = hidden;
    record.excused = excused_in(job.recipe);
    record.foreign_module[extension] =
        KILN_TRY(read_file(modules / "all" / ((hidden ? store::hidden_name(module) : module) + extension)));
    return transaction->commit(record, files.names, with_results_of_checks(job, provenance),
                               job.recipe.group);
  });
}

}  // namespace kiln::build
