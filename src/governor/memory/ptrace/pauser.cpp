#include "governor/memory/ptrace/pauser.hpp"

#include <unistd.h>

#include "governor/memory/ptrace/page_dropper.hpp"
#include "governor/memory/ptrace/parking.hpp"
#include "governor/memory/ram_folder.hpp"

namespace kiln::governor {

Result<fs::path> choose_parking_folder(const std::vector<fs::path>& candidates) {
  if (candidates.empty()) return fail("--park-dir is none");
  KILN_TRY(PageDropper::possible());
  for (const auto& folder : candidates) {
    const fs::path existing = nearest_existing(folder);
    if (is_dir(existing) && !is_in_ram(existing) && access(existing.c_str(), W_OK) == 0) return folder;
  }
  return fail("{} is no writable folder on a disk; name one with --park-dir", candidates.front().string());
}

Pauser::Pauser(const fs::path& parking_folder, std::function<void()> changed)
    : tracer_(std::make_unique<Tracer>()) {
  if (!parking_folder.empty())
    parking_ = std::make_unique<Parking>(parking_folder, *tracer_, std::move(changed));
}

Pauser::~Pauser() = default;

void Pauser::hold(std::set<int> pids) { tracer_->want(std::move(pids)); }

void Pauser::park(std::set<int> pids) {
  if (parking_) parking_->want(std::move(pids));
}

ParkingReport Pauser::report() { return parking_ ? parking_->report() : ParkingReport{}; }

}  // namespace kiln::governor
