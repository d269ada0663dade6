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

Restraint::Restraint(const fs::path& parking_folder, std::function<void()> changed) {
  if (!parking_folder.empty()) pauser_.emplace(parking_folder, std::move(changed));
}

void Restraint::apply(Jobs& jobs, Brake brake) {
  if (brake == Brake::off) braked_.clear();
  std::set<int> held;
  std::set<int> parked;
  for (const Job& job : jobs) {
    if (job.state == Job::State::stopping) end_run_of(job);
    const bool is_paused = job.state == Job::State::paused;
    const bool brakes =
        job.can_pause && (brake == Brake::all || (brake == Brake::compilers && job.is_compiler));
    for (const auto& process : job.processes) {
      // A launcher stays awake, for its job's signals.
      if (job.state == Job::State::stopping || process.pid == process.root ||
          (process.pid == job.leader && job.has_launcher))
        continue;
      if (brakes && process.growth > 0 && process.size > kMiB) braked_.insert(process.pid);
      if (is_paused || braked_.contains(process.pid)) held.insert(process.pid);
      if (is_paused && (process.size >= 2 * kMiB || report_.places.contains(process.pid)))
        parked.insert(process.pid);
    }
  }
  if (pauser_) pauser_->want(std::move(held), parked);
  follow_moves(jobs);
}

void Restraint::follow_moves(Jobs& jobs) {
  if (pauser_) report_ = pauser_->report();
  for (Job& job : jobs) {
    job.moving = std::any_of(job.processes.begin(), job.processes.end(), [&](const ProcessSample& process) {
      const auto place = report_.places.find(process.pid);
      return place != report_.places.end() && place->second != ParkingReport::Place::parked;
    });
  }
}

}  // namespace kiln::governor
