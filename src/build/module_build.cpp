#include "build/module_build.hpp"

#include "base/interrupt.hpp"
#include "build/cache/cache.hpp"
#include "build/closed_recipe.hpp"
#include "build/from_cache.hpp"
#include "build/handover.hpp"
#include "build/module_only.hpp"
#include "build/native_build.hpp"
#include "build/step/closed_folders.hpp"
#include "build/testing/hidden_folder.hpp"
#include "build/testing/smoke_tests.hpp"
#include "store/lock.hpp"

namespace kiln::build {

namespace {

std::optional<BuildOptions> options_of_step(const BuildOptions& common,
                                            const recipes::PlannedModule& planned) {
  if (!planned.requested && planned.redo != recipes::Redo::module) return std::nullopt;
  BuildOptions own = common;
  own.choices = own.choices.with(planned.own);
  own.tier = planned.own.tier.value_or(own.tier);
  own.module_only = own.module_only || planned.redo == recipes::Redo::module;
  return own;
}

}  // namespace

ModuleBuild::ModuleBuild(const Session& session, const recipes::PlannedModule& planned,
                         report::ModuleResult& result)
    : own_options_(options_of_step(session.options, planned)),
      own_session_(own_options_ ? std::optional(Session{session.store, session.facts, *own_options_,
                                                        session.governor, session.observer, session.start})
                                : std::nullopt),
      job_(own_session_ ? *own_session_ : session, planned, result),
      has_archive_(planned.cached != nullptr),
      work_(work_for(planned, session.store, session.options)) {}

void ModuleBuild::miss_archive(const std::string& why) {
  has_archive_ = false;
  job_.runner.result().cache_miss = why;
  job_.runner.note("not from the cache: " + why);
}

Result<bool> ModuleBuild::try_archive() {
  report::ModuleResult& result = job_.runner.result();
  const Result<> installed = has_archive_ ? install_from_cache(job_, *job_.planned.cached) : Result<>();
  result.from_cache = has_archive_ && installed;
  if (result.from_cache) return true;
  if (interrupted()) return fail("interrupted");
  if (has_archive_) {
    // What went wrong with the archive is no failure of the build that follows.
    for (auto& step : result.steps) step.status = report::RunStatus::skipped;
    result = {
        .module = result.module, .recipe = result.recipe, .seconds = result.seconds, .steps = result.steps};
    miss_archive(installed.error().message);
    job_.runner.warn({"archive of " + result.module, probes::Status::warning, "one that installs",
                      installed.error().message, "push it again"});
    if (!job_.session.options.only_from_cache) KILN_TRY(fetch());
  }
  if (job_.session.options.only_from_cache) return fail("{}", result.cache_miss);
  return false;
}

Result<> ModuleBuild::fetch() {
  if (has_archive_) {
    const Result<> downloaded = download_archive(*job_.planned.cached, job_.session.store);
    if (downloaded) return {};
    miss_archive(downloaded.error().message);
  } else if (job_.runner.result().cache_miss.empty() && !job_.planned.cache_miss.empty()) {
    miss_archive(job_.planned.cache_miss);
  }
  if (job_.session.options.only_from_cache) return {};
  const Fetcher fetcher(job_.recipe, job_.session.store, job_.session.options);
  if (work_ != Work::build || fetcher.needs_before_building(job_.handed_over).empty()) return {};
  KILN_TRY(close_logs(job_.session, job_.planned));
  return job_.runner.step({report::Step::fetch}, [&] { return job_.obtain_files(); });
}

double ModuleBuild::expected_seconds() const {
  constexpr double kArchiveBytesASecond = 50e6;
  if (has_archive_) return static_cast<double>(job_.planned.cached->size) / kArchiveBytesASecond;
  constexpr double kSecondsForOneMiB = 8;  // of a compressed archive
  const auto history = governor::MemoryHistory::load(job_.session.store.history_file(job_.recipe.variant()));
  double known = 0;
  for (const auto& job : history.value_or(governor::MemoryHistory{}).seconds) known += job.second;
  return 1 + (known > 0 ? known : kSecondsForOneMiB * static_cast<double>(job_.files.size()) / kMiB);
}

Result<> ModuleBuild::build_and_learn() {
  const fs::path file = job_.session.store.history_file(job_.recipe.variant());
  governor::JobContext& jobs = job_.runner.jobs();
  jobs.version = job_.recipe.version;
  const auto stored = governor::MemoryHistory::load(file);  // preflight has warned of one that cannot be read
  jobs.known = stored.value_or(governor::MemoryHistory{});
  jobs.shipped = governor::MemoryHistory::shipped_with(job_.recipe.file, job_.recipe.job_peaks)
                     .value_or(governor::MemoryHistory{});
  // Hours may have passed since the plan's files were verified.
  if (!job_.files.are_unchanged()) KILN_TRY(fetch());
  Result<> built = job_.handed_over ? hand_over(job_) : build_natively(job_);
  if (built && !job_.session.options.keep_build_dir) (void)remove_tree(job_.build_dir());

  // Only a whole build shows which of the old jobs are gone.
  const bool whole = built && !job_.runner.result().resumed;
  if (!stored || (jobs.learned.heaviest().empty() && (!whole || jobs.known.heaviest().empty()))) return built;
  if (whole) jobs.known = {};
  jobs.known.update(jobs.learned);
  if (const auto saved = jobs.known.save(file); !saved) job_.runner.note(saved.error().message);
  // It names the files that were compiled.
  if (const auto group = job_.runner.surroundings().only_group) (void)close_to_others(file, *group);
  return built;
}

Result<> ModuleBuild::run_locked() {
  const store::Store& store = job_.session.store;
  const std::string& module = job_.planned.module;
  report::ModuleResult& result = job_.runner.result();
  const store::ModuleLock lock = KILN_TRY(store::ModuleLock::take(
      store, module, [&](const std::string& holder) { job_.runner.note("waiting for " + holder); }));
  job_.runner.surroundings().lock = lock.descriptor();
  if (!job_.recipe.group.empty() && (work_ == Work::build || job_.session.options.module_only))
    job_.runner.surroundings().only_group = KILN_TRY(store::group_named(job_.recipe.group));
  else if (work_ != Work::build)
    job_.runner.surroundings().only_group = closed_within(store.tree(module), store.software);
  KILN_TRY(store::recover_module(store, module));
  KILN_TRY(HiddenFolder(store, module).show());
  const Work work =
      work_for(job_.planned, store, job_.session.options);  // another kiln may have done it meanwhile
  if (work == Work::nothing) {
    result.already_installed = true;
    result.reason = "installed meanwhile by another kiln";
    return {};
  }
  KILN_TRY(close_logs(job_.session, job_.planned));
  job_.runner.surroundings().only_builder =
      work == Work::build && is_for_its_builder(job_.session, job_.recipe);
  if (const auto group = job_.runner.surroundings().only_group; group && !job_.recipe.group.empty())
    close_earlier_traces(job_, *group);
  if (work != Work::build || work_ != Work::build) {
    KILN_TRY(write_module_again(job_));
  } else {
    if (!KILN_TRY(try_archive())) KILN_TRY(build_and_learn());
    note_tests(job_.session, result);
  }
  result.status = report::RunStatus::success;
  return {};
}

void ModuleBuild::run() {
  Result<> done;
  try {
    done = run_locked();
  } catch (const std::exception& error) {  // from std::filesystem; it must not end the other builds' threads
    done = fail("{}", error.what());
  }
  job_.runner.surroundings() = {};
  if (!done && !job_.runner.result().failure)
    (void)job_.runner.step({report::Step::prepare}, [&]() -> Result<> { return done; });
}

}  // namespace kiln::build
