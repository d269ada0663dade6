#pragma once

#include <set>

#include "governor/memory/job.hpp"
#include "governor/memory/ptrace/pauser.hpp"

namespace kiln::governor {

// Carries out the scheduler's decisions on processes: it pauses, continues and ends them.
class Restraint {
 public:
  // Without a folder nothing is paused. `changed` is called from another thread when the report has news.
  Restraint(const fs::path& parking_folder, std::function<void()> changed);

  // Makes the processes match the states of their jobs. The brake also holds growing jobs still, while the
  // memory of others is on its way out.
  enum class Brake { off, compilers, all };
  void apply(Jobs& jobs, Brake brake);
  // Renews the report, and sets each job's `moving`.
  void follow_moves(Jobs& jobs);

  bool can_park() const { return pauser_.has_value(); }
  const ParkingReport& report() const { return report_; }

 private:
  std::optional<Pauser> pauser_;
  ParkingReport report_;
  std::set<int> braked_;
};

}  // namespace kiln::governor
