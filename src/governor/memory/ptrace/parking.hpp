#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

#include "governor/memory/ptrace/pauser.hpp"
#include "governor/memory/ptrace/tracer.hpp"

namespace kiln::governor {

// Keeps the memory of some stopped processes on a disk. It has a thread of its own, so that a slow disk never
// holds up the governor's samples.
class Parking {
 public:
  // `changed` is called from the thread when a process has arrived at either end.
  Parking(fs::path folder, Tracer& tracer, std::function<void()> changed)
      : folder_(std::move(folder)),
        tracer_(tracer),
        changed_(std::move(changed)),
        thread_([this] { work(); }) {}
  ~Parking();

  // These processes are to be on the disk and all others in memory. Those that leave go before those that
  // return. The tracer must hold each for as long as it has a place in the report.
  void want(std::set<int> parked);
  ParkingReport report();

 private:
  using Place = ParkingReport::Place;

  void work();

  const fs::path folder_;
  Tracer& tracer_;
  const std::function<void()> changed_;
  std::mutex mutex_;  // for all below
  std::condition_variable wanted_changed_;
  std::set<int> wanted_;
  ParkingReport report_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace kiln::governor
