#include "build/setup/building.hpp"

#include "build/build_plan.hpp"
#include "build/cache/cache.hpp"
#include "build/preflight/plan_inputs.hpp"
#include "build/preflight/preflight.hpp"
#include "build/preflight/work.hpp"
#include "build/settings/options.hpp"
#include "build/setup/build_options.hpp"
#include "build/setup/host.hpp"
#include "build/setup/open_store.hpp"
#include "build/setup/slurm_options.hpp"
#include "build/slurm/slurm_build.hpp"
#include "report/findings.hpp"
#include "store/notes.hpp"

namespace kiln::build {
namespace {

void warn_before_building(const PlannedBuild& build, World& world) {
  for (const auto& line : report::warning_lines(build.findings)) world.warn(line);
  if (build.settings.tier.value_or(recipes::Tier::none) == recipes::Tier::none) return;
  for (const auto& planned : build.plan) {
    if (planned.requested && work_for(planned, build.store, build.options) == Work::nothing)
      world.tell(fmt::format("kiln: {0} is installed, so no test runs; `kiln test {0} --tier {1}` runs them",
                             planned.module, name_of(build.options.tier)));
  }
}

// So that `kiln remove --orphans` can tell what nobody has asked for.
void note_what_was_asked_for(const store::Store& store, const recipes::Plan& plan,
                             const std::set<std::string>& absent) {
  for (const auto& planned : plan) {
    if (planned.requested || (absent.contains(planned.module) && store.has_tree(planned.module)))
      (void)store::note_as_dependency(store, planned.module, !planned.requested);
  }
}

// A module that preflight refuses for lack of its sources may have been meant to come from the cache.
void explain_cache_misses(const recipes::Plan& plan, report::BuildRecord& record, World& world) {
  for (std::size_t i = 0; i < plan.size(); ++i) {
    report::ModuleResult& result = record.results[i];
    if (!result.failure || !result.cache_miss.empty() || plan[i].cache_miss.empty()) continue;
    result.cache_miss = plan[i].cache_miss;
    world.note(result.module, "not from the cache: " + result.cache_miss);
  }
}

}  // namespace

Result<PlannedBuild> PlannedBuild::start(Settings settings, World& world) {
  PlannedBuild build{std::move(settings)};
  build.store = KILN_TRY(open_store(build.settings, world));
  build.options = KILN_TRY(build_options(build.settings, build.store));
  return build;
}

Result<recipes::BuildChoices> choices_of(PlannedBuild& build, World& world) {
  if (!build.facts_for_inputs) {
    probes::SoftwareQuery query{.search_path = value_of(build.options.environment, "PATH"),
                                .python = build.options.python_named};
    add_python_query(build.plan, query);
    build.facts_for_inputs = KILN_TRY(gather_facts(build.settings, world, query));
  }
  return build.options.choices_on(*build.facts_for_inputs);
}

Result<> consult_caches(PlannedBuild& build, World& world) {
  const Settings& settings = build.settings;
  if (settings.cache.empty()) return {};
  if (settings.trust.empty())
    return settings.bad(&Settings::cache, "it needs --trust, with the public key of whoever fills it");
  std::vector<SigningKey> keys;
  for (const auto& file : settings.trust) keys.push_back(KILN_TRY(SigningKey::read_public(file)));
  Strings places;
  for (const auto& place : settings.cache)
    places.push_back(contains(place, "://") ? place : settings.expand(place).string());
  const recipes::BuildChoices choices = KILN_TRY(choices_of(build, world));
  CacheReader(places, keys, build.store, build.options, build.facts_for_inputs.value())
      .choose_archives(build.plan, choices);
  return {};
}

Result<> judge_build(PlannedBuild& build, World& world) {
  Preflight preflight(build.plan, build.store, build.options);
  build.facts = build.facts_for_inputs && !preflight.has_work()
                    ? *build.facts_for_inputs
                    : KILN_TRY(gather_facts(build.settings, world, preflight.query()));
  build.limits = governor_options(build.settings, world, build.store, build.facts);
  if (build.slurm) build.limits.cgroup.clear();  // it names one on the nodes
  if (!build.limits.cgroup.empty() && !is_dir(build.limits.cgroup))
    return build.settings.bad(&Settings::cgroup, build.limits.cgroup.string() + " is not a memory cgroup");
  build.options.jobs = build.limits.slots;

  preflight.judge_recipes();
  preflight.judge_host(build.facts);
  preflight.judge_files(build.settings.report_dir);
  preflight.judge_installs(build.facts, build.current);
  if (!build.slurm) {
    preflight.judge_history(build.limits.budget);
    preflight.judge_isolation();
    build.options.no_network = build.options.no_network && preflight.can_cut_network();
    build.options.guard = preflight.guard();
  }
  const probes::Findings found = build.slurm ? without_hardware(preflight.findings()) : preflight.findings();
  build.findings.insert(build.findings.begin(), found.begin(), found.end());
  warn_before_building(build, world);
  return {};
}

Result<probes::Findings> check_build(PlannedBuild build, Checked checked, World& world) {
  const bool is_here = !about_another_host(build.settings);
  // What is installed here says nothing of another node.
  for (auto& planned : build.plan) planned.requested = planned.requested || (!is_here && !planned.foreign);
  if (is_here) KILN_TRY(consult_caches(build, world));
  if (checked == Checked::all_that_is_named || !is_here) {
    build.options.only_asking = !build.options.rebuild;
    build.options.rebuild = true;
  }
  Preflight preflight(build.plan, build.store, build.options);
  const probes::Facts facts = KILN_TRY(gather_facts(build.settings, world, preflight.query()));
  preflight.judge_recipes();
  preflight.judge_host(facts);
  preflight.judge_history(governor_options(build.settings, world, build.store, facts).budget);
  if (is_here) {
    preflight.judge_files(build.settings.report_dir);
    preflight.judge_installs(facts);
    preflight.judge_isolation();
  }
  return preflight.findings();
}

void redo_outdated(PlannedBuild& build, const std::vector<Outdated>& outdated) {
  std::map<std::string, recipes::Redo> work;
  for (const auto& entry : outdated) work[entry.module] = entry.redo;
  for (auto& planned : build.plan)
    planned.redo = planned.requested && build.options.rebuild ? recipes::Redo::nothing : work[planned.module];
}

Result<PlannedBuild> decide_build(PlannedBuild build, recipes::Plan plan, World& world) {
  const Settings& settings = build.settings;
  build.plan = std::move(plan);
  build.slurm = KILN_TRY(slurm_options(settings, "build", split(kLocalBuildOptions)));
  if (settings.update)
    redo_outdated(
        build, outdated_in(build.plan, build.store, build.options, KILN_TRY(choices_of(build, world)), {}));
  if (!settings.only.empty()) build.plan = KILN_TRY(plan_of_one(build.plan, settings.only));
  KILN_TRY(consult_caches(build, world));
  KILN_TRY(judge_build(build, world));
  return build;
}

report::BuildRecord foresee_build(const PlannedBuild& build) {
  report::BuildRecord record;
  admit_plan(record, build.plan, build.store, build.options, build.findings);
  std::set<std::string> lost;
  for (std::size_t i = 0; i < build.plan.size(); ++i) {
    report::ModuleResult& result = record.results[i];
    for (const auto& module :
         result.already_installed || result.failure ? Strings{} : build.plan[i].all_dependencies()) {
      if (lost.contains(module)) result.reason = fmt::format("needs {}, which is refused", module);
    }
    if (result.reason.empty()) result.status = report::RunStatus::success;
    if (!result.ok()) lost.insert(result.module);
  }
  record.conclude();
  return record;
}

Result<FinishedBuild> apply_build(const PlannedBuild& build, World& world) {
  const store::Store& store = build.store;
  take_umask_of(store);
  const bool is_sound = probes::count_status(build.findings, probes::Status::failed) == 0;
  const Result<> claimed = is_sound || build.options.refuses_by_module ? store.claim_folders() : Result<>();
  if (is_sound) KILN_TRY(blame(ErrorKind::system, claimed));
  std::set<std::string> absent;
  for (const auto& planned : build.plan) {
    if (planned.installed || store.has_tree(planned.module)) continue;
    absent.insert(planned.module);
    for (const fs::path& folder : {store.software, store.module_path()})
      store.sharing.pass_on_in((folder / planned.module).parent_path());
  }
  const auto governor = KILN_TRY(world.start_governor(build.limits));
  const Session session{store, build.facts, build.options, *governor, world};
  report::BuildRecord record =
      build.slurm ? KILN_TRY(build_through_slurm(session, build.plan, build.findings,
                                                 SlurmClient(build.settings.environment), *build.slurm))
                  : build_plan(session, build.plan, build.findings);
  explain_cache_misses(build.plan, record, world);
  if (!record.refused) {
    if (build.settings.only.empty()) note_what_was_asked_for(store, build.plan, absent);
    (void)store::note_module_folder(store);
    refresh_module_cache(build, world);
  }
  return FinishedBuild{std::move(record), build.options.log_dir};
}

void refresh_module_cache(const PlannedBuild& build, World& world) {
  if (!build.settings.update_lmod_cache) return;
  if (const auto done =
          build.store.tool.refresh_cache(build.store.module_entry(), build.settings.environment);
      !done)
    world.warn("Lmod's cache was not refreshed: " + done.error().message);
}

}  // namespace kiln::build
