#include "cli/building.hpp"

#include "base/interrupt.hpp"
#include "build/build_plan.hpp"
#include "cache/cache.hpp"
#include "cli/progress.hpp"
#include "cli/setup.hpp"
#include "cli/slurm_options.hpp"
#include "preflight/changes.hpp"
#include "preflight/plan_inputs.hpp"
#include "preflight/preflight.hpp"
#include "preflight/work.hpp"
#include "slurm/slurm_build.hpp"
#include "store/notes.hpp"

namespace kiln {
namespace {

void warn_before_building(const Invocation& invocation, const Findings& findings, const Plan& plan,
                          const Store& store, const BuildOptions& options) {
  for (const auto& finding : findings) {
    if (finding.status == Status::warning || finding.status == Status::unknown)
      tell(fmt::format("kiln: warning: {}{} ({})", finding.summary(),
                       finding.needed_by.empty() || contains(finding.summary(), finding.needed_by[0])
                           ? ""
                           : ", for " + first_few(finding.needed_by, 3),
                       finding.advice));
  }
  for (const auto& step : plan) {
    if (invocation.given("tier") && options.tier != Tier::none && step.requested &&
        work_for(step, store, options) == Work::nothing) {
      tell(fmt::format("kiln: {0} is installed, so no test runs; `kiln test {0} --tier {1}` runs them",
                       step.module, name_of(options.tier)));
    }
  }
}

// So that `kiln remove --orphans` can tell what nobody has asked for.
void note_what_was_asked_for(const Store& store, const Plan& plan, const std::set<std::string>& absent) {
  for (const auto& step : plan) {
    if (step.requested || (absent.contains(step.module) && store.has_tree(step.module)))
      (void)note_as_dependency(store, step.module, !step.requested);
  }
}

}  // namespace

std::string local_building_options() {
  return kRecipeOptions + kStoreOptions + kFetchOptions + kPlanOptions + kRunOptions + kCacheOptions +
         "update read-only tier keep-build-dir no-namespace max-unpacked ";
}

std::string building_options() { return local_building_options() + "update-lmod-cache " + kSlurmOptions; }

Result<std::optional<SlurmOptions>> slurm_if_asked(const Invocation& invocation, const Strings& job_options) {
  if (invocation.flag("slurm")) return KILN_TRY(slurm_options(invocation, job_options));
  // As settings they wait for a build that needs them; as flags they show that --slurm was meant.
  for (const auto& name : split(kSlurmOptions)) {
    if (name != "slurm" && invocation.typed(name)) return invocation.bad(name, "it needs --slurm");
  }
  return std::nullopt;
}

Result<Targets> targets_of(const Invocation& invocation, PreparedBuild& build) {
  if (build.facts) return build.options.targets_on(*build.facts);
  SoftwareQuery query{.search_path = value_of(build.options.environment, "PATH"),
                      .python = build.options.python_named};
  add_python_query(build.plan, query);
  return build.options.targets_on(build.facts.emplace(KILN_TRY(gather_facts(invocation, query))));
}

Result<> consult_caches(const Invocation& invocation, PreparedBuild& build) {
  if (!invocation.given("cache")) return {};
  if (!invocation.given("trust"))
    return invocation.bad("cache", "it needs --trust, with the public key of whoever fills it");
  std::vector<SigningKey> keys;
  for (const auto& file : invocation.paths("trust")) keys.push_back(KILN_TRY(SigningKey::read_public(file)));
  Strings places;
  for (const auto& place : invocation.texts("cache"))
    places.push_back(contains(place, "://") ? place : invocation.path("", place).string());
  const Targets targets = KILN_TRY(targets_of(invocation, build));
  if (build.facts)
    CacheReader(places, keys, build.store, build.options, *build.facts).choose_archives(build.plan, targets);
  return {};
}

Result<FinishedBuild> build_operands(const Invocation& invocation) {
  PreparedBuild build{.slurm = KILN_TRY(slurm_if_asked(invocation, split(local_building_options())))};
  build.store = KILN_TRY(open_store(invocation));
  build.plan = KILN_TRY(plan_operands(invocation, build.store));
  build.options = KILN_TRY(build_options(invocation, build.store));
  if (build.options.update) {
    std::map<std::string, Redo> work;
    for (const auto& entry :
         outdated_in(build.plan, build.store, build.options, KILN_TRY(targets_of(invocation, build)), {}))
      work[entry.module] = entry.redo;
    for (auto& step : build.plan)
      step.redo = step.requested && build.options.rebuild ? Redo::nothing : work[step.module];
  }
  if (invocation.given("only")) build.plan = KILN_TRY(plan_of_one(build.plan, invocation.text("only")));
  KILN_TRY(consult_caches(invocation, build));
  return build_prepared(invocation, build);
}

Result<FinishedBuild> build_prepared(const Invocation& invocation, PreparedBuild& build) {
  const Store& store = build.store;
  const Plan& plan = build.plan;
  const std::optional<SlurmOptions>& slurm = build.slurm;
  BuildOptions& options = build.options;
  Preflight preflight(plan, store, options);
  const Facts facts = build.facts && !preflight.has_work()
                          ? *build.facts
                          : KILN_TRY(gather_facts(invocation, preflight.query()));
  GovernorOptions limits = KILN_TRY(governor_options(invocation, store, facts));
  if (slurm) limits.cgroup.clear();  // it names one on the nodes
  options.jobs = limits.slots;

  preflight.judge_recipes();
  preflight.judge_host(facts);
  preflight.judge_files(invocation.path("report-dir"));
  preflight.judge_installs(facts, build.current);
  if (!slurm) {
    preflight.judge_history(limits.budget);
    preflight.judge_isolation();
    options.no_network = options.no_network && preflight.can_cut_network();
  }
  Findings findings = slurm ? without_hardware(preflight.findings()) : preflight.findings();
  append(findings, build.findings);
  warn_before_building(invocation, findings, plan, store, options);

  const Result<> claimed = count_status(findings, Status::failed) == 0 || options.spares_the_rest
                               ? store.claim_folders()
                               : Result<>();
  if (count_status(findings, Status::failed) == 0) KILN_TRY(claimed);
  std::set<std::string> absent;
  for (const auto& step : plan) {
    if (!step.installed && !store.has_tree(step.module)) absent.insert(step.module);
  }
  catch_interrupts();
  const auto governor = KILN_TRY(Governor::start(limits));
  Progress progress(invocation.environment);
  const Session session{store, facts, options, *governor, progress};
  BuildRecord record = slurm ? KILN_TRY(build_through_slurm(session, plan, findings,
                                                            SlurmClient(invocation.environment), *slurm))
                             : build_plan(session, plan, findings);
  if (!invocation.given("only") && !record.refused) note_what_was_asked_for(store, plan, absent);
  if (!record.refused) (void)note_module_folder(store);
  if (invocation.flag("update-lmod-cache") && !record.refused) {
    if (const auto done = store.tool.refresh_cache(store.module_entry(), invocation.environment); !done)
      tell("kiln: warning: Lmod's cache was not refreshed: " + done.error().message);
  }
  return FinishedBuild{std::move(record), options.log_dir};
}

}  // namespace kiln
