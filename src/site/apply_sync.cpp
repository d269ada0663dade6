#include "base/interrupt.hpp"
#include "build/setup/open_store.hpp"
#include "probes/cpu.hpp"
#include "site/cpu_targets.hpp"
#include "site/prune.hpp"
#include "site/sync.hpp"

namespace kiln::site {
namespace {

Result<> save_lock(const Site& site, const TreePlan& plan) {
  Strings targets = site.file.targets.empty() ? Strings{""} : Strings{};
  for (const auto& target : site.file.targets) targets.push_back(target.name);
  return update_site_lock(site.file.lock_file(), plan.target, plan.lock, targets);
}

// Files without a checksum are known for sure only once they have been built. It returns how the lock has
// changed.
Result<Strings> renew_lock(TreePlan& plan, build::World& world) {
  const LockedTree foreseen = plan.lock;
  build::PlannedBuild& build = plan.build;
  plan.lock.modules =
      build::planned_inputs(build.plan, build.store, build.options, KILN_TRY(build::choices_of(build, world)),
                            foreseen.loose_files());
  return foreseen.differences_to(plan.lock);
}

Result<build::SavedRun> build_tree(const TreePlan& plan, build::World& world) {
  build::FinishedBuild built = KILN_TRY(build::apply_build(plan.build, world));
  for (auto& result : built.record.results) result.target = plan.target;
  if (built.record.had_nothing_to_do() && !plan.build.options.reports_when_idle)
    return build::SavedRun{std::move(built.record)};
  return build::save_run(plan.build.settings, world, std::move(built.record), built.log_dir);
}

// An error ends it, and what was done until then stays in the outcome.
Result<> apply_tree(const Site& site, TreeSync& sync, TreeOutcome& outcome, build::World& world) {
  const build::PlannedBuild& build = sync.plan.build;
  if (build.settings.lock_only) return blame(ErrorKind::system, save_lock(site, sync.plan));
  const build::SavedRun& run = outcome.run.emplace(KILN_TRY(build_tree(sync.plan, world)));
  outcome.exit = run.exit;
  if (!build.settings.only.empty() || interrupted()) return {};

  const bool has_built = std::any_of(
      run.record.results.begin(), run.record.results.end(),
      [](const report::ModuleResult& result) { return result.status == report::RunStatus::success; });
  const Strings lock_changes = has_built ? KILN_TRY(renew_lock(sync.plan, world)) : Strings{};
  if (!build.settings.locked && !sync.writes_lock && !lock_changes.empty())
    world.warn("what was built differs from the lock, which now follows it:\n" + first_lines(lock_changes));
  if (build.settings.locked && !lock_changes.empty()) {
    outcome.surprises = lock_changes;
    outcome.exit = Exit::failed;
  }
  for (const auto& module : sync.modules_to(Change::Action::make_default)) {
    if (!build.store.has_module_file(module)) continue;
    KILN_TRY(blame(ErrorKind::system, build.store.set_default(module)));
    outcome.new_defaults.push_back(module);
  }
  if (sync.writes_lock || (!lock_changes.empty() && !build.settings.locked))
    KILN_TRY(blame(ErrorKind::system, save_lock(site, sync.plan)));
  // After a failure, users would lose the old version of what has failed.
  if (outcome.exit == Exit::success)
    outcome.removed = KILN_TRY(
        blame(ErrorKind::system, apply_prune(build, sync.modules_to(Change::Action::remove), world)));
  return {};
}

bool is_whole(const SyncPlan& plan, const SyncOutcome& outcome, const std::string& target) {
  for (std::size_t i = 0; i < outcome.trees.size(); ++i) {
    if (outcome.trees[i].target == target)
      return outcome.trees[i].exit == Exit::success &&
             plan.trees[i].modules_to(Change::Action::outdated).empty();
  }
  return false;
}

Result<fs::path> write_login_script(const SyncPlan& plan, const SyncOutcome& outcome, build::World& world) {
  const Site& site = plan.site;
  const fs::path file = KILN_TRY(build::store_of(site.common)).prefix / "init.sh";
  const std::string before = read_value(file);
  std::vector<TargetTree> trees;
  for (const auto& target : site.file.targets) {
    const store::Store store = KILN_TRY(build::store_of(KILN_TRY(site.tree_of(target)).settings));
    // Nodes would come to a tree that lacks their software, or has it for another CPU.
    const std::string cpu = before.empty() || is_whole(plan, outcome, target.name)
                                ? target.cpu
                                : cpu_in_login_script(before, target.name);
    if (cpu.empty() || probes::flags_of_cpu(cpu) != probes::flags_of_cpu(target.cpu))
      world.warn(fmt::format(
          "logins get the target {} as it now is once a sync of it leaves nothing failed or outdated",
          target.name));
    if (!cpu.empty()) trees.push_back({target.name, cpu, target.capabilities(), store.module_entry()});
  }
  if (trees.empty()) return file;
  const std::string script = login_script(trees);
  if (read_file(file).value_or("") != script) KILN_TRY(write_file(file, script));
  return file;
}

}  // namespace

SyncOutcome apply_sync(SyncPlan& plan, build::World& world) {
  SyncOutcome all;
  for (TreeSync& sync : plan.trees) {
    if (interrupted()) break;
    TreeOutcome& outcome = all.trees.emplace_back(TreeOutcome{sync.plan.target});
    if (const Result<> done = apply_tree(plan.site, sync, outcome, world); !done) {
      outcome.error = done.error().message;
      if (outcome.exit == Exit::success) outcome.exit = exit_for(done.error());
    }
  }
  const build::Settings& settings = plan.site.common;
  if (!plan.site.file.targets.empty() && !settings.lock_only && settings.only.empty())
    all.login_script = write_login_script(plan, all, world);
  return all;
}

}  // namespace kiln::site
