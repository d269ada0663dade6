#include "build/slurm/job_graph.hpp"

#include <set>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "build/closed_recipe.hpp"
#include "build/slurm/gather.hpp"
#include "build/slurm/sizing.hpp"

namespace kiln::build {
namespace {

// Each poll is a call to the controller that the whole cluster shares, so they thin out while nothing
// changes.
constexpr Seconds kFirstPoll{0.25};
constexpr Seconds kSlowestPoll{30};
constexpr Seconds kLongestOutage{30 * 60};

}  // namespace

JobGraph::JobGraph(const Session& session, const recipes::Plan& plan, const SlurmOptions& options,
                   const SlurmClient& slurm, const PartitionLimits& limits, report::BuildRecord& record)
    : session_(session), options_(options), slurm_(slurm), limits_(limits), record_(record) {
  std::map<std::string, std::size_t> positions;
  for (const auto& planned : plan) {
    report::ModuleResult& result = record.results[jobs_.size()];
    positions[planned.module] = jobs_.size();
    Job& job = jobs_.emplace_back(Job{planned, result});
    // An installed module does not shield its dependents from a rebuild of what lies below it.
    for (const auto& module : planned.all_dependencies()) {
      const Job& needed = jobs_[positions.at(module)];
      append(job.needs, needed.result.already_installed ? needed.needs : std::vector{positions.at(module)});
    }
    std::sort(job.needs.begin(), job.needs.end());
    job.needs.erase(std::unique(job.needs.begin(), job.needs.end()), job.needs.end());
    if (result.already_installed || result.failure) {
      job.phase = Phase::settled;
      continue;
    }
    const auto history = governor::MemoryHistory::load(session.store.history_file(planned.recipe->variant()));
    const bool use_history = history && !session.options.ignore_memory_history;
    job.request = size_job(options.request, *planned.recipe,
                           use_history ? *history : governor::MemoryHistory{}, limits);
  }
}

void JobGraph::run() {
  submit_all();
  Seconds pause = kFirstPoll;
  auto last_answer = Clock::now();
  while (any_submitted() && pause_for(pause)) {
    pause = std::min(pause * 1.2, kSlowestPoll);
    const auto statuses = slurm_.jobs();
    if (!statuses) {
      if (Clock::now() - last_answer > kLongestOutage)
        return abandon("Slurm stopped answering: " + statuses.error().message);
      session_.observer.note("slurm", statuses.error().message + "; asking again");
      continue;
    }
    last_answer = Clock::now();
    if (!follow(*statuses)) continue;
    pause = kFirstPoll;
    submit_all();
  }
  if (interrupted()) abandon("interrupted");
}

void JobGraph::submit_all() {
  for (Job& job : jobs_) {
    bool ready = true;
    for (const std::size_t position : job.needs) {
      const Job& needed = jobs_[position];
      ready = ready && needed.phase != Phase::unsubmitted;
      if (job.phase != Phase::unsubmitted || needed.phase != Phase::settled || needed.result.ok()) continue;
      job.phase = Phase::settled;
      job.result.cause = Cause::missing_dependency;
      job.result.reason = fmt::format("needs {}, which {}", needed.planned.module,
                                      needed.result.failure ? "failed" : "was not built");
    }
    if (ready && job.phase == Phase::unsubmitted && !interrupted()) submit(job);
  }
}

Result<std::string> JobGraph::hand_over(Job& job) {
  job.folder = {session_.options.log_dir / job.planned.module / fmt::format("job-{}", job.submissions + 1)};
  KILN_TRY(close_logs(session_, job.planned));
  Strings argv = options_.command;
  append(argv, {"--only", job.planned.module, "--report-dir", job.folder.dir});
  if (!job.result.attempts.empty()) argv.emplace_back("--resume");
  // The job's allocation is its budget, whatever a config file or KILN_MEMORY says on the node.
  if (job.request.memory > 0) append(argv, {"--memory", "unlimited"});
  argv.emplace_back("--");
  append(argv, options_.operands);

  Submission submission{"kiln:" + job.planned.module, job.folder.script(), job.folder.log(), job.request};
  std::vector<JobFolder> earlier;
  for (const std::size_t position : job.needs) {
    if (jobs_[position].phase != Phase::submitted) continue;
    submission.after.push_back(jobs_[position].id);
    earlier.push_back(jobs_[position].folder);
  }
  KILN_TRY(job.folder.write_script(argv, options_.working_dir, earlier));
  return slurm_.submit(submission);
}

void JobGraph::submit(Job& job) {
  const auto id = hand_over(job);
  if (id) {
    job.phase = Phase::submitted;
    job.id = *id;
    job.status = {.state = "PENDING"};
    job.ended.reset();
    ++job.submissions;
    return note(job, fmt::format("submitted as job {} ({})", *id, job.request.describe()));
  }
  // These refusals pass as the run's other jobs end.
  static const Pattern passing("Job dependency problem|MaxSubmitJob");
  const std::string& refusal = id.error().message;
  note(job, refusal);
  if (passing.found_in(refusal) && any_submitted()) return;
  job.phase = Phase::settled;
  if (job.result.failure) {
    job.result.failure->advice =
        fmt::format("Slurm refused a job of {}: {}", job.request.describe(), refusal);
    return;
  }
  job.result.fail_with({.step = {report::Step::submit},
                        .summary = refusal,
                        .advice = "compare the request with what sinfo offers and your account may use",
                        .command = "sbatch " + shell_join(job.request.sbatch_args())});
}

bool JobGraph::follow(const std::map<std::string, JobStatus>& statuses) {
  bool changed = false;
  for (Job& job : jobs_) {
    if (job.phase != Phase::submitted) continue;
    if (const auto listed = statuses.find(job.id); listed != statuses.end()) {
      const JobStatus& now = listed->second;
      if (now.state == "RUNNING" && job.status.state != now.state)
        note(job,
             fmt::format("job {} runs on {}; its log is {}", job.id, now.node, job.folder.log().string()));
      if (now.state == "PENDING" && now.reason != job.status.reason && now.reason != "None")
        note(job, fmt::format("job {} waits: {}", job.id, now.reason));
      changed = changed || now.state != job.status.state;
      job.status = now;
    } else if (!job.status.ended()) {
      job.status.state.clear();
    }
    // A job that ends before those that it needs was cancelled for their sake.
    const auto unsettled = [&](std::size_t position) { return jobs_[position].phase != Phase::settled; };
    if (!job.status.ended() || std::any_of(job.needs.begin(), job.needs.end(), unsettled)) continue;

    const auto ended = job.ended.value_or(Clock::now());
    job.ended = ended;
    JobOutcome outcome = judge_job(job.planned.module, job.folder, job.status, session_.store);
    if (outcome.files_missing && Clock::now() - ended < options_.record_wait) continue;
    settle(job, std::move(outcome));
    changed = true;
  }
  return changed;
}

void JobGraph::settle(Job& job, JobOutcome outcome) {
  report::ModuleResult& result = job.result;
  if (outcome.record && job.status.memory == 0) job.status.memory = outcome.record->budget.bytes;
  outcome.result.recipe = result.recipe;
  outcome.result.attempts = std::move(result.attempts);
  result = std::move(outcome.result);
  result.job_id = job.id;
  if (result.host.empty()) result.host = job.status.node;
  result.attempts.push_back({.job_id = job.id,
                             .host = result.host,
                             .state = job.status.state,
                             .cause = result.cause,
                             .memory = job.status.memory,
                             .minutes = std::max(job.request.minutes, job.status.minutes),
                             .log = job.folder.log()});
  note(job, fmt::format("job {} {}", job.id, result.ok() ? "succeeded" : "failed: " + result.reason));

  // Slurm cancels what waits for a job that it calls failed, even if the install was complete by then.
  if (!result.ok() || (job.status.state != "COMPLETED" && !job.status.state.empty()))
    withdraw_dependents(job);
  job.phase = outcome.needs_more && plan_another_try(job) ? Phase::unsubmitted : Phase::settled;
  if (job.phase == Phase::settled && outcome.record) gather_record(*outcome.record, record_);
}

bool JobGraph::plan_another_try(Job& job) {
  if (std::cmp_greater(job.result.attempts.size(), options_.resubmissions)) return false;
  const auto larger = enlarge_job(job.request, job.result.cause, job.status, limits_);
  if (larger) {
    job.request = *larger;
  } else if (job.result.failure) {
    job.result.failure->advice = "kiln found no more to ask for in this partition; try another (--partition)";
  }
  return larger.has_value();
}

void JobGraph::withdraw_dependents(const Job& job) {
  std::set<const Job*> affected{&job};
  Strings ids;
  for (Job& other : jobs_) {
    const auto is_affected = [&](std::size_t position) { return affected.contains(&jobs_[position]); };
    if (other.phase != Phase::submitted || std::none_of(other.needs.begin(), other.needs.end(), is_affected))
      continue;
    affected.insert(&other);
    ids.push_back(other.id);
    other.phase = Phase::unsubmitted;
  }
  cancel(ids);
}

void JobGraph::abandon(const std::string& why) {
  Strings ids;
  for (const Job& job : jobs_) {
    if (job.phase == Phase::submitted) ids.push_back(job.id);
  }
  cancel(ids);
  for (Job& job : jobs_) {
    if (job.phase == Phase::submitted) {
      job.result.job_id = job.id;
      JobOutcome outcome = judge_job(job.planned.module, job.folder, job.status, session_.store);
      if (outcome.result.ok()) {  // since the last poll
        job.status.state.clear();
        settle(job, std::move(outcome));
      } else if (job.status.state != "PENDING") {
        job.result.fail_with(
            {.cause = Cause::killed, .step = {report::Step::job}, .summary = why, .log = job.folder.log()});
      }
    }
    if (job.phase != Phase::settled && !job.result.failure) job.result.reason = why;
  }
}

void JobGraph::cancel(const Strings& ids) {
  if (const auto cancelled = slurm_.cancel(ids); !cancelled)
    session_.observer.note("slurm", fmt::format("{}; run `{}`", cancelled.error().message,
                                                shell_join(slurm_.cancel_command(ids))));
}

bool JobGraph::any_submitted() const {
  return std::any_of(jobs_.begin(), jobs_.end(),
                     [](const Job& job) { return job.phase == Phase::submitted; });
}

void JobGraph::note(const Job& job, const std::string& text) const {
  session_.observer.note(job.planned.module, text);
}

}  // namespace kiln::build
