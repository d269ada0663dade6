#pragma once

#include <set>

#include "governor/memory/job.hpp"
#include "governor/memory/ptrace/pauser.hpp"

namespace kiln::governor {

// Carries out the scheduler's decisions on processes: it stops, parks and continues them.
class Restraint {
 public:
  // Without a folder nothing is parked. `changed` is called from another thread when a move has ended.
  Restraint(const fs::path& parking_folder, std::function<void()> changed);
  // Leaves no process stopped.
  ~Restraint();

  // Makes the processes match the states of their jobs. With the brake on, whatever grows is stopped too.
  enum class Brake { off, on };
  void apply(Jobs& jobs, const std::vector<ProcessSample>& processes, Brake brake);
  // Sets each job's `moving`.
  void follow_moves(Jobs& jobs);

  // Stops all of them but the roots as Ctrl-Z would, until the next apply(). False when none was left to
  // stop.
  bool stop_all(const std::vector<ProcessSample>& processes);

  bool can_park() const { return pauser_.can_park(); }
  const ParkingReport& report() const { return report_; }

 private:
  Pauser pauser_;
  ParkingReport report_;
  std::set<int> held_;
  std::set<int> stopped_;  // by stop_all()
  std::set<int> braked_;
  std::set<int> parked_;
};

}  // namespace kiln::governor
