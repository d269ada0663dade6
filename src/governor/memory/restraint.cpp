#include "governor/memory/restraint.hpp"

#include <csignal>

namespace kiln::governor {
namespace {

// The compiler's driver gets SIGTERM, so that it deletes its temporary files; what is below it gets SIGKILL.
void end_run_of(const Job& job) {
  const bool overdue = seconds_since(job.since) > 0.2;
  for (const auto& process : job.processes) {
    if (process.outside || process.pid == process.root || (process.pid == job.leader && job.has_launcher))
      continue;
    kill(process.pid, process.parent == job.leader && job.has_launcher && !overdue ? SIGTERM : SIGKILL);
  }
}

}  // namespace

Restraint::Restraint(const fs::path& parking_folder, std::function<void()> changed)
    : pauser_(parking_folder, std::move(changed)) {}

Restraint::~Restraint() {
  for (const int pid : stopped_) kill(pid, SIGCONT);
}

bool Restraint::stop_all(const std::vector<ProcessSample>& processes) {
  const std::size_t before = stopped_.size();
  for (const auto& process : processes) {
    if (process.pid != process.root && !held_.contains(process.pid) && kill(process.pid, SIGSTOP) == 0)
      stopped_.insert(process.pid);
  }
  return stopped_.size() > before;
}

void Restraint::apply(Jobs& jobs, const std::vector<ProcessSample>& processes, Brake brake) {
  if (brake == Brake::off) braked_.clear();
  held_.clear();
  std::set<int> to_stop;
  std::set<int> to_park;
  std::set<int> ending;
  for (const Job& job : jobs) {
    if (job.state == Job::State::stopping) end_run_of(job);
    for (const auto& process : job.processes) {
      if (job.state == Job::State::stopping) ending.insert(process.pid);
      // A launcher stays awake, for its job's signals.
      if (job.state != Job::State::paused || (process.pid == job.leader && job.has_launcher)) continue;
      to_stop.insert(process.pid);
      if (job.parked && (process.size >= 2 * kMiB || parked_.contains(process.pid)))
        to_park.insert(process.pid);
    }
  }
  for (const auto& process : processes) {
    if (brake == Brake::on && process.growth > 0 && process.size > kMiB) braked_.insert(process.pid);
    if (ending.contains(process.pid)) braked_.erase(process.pid);
    if (process.pid != process.root && (to_stop.contains(process.pid) || braked_.contains(process.pid)))
      held_.insert(process.pid);
  }
  if (can_park() && to_park != parked_) pauser_.park(parked_ = std::move(to_park));
  follow_moves(jobs);
  for (const auto& entry : report_.places) held_.insert(entry.first);
  pauser_.hold(held_);
  for (const int pid : std::exchange(stopped_, {})) kill(pid, SIGCONT);
}

void Restraint::follow_moves(Jobs& jobs) {
  if (!can_park()) return;
  report_ = pauser_.report();
  for (Job& job : jobs) {
    job.moving = std::any_of(job.processes.begin(), job.processes.end(), [&](const ProcessSample& process) {
      const auto place = report_.places.find(process.pid);
      return place != report_.places.end() && place->second != ParkingReport::Place::parked;
    });
  }
}

}  // namespace kiln::governor
