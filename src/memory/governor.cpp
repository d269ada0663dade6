#include "memory/governor.hpp"

#include <unistd.h>

namespace kiln {

Governor::Governor(Budget budget) : budget_(std::move(budget)) {
  thread_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock, std::chrono::milliseconds(20), [this] { return stopping_; })) sample();
  });
}

Governor::~Governor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Governor::check_kernel() {
  const auto before = std::exchange(oom_kills_, cgroup_.oom_kills());
  if (oom_kills_ <= before) return;
  for (auto& watch : watches_) {
    if (watch.incident) continue;
    watch.incident = watch.largest;
    watch.incident->witness = "kernel";
  }
}

void Governor::sample() {
  if (watches_.empty()) return;
  check_kernel();
  std::vector<int> roots;
  for (const auto& watch : watches_) roots.push_back(watch.root);
  const auto processes = table_.sample(roots);
  const Bytes own = read_process(getpid()).value_or(ProcessSample{}).resident;
  total_ = own;
  for (const auto& process : processes) total_ += process.resident;
  Bytes shared_once = own;
  if (total_ > budget_.bytes) {
    for (const auto& process : processes) shared_once += proportional_size(process);
  }
  samples_over_ = shared_once > budget_.bytes && budget_.source != "cgroup" ? samples_over_ + 1 : 0;
  for (auto& watch : watches_) {
    watch.peak = std::max(watch.peak, total_);
    const ProcessSample* largest = nullptr;
    for (const auto& process : processes) {
      if (process.root == watch.root && (largest == nullptr || process.resident > largest->resident))
        largest = &process;
    }
    if (largest == nullptr) continue;
    watch.largest = {largest->name,     subject_of(command_line_of(largest->pid)),
                     largest->resident, total_,
                     budget_,           "monitor"};
    if (samples_over_ > 1 && !watch.incident) watch.incident = watch.largest;
  }
}

Result<Watched> Governor::run(const Command& command, int stdout_fd, int stderr_fd,
                              const std::function<void(Bytes)>& progress) {
  Process process = KILN_TRY(Process::start(command, stdout_fd, stderr_fd));
  std::unique_lock lock(mutex_);
  const auto watch = watches_.insert(
      watches_.end(), {.root = process.pid(), .largest = {.process = "a process", .limit = budget_}});
  lock.unlock();
  const Outcome outcome = process.wait([&] {
    lock.lock();
    const bool within = !watch->incident || watch->incident->witness != "monitor";
    const Bytes in_use = total_;
    lock.unlock();
    progress(in_use);
    return within;
  });
  lock.lock();
  check_kernel();
  Watched watched{outcome, std::max(watch->peak, outcome.largest_process), watch->incident};
  watches_.erase(watch);
  return watched;
}

}  // namespace kiln
