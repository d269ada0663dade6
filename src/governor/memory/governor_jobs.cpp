// The life of a job: from its launcher's request, or from being noticed, to its entry in the history.

#include <unistd.h>

#include <csignal>

#include "governor/memory/governor.hpp"
#include "governor/memory/memory_map.hpp"

namespace kiln::governor {
namespace {
// Of the programs that are no compilers, smaller ones are left out of the history and the report.
constexpr Bytes kWorthRecording = 32 * kMiB;
// Each has a socket open, and some must be left for the jobs that running ones wait for.
constexpr int kMostWaiting = 400;
}  // namespace

Job* Governor::job_led_by(int pid) {
  const auto found = std::find_if(scheduler_.jobs.begin(), scheduler_.jobs.end(), [&](const Job& job) {
    return job.leader == pid && job.state != Job::State::connected && !job.is_over;
  });
  return found == scheduler_.jobs.end() ? nullptr : &*found;
}

void Governor::serve_launchers(const std::vector<int>& ready) {
  if (server_ && has(ready, server_->listener())) server_->accept_some(scheduler_.jobs);
  for (Job& job : scheduler_.jobs) {
    if (!job.socket || (job.state != Job::State::connected && !has(ready, job.socket.get()))) continue;
    const auto message = JobServer::receive(job);
    if (!job.socket && !job.has_launcher) finish(job);
    if (!job.socket) job.is_over = true;
    if (!message) continue;
    switch (message->request.kind) {
      case launcher::Request::Kind::ready:
        job_is_ready(job, message->request);
        break;
      case launcher::Request::Kind::merged:
        job.has_launcher = false;
        [[fallthrough]];
      case launcher::Request::Kind::commit:
        job.can_run_again = false;
        JobServer::reply(job,
                         job.state == Job::State::stopping ? launcher::Reply::again : launcher::Reply::go);
        break;
      case launcher::Request::Kind::ended:
        job_ended(job, *message);
    }
  }
  std::erase_if(scheduler_.jobs, [](const Job& job) { return job.is_over; });
}

void Governor::identify(Job& job, const Watch& watch) {
  const JobContext& context = watch.context();
  const Strings argv = command_line_of(job.leader);
  const std::string subject = subject_of(argv);
  job.command = watch.id;
  job.name = subject.empty() ? printable(join(argv, " "), 200)
                             : context.name_of(working_folder_of(job.leader) / subject);
  job.can_park = restraint_->can_park();
  if (job.kind == Job::Kind::part) return;
  const auto [peak, seconds] = context.foresee(job.name);
  job.known = peak;
  job.known_seconds = seconds;
}

void Governor::job_is_ready(Job& job, const launcher::Request& request) {
  if (job.command == 0) {
    // The same process has executed another program.
    if (Job* earlier = job_led_by(job.leader)) finish(*earlier);
    const auto process = read_process(job.leader);
    Job* above = nullptr;
    const Watch* watch = nullptr;
    for (int pid = process ? process->parent : 0; pid > 1; pid = parent_of(pid)) {
      for (const Watch& one : watches_) watch = one.root == pid ? &one : watch;
      if (above == nullptr) above = job_led_by(pid);
      if (above != nullptr) watch = watch_of(above->command);
      if (watch != nullptr) break;
    }
    const bool is_void = above != nullptr && above->state == Job::State::stopping;
    if (is_void) kill(job.leader, SIGKILL);  // with the rest of that run
    const bool is_surplus =
        (above == nullptr || !above->takes_slot) && scheduler_.count(Job::State::waiting) >= kMostWaiting;
    if (is_surplus) JobServer::reply(job, launcher::Reply::later);
    if (watch == nullptr || is_void || is_surplus) {  // the first is a straggler of a command that has ended
      job.is_over = true;
      return;
    }
    job.program = process->name;
    job.takes_slot = request.role != launcher::Role::heavy;
    job.family = request.role == launcher::Role::compiler ? "" : job.program;
    job.is_compiler = request.is_known;
    job.has_launcher = job.can_run_again = request.repeatable;
    identify(job, *watch);
    if (above != nullptr) {
      job.parent = above->leader;
      if (above->takes_slot && above->children < 2) job.admission = above->admission;
      ++above->children;
      above->delegates = true;
      above->can_run_again = false;
    }
  }
  // A command that is being stopped gets no more jobs.
  job.enter(watch_of(job.command)->must_stop ? Job::State::connected : Job::State::waiting);
  job.awaits_leave = true;
  job.size = 0;
  job.moving = job.blocked = false;
}

void Governor::take_on(Job& job) {
  const auto watch = std::find_if(watches_.begin(), watches_.end(),
                                  [&](const Watch& one) { return one.root == job.processes[0].root; });
  identify(job, *watch);
  job.can_pause = !works_in_step(read_memory_map(job.leader, WithSizes::no));
  scheduler_.take_on(job);
}

void Governor::job_ended(Job& job, const JobServer::Message& message) {
  const launcher::Request& request = message.request;
  Watch& watch = *watch_of(job.command);
  if (job.children == 0) {  // or the kernel's figures are those jobs' too
    const Bytes unseen =
        peak_between_samples(request.largest_resident_bytes, request.page_faults, job.file_pages);
    job.peak = std::max(job.peak, std::min(unseen, budget().bytes - budget().bytes / 8));
  }
  if (job.state != Job::State::stopping && request.killed) {
    check_kernel();
    ++job.kills;
    const bool by_kernel = oom_kills_ > job.oom_kills_before;
    const bool had_all_room = !job.had_company && (job.beside_peak < budget().bytes / 4 || job.kills > 2);
    if (by_kernel && had_all_room && job.children == 0) {
      give_up_on(job, Witness::kernel);
    } else if (job.can_run_again && request.repeatable &&
               job.kills <= (job.had_company || by_kernel ? 3 : 1)) {
      if (!watch.must_stop) watch.incident.reset();
      job.needs_solitude = job.kills > 1;
      job.enter(Job::State::stopping);
      note_eviction(job, RerunReason::killed);
    }
  }
  if (job.state == Job::State::stopping && request.repeatable) {
    job.reached = std::max(job.reached, job.peak);
    return JobServer::reply(job, launcher::Reply::again);
  }
  JobServer::reply(job, launcher::Reply::go);
  if (request.succeeded) finish(job);
  job.is_over = true;
  // A job's own output holds that of the jobs it started.
  if (const Job* above = job_led_by(job.parent);
      watch.supervision->transcript != nullptr && (above == nullptr || !above->has_launcher))
    (void)write_all(*watch.supervision->transcript, message.output);
}

void Governor::note_eviction(Job& job, RerunReason reason) {
  job.reached = std::max(job.reached, job.state == Job::State::stopping ? job.peak : 0);
  learn_program(job);
  if (job.state == Job::State::stopping) {
    usage_.reruns.push_back(
        {seconds_since(started_), watch_of(job.command)->context().module, job.name, job.peak, reason});
  } else {
    ++usage_.pauses;
    usage_.parked += job.size;
  }
}

void Governor::learn_program(const Job& job) {
  const Bytes heavy = std::clamp(budget().bytes / 16, kWorthRecording, 512 * kMiB);
  if (job.takes_slot || job.kind == Job::Kind::command || job.kind == Job::Kind::part ||
      job.is_build_tool() || job.peak < heavy)
    return;
  watch_of(job.command)->context().learned.programs.insert(job.program);
  if (server_) server_->call_in(job.program);
}

void Governor::finish(Job& job) {
  const Watch* watch = watch_of(job.command);
  if (std::exchange(job.is_over, true) || watch == nullptr || watch->must_stop || job.runs == 0) return;
  if (job.takes_slot) last_event_ = Clock::now();
  // The build gets on. Any other job may be no more than a poller's helper.
  for (Job& other : scheduler_.jobs)
    other.futile_turns = job.takes_slot || job.leads ? 0 : other.futile_turns;
  if (job.state == Job::State::running) job.seconds += seconds_since(std::max(job.since, sampled_));
  job.beside_peak = std::max(job.beside_peak, own_size_);
  if (job.takes_slot || job.peak >= kWorthRecording) needs_.add_job(job);
  if (job.kind == Job::Kind::command || job.is_build_tool()) return;
  Job* above = job_led_by(job.parent);
  if (job.kind == Job::Kind::part) {
    if (above == nullptr || above->peak > job.peak) return;
    above->peak = job.peak;
    above->largest_process = job.largest_process;
    return;
  }
  if (above != nullptr && above->name == job.name) above->is_echo = true;
  if (job.children == 0 || job.peak >= kWorthRecording) scheduler_.forecast.learn(job.family, job.peak);
  if (job.peak < kWorthRecording && (!job.takes_slot || job.is_echo)) return;
  learn_program(job);
  // It has just fitted, and no later preflight may say otherwise.
  watch->context().learn(job.name, std::min(job.peak, budget().bytes), job.seconds);
  usage_.add_job({watch->context().module, job.name, job.largest_process, job.peak, job.seconds, job.runs});
}

void Governor::give_up_on(Job& job, Witness witness, const std::string& obstacle) {
  Watch& watch = *watch_of(job.command);
  if (watch.must_stop) return;
  watch.incident = incident_for(watch, &job, witness, obstacle);
  watch.must_stop = true;
  if (job.kind == Job::Kind::command) return;
  // The next preflight goes by this, so it must be the job's own doing and not a full folder's or a
  // neighbour's.
  const Bytes size = watch.incident->size;
  if (watch.incident->one_job &&
      watch.incident->in_build_folder + watch.incident->in_temporary_folder < budget().bytes / 16)
    watch.context().learned.outgrew[watch.context().key_of(job.name)] = budget().bytes;
  usage_.add_job({watch.context().module, job.name, job.largest_process, size, job.seconds, job.runs});
}

}  // namespace kiln::governor
