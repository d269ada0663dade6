#include <unistd.h>

#include "build/preflight/work.hpp"
#include "build/settings/options.hpp"
#include "build/setup/open_store.hpp"
#include "build/setup/slurm_options.hpp"
#include "build/slurm/slurm_build.hpp"
#include "build/source/fetch.hpp"
#include "site/prune.hpp"
#include "site/sync.hpp"

namespace kiln::site {
namespace {

// Only its content can show that a file with no checksum of its own is the one in the lock.
void obtain_loose_files(const build::PlannedBuild& build, build::World& world) {
  for (const auto& planned : build.plan) {
    if (planned.installed || !planned.recipe) continue;
    const build::Fetcher fetcher(*planned.recipe, build.store, build.options);
    const auto say = [&](const std::string& line) { world.note(planned.module, line); };
    for (const recipes::Source* source : fetcher.needs()) {
      if (source->checksums.size() == 1 || !fetcher.local_copies(*source).empty()) continue;
      // A build says by itself why it lacks a file.
      if (!fetcher.obtain(*source, say) && build.settings.lock_only)
        world.warn(
            fmt::format("the lock cannot learn the content of {}, which {} needs; `kiln fetch` says why",
                        source->filename, planned.module));
    }
  }
}

void compare_with_lock(const Site& site, TreeSync& sync) {
  const auto locked = site.lock.find(sync.plan.target);
  const bool has_lock = locked != site.lock.end();
  sync.lock_changes = lock_changes_of(site, sync.plan);
  const bool stands = has_lock && sync.lock_changes.empty() &&
                      locked->second.versions == sync.plan.lock.versions &&
                      site.lock.size() <= std::max<std::size_t>(site.file.targets.size(), 1);
  sync.writes_lock = !stands && !site.common.locked && site.common.only.empty();
}

// The lock is all that vouches for such a file.
void warn_of_other_files(const Site& site, const TreePlan& plan, build::World& world) {
  if (!site.lock.contains(plan.target)) return;
  auto locked = site.lock.at(plan.target).loose_files();
  for (const auto& [module, files] : plan.lock.loose_files()) {
    for (const auto& [name, sha256] : files) {
      if (locked[module].contains(name) && locked[module][name] != sha256)
        world.warn(fmt::format("{} of {} is not the file that the lock had; --locked would refuse it", name,
                               module));
    }
  }
}

// A store has one site file. What a second one lists is not safe from the first one's --prune.
void warn_of_other_sites(const Site& site, const TreeSync& sync, build::World& world) {
  for (const auto& module : sync.modules_to(Change::Action::remove)) {
    const auto record = store::load_record(sync.plan.build.store.tree(module));
    std::error_code missing;
    if (record && is_file(record->site_file) && !fs::equivalent(record->site_file, site.file.file, missing))
      world.warn(
          fmt::format("--prune takes {}, which a sync of {} has installed", module, record->site_file));
  }
}

Result<> check_lock_is_writable(const fs::path& file) {
  if (access(file.c_str(), W_OK) == 0 || access(file.parent_path().c_str(), W_OK | X_OK) == 0) return {};
  const Error cause = fail_errno("cannot write the lock " + file.string()).value();
  return fail(ErrorKind::refusal,
              "{}\nsync as its owner, or write it there with --lock-only and sync here with --locked",
              cause.message);
}

// A Slurm job reads the file itself, and its flags outrank the file. So it gets each list whole, and no value
// that the file has replaced.
Result<std::optional<build::SlurmOptions>> slurm_jobs_for(const Site& site, const SiteTree& tree) {
  auto slurm = KILN_TRY(build::slurm_options(tree.settings, "sync", {}));
  if (!slurm) return slurm;
  const auto target = std::find_if(site.file.targets.begin(), site.file.targets.end(),
                                   [&](const SiteTarget& one) { return one.name == tree.target; });
  for (const auto& name : split(build::kLocalBuildOptions + "locked")) {
    const build::Option& option = build::option_named(name);
    const bool is_in_file = !site.file.settings[name].is_null() ||
                            (target != site.file.targets.end() && !target->settings[name].is_null());
    if (!tree.settings.is_set(option.field)) continue;
    if (option.is_repeatable() || site.of_run.is_flag(option.field) || !is_in_file)
      append(slurm->command,
             build::repeated_options(option.is_repeatable() ? tree.settings : site.of_run, {name}));
  }
  if (!tree.target.empty()) append(slurm->command, {"--target", tree.target});
  slurm->operands = {site.file.file};
  return slurm;
}

// What preflight refuses is no change.
Result<std::vector<Change>> changes_of(const TreeSync& sync) {
  using enum Change::Action;
  const build::PlannedBuild& build = sync.plan.build;
  std::map<std::string, Strings> reasons;
  for (const auto& entry : sync.plan.outdated) reasons[entry.module] = entry.reasons;
  std::vector<Change> changes;
  std::set<std::string> usable;
  for (std::size_t i = 0; i < build.plan.size(); ++i) {
    const recipes::PlannedModule& planned = build.plan[i];
    const build::Work work = build::work_for(planned, build.store, build.options);
    if (sync.foreseen.results[i].status == report::RunStatus::success) {
      changes.push_back({planned.installed ? update : install, planned.module, reasons[planned.module],
                         planned.cached != nullptr, work == build::Work::write_module});
    } else if (work == build::Work::nothing && !reasons[planned.module].empty()) {
      changes.push_back({outdated, planned.module, reasons[planned.module]});
    }
    if (sync.foreseen.results[i].status == report::RunStatus::success ||
        build.store.has_module_file(planned.module))
      usable.insert(planned.module);
  }
  if (sync.foreseen.refused || !build.settings.only.empty()) return changes;
  for (const auto& module : sync.plan.defaults) {
    if (usable.contains(module) && !build.store.is_default(module)) changes.push_back({make_default, module});
  }
  const bool prunes = build.settings.prune && sync.foreseen.status == report::RunStatus::success;
  for (const auto& module : prunes ? KILN_TRY(plan_prune(build)) : Strings{})
    changes.push_back({remove, module});
  return changes;
}

Result<TreeSync> decide_tree(const Site& site, const SiteTree& tree, build::World& world) {
  TreeSync sync{KILN_TRY(plan_tree(site, tree, world))};
  build::PlannedBuild& build = sync.plan.build;
  const build::Settings& settings = build.settings;
  build.options.refuses_by_module = true;
  // One that runs every hour would fill the store with reports.
  build.options.reports_when_idle = !settings.report_dir.empty();
  if (!settings.dry_run && (settings.lock_only || (settings.locked && settings.cache.empty())))
    obtain_loose_files(build, world);
  KILN_TRY(hold_against_store(site, sync.plan, world));
  compare_with_lock(site, sync);
  if (sync.writes_lock) warn_of_other_files(site, sync.plan, world);
  if (sync.writes_lock) KILN_TRY(check_lock_is_writable(site.file.lock_file()));
  if (settings.lock_only) return sync;

  if (settings.update) build::redo_outdated(build, sync.plan.outdated);
  if (!settings.only.empty()) build.plan = KILN_TRY(build::plan_of_one(build.plan, settings.only));
  // The others are no part of this run.
  if (!settings.only.empty())
    std::erase_if(sync.plan.outdated,
                  [&](const build::Outdated& one) { return one.module != build.plan.back().module; });
  if (settings.rebuild) {
    sync.plan.outdated.clear();
    build.plan.back().redo = recipes::Redo::build;
  } else {
    KILN_TRY(build::consult_caches(build, world));
  }
  build.slurm = KILN_TRY(slurm_jobs_for(site, tree));
  for (const auto& finding :
       {settings.locked ? judge_lock(site, sync.plan) : std::nullopt, judge_cpu(sync.plan)}) {
    if (finding) build.findings.push_back(*finding);
  }
  KILN_TRY(build::judge_build(build, world));
  sync.foreseen = build::foresee_build(build);
  sync.changes = KILN_TRY(changes_of(sync));
  warn_of_other_sites(site, sync, world);
  if (sync.foreseen.refused) sync.writes_lock = false;
  // Preflight asks this only for a build.
  if (const fs::path state = nearest_existing(build.store.state());
      !(sync.modules_to(Change::Action::remove).empty() &&
        sync.modules_to(Change::Action::make_default).empty()) &&
      !sync.foreseen.refused && access(state.c_str(), W_OK) != 0)
    return fail(ErrorKind::refusal, "{}", fail_errno("cannot write " + state.string()).value().message);
  return sync;
}

}  // namespace

Strings TreeSync::modules_to(Change::Action action) const {
  Strings modules;
  for (const Change& change : changes) {
    if (change.action == action) modules.push_back(change.module);
  }
  return modules;
}

Result<SyncPlan> decide_sync(const fs::path& file, const build::Settings& settings, build::World& world) {
  if (settings.locked && settings.lock_only)
    return settings.bad(&build::Settings::locked, "it forbids what --lock-only does");
  if (settings.prune && !settings.only.empty())
    return settings.bad(&build::Settings::prune, "it needs the whole plan, and not --only");
  if (settings.rebuild && settings.only.empty())
    return settings.bad(&build::Settings::rebuild,
                        "name one module with --only; --update builds what is outdated");
  if (settings.prune && settings.lock_only)
    world.warn("--lock-only changes no install, so nothing is pruned");
  SyncPlan plan{KILN_TRY(open_site(file, settings, world))};
  if (const fs::path script = build::prefix_of(plan.site.common) / "init.sh";
      plan.site.file.targets.empty() && contains(read_value(script), "KILN_TREE"))
    world.warn(
        fmt::format("{} still sends logins to the trees of targets that this file no longer has; replace it "
                    "with a `module use` line",
                    script.string()));
  for (const SiteTree& tree : plan.site.trees)
    plan.trees.push_back(KILN_TRY(decide_tree(plan.site, tree, world)));
  return plan;
}

}  // namespace kiln::site
