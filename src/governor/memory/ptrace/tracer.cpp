#include "governor/memory/ptrace/tracer.hpp"

namespace kiln::governor {

Tracer::~Tracer() {
  {
    const std::lock_guard lock(mutex_);
    wanted_.clear();
    stopping_ = has_news_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Tracer::want(std::set<int> held) {
  const std::lock_guard lock(mutex_);
  if (held == wanted_) return;
  wanted_ = std::move(held);
  has_news_ = true;
  changed_.notify_all();
}

Result<bool> Tracer::run_on(int pid, const Task& task) {
  std::unique_lock lock(mutex_);
  if (!wanted_.contains(pid)) return false;
  Result<bool> done = false;
  task_ = [&] {
    done = [&]() -> Result<bool> {
      Tracee& tracee = tracees_.try_emplace(pid, pid).first->second;
      if (!tracee.hold()) return false;
      KILN_TRY(task(KILN_TRY(tracee.threads())));
      return true;
    }();
  };
  changed_.notify_all();
  changed_.wait(lock, [&] { return !task_; });
  return done;
}

// Whether all have arrived.
bool Tracer::follow_all(const std::set<int>& held) {
  bool at_rest = true;
  for (const int pid : held) at_rest = tracees_.try_emplace(pid, pid).first->second.hold() && at_rest;
  for (auto at = tracees_.begin(); at != tracees_.end();)
    at = !held.contains(at->first) && at->second.release() ? tracees_.erase(at) : std::next(at);
  for (const auto& [pid, tracee] : tracees_) {
    if (tracee.has_lost_a_call()) lost_(pid);
  }
  return at_rest && tracees_.size() == held.size();
}

void Tracer::work() {
  std::unique_lock lock(mutex_);
  auto changed = Clock::now();
  bool at_rest = true;
  // The kernel lets go of what will not stop when this thread ends.
  while (!stopping_ || has_news_ || (!at_rest && seconds_since(changed) < 1)) {
    const double pause = tracees_.empty() ? 60
                         : at_rest        ? 0.02
                                          : std::clamp(seconds_since(changed) / 4, 0.0002, 0.005);
    changed_.wait_for(lock, Seconds(pause), [&] { return has_news_ || task_; });
    const bool has_news = std::exchange(has_news_, false);
    if (has_news) changed = Clock::now();
    const std::set<int> held = wanted_;
    const std::function<void()> task = task_;
    lock.unlock();
    if (has_news || !task) at_rest = follow_all(held);
    if (task) task();
    lock.lock();
    if (!task) continue;
    task_ = nullptr;
    changed_.notify_all();
  }
  tracees_.clear();
}

}  // namespace kiln::governor
