// The governor's answers to launchers: the life of a job.

#include "memory/governor.hpp"

namespace kiln {

void Governor::serve_launchers(const std::vector<int>& ready) {
  server_.accept_all(scheduler_.jobs);
  for (Job& job : scheduler_.jobs) {
    if (job.state != Job::State::connected && !has(ready, job.socket.get())) continue;
    if (const auto request = JobServer::receive(job)) {
      request->kind == launcher::Request::Kind::ready ? job_is_ready(job, *request)
                                                      : job_ended(job, *request);
    }
  }
  std::erase_if(scheduler_.jobs, [](const Job& job) { return !job.socket; });
}

void Governor::job_is_ready(Job& job, const launcher::Request& request) {
  const Watch* watch = watch_of(request.command);
  if (watch == nullptr) {
    job.socket = Fd();  // a straggler of a command that has ended
    return;
  }
  if (job.state == Job::State::connected) {
    job.command = request.command;
    std::error_code ignored;
    const fs::path dir = fs::read_symlink(fmt::format("/proc/{}/cwd", job.launcher), ignored);
    const Strings argv = command_line_of(job.launcher);
    const std::string subject = subject_of(argv);
    job.name = subject.empty() ? printable(join(argv, " "), 200) : watch->context->name_of(dir / subject);
    job.known = watch->context->known.need_of(watch->context->key_of(job.name));
  }
  // A command that is being stopped gets no more jobs.
  job.state = watch->must_stop ? Job::State::connected : Job::State::waiting;
  job.since = Clock::now();
  job.resident = 0;
}

void Governor::job_ended(Job& job, const launcher::Request& request) {
  const Watch* watch = watch_of(job.command);
  job.peak = std::max(job.peak, request.largest_process_bytes);
  if (job.state == Job::State::running && request.killed && watch != nullptr) {
    check_kernel();
    ++job.kills;
    const bool by_kernel = oom_kills_ > job.oom_kills_before;
    const bool had_all_room = !job.had_company && (sample_.ungoverned < budget().bytes / 4 || job.kills > 2);
    if (by_kernel && had_all_room) {
      give_up_on(job, Witness::kernel);
    } else if (job.kills <= (job.had_company || by_kernel ? 3 : 1)) {
      job.needs_solitude = job.kills > 1;
      job.state = Job::State::stopping;
      job.since = Clock::now();
      note_rerun(job, RerunReason::killed);
    }
  }
  if (job.state == Job::State::stopping) {
    job.reached = std::max(job.reached, job.peak);
    return JobServer::reply(job, launcher::Reply::again);
  }
  JobServer::reply(job, launcher::Reply::finish);
  job.socket = Fd();
  if (watch == nullptr || !request.succeeded) return;
  scheduler_.learn(job.peak);
  Bytes& stored = watch->context->learned.peaks[watch->context->key_of(job.name)];
  stored = std::max(stored, job.peak);  // one file may be compiled in several ways
  usage_.add_job(
      {watch->context->module, job.name, job.largest_process, job.peak, seconds_since(job.since), job.runs});
}

void Governor::note_rerun(Job& job, RerunReason reason) {
  job.reached = std::max(job.reached, job.peak);
  const Watch* watch = watch_of(job.command);
  usage_.reruns.push_back(
      {seconds_since(started_), watch == nullptr ? "" : watch->context->module, job.name, job.peak, reason});
}

void Governor::give_up_on(const Job& job, Witness witness) {
  Watch* watch = watch_of(job.command);
  if (watch == nullptr || watch->must_stop) return;
  watch->incident = incident_for(*watch, &job, witness);
  watch->must_stop = true;
  // The next preflight goes by this, so it must be the job's own doing and not a full folder's or a
  // neighbour's.
  const Bytes size = watch->incident->size;
  const bool own_doing =
      witness == Witness::kernel ? size > budget().bytes / 2 : sample_.other < budget().bytes / 2;
  if (own_doing && watch->incident->in_build_folder == 0)
    watch->context->learned.outgrew[watch->context->key_of(job.name)] = budget().bytes;
  usage_.add_job(
      {watch->context->module, job.name, job.largest_process, size, seconds_since(job.since), job.runs});
}

// A job that did not fit beside a test or a code generator waits for that to end. If all of it is only
// waiting for the job in turn, nothing will change.
void Governor::review_deferred_jobs() {
  const double elapsed = seconds_since(std::exchange(reviewed_, Clock::now()));
  for (Job& job : scheduler_.jobs) {
    if (job.state != Job::State::waiting || !job.wait_for_others) continue;
    const auto is_active = [&](const Watch& watch) {
      return std::none_of(scheduler_.jobs.begin(), scheduler_.jobs.end(),
                          [&](const Job& one) { return one.command == watch.id; });
    };
    if (std::any_of(watches_.begin(), watches_.end(), is_active)) job.since = Clock::now();
    // On balance, because a tool that polls or draws a spinner is busy now and then.
    const bool busy = sample_.ungoverned_busy || seconds_since(job.since) < elapsed;
    job.idle_seconds = std::max(0.0, job.idle_seconds + (busy ? -elapsed : elapsed));
    if (sample_.ungoverned < *job.wait_for_others - *job.wait_for_others / 4) {
      job.wait_for_others.reset();
      job.idle_seconds = 0;
    } else if (job.idle_seconds > 5 || seconds_since(job.since) > 1800) {
      sample_.total = job.reached + sample_.other;
      give_up_on(job, Witness::monitor);
    }
  }
}

}  // namespace kiln
