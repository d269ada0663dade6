#pragma once

// All that the governor sees of this folder. The rest of it is how ptrace does the work: Tracer holds
// processes still, and Parking moves their memory.

#include <functional>
#include <memory>
#include <set>

#include "base/files.hpp"

namespace kiln::governor {

class Parking;
class Tracer;

struct ParkingReport {
  enum class Place { leaving, parked, returning };
  std::map<int, Place> places;      // by process; one that is whole and free has none
  std::string trouble;              // why a process last stayed in memory
  std::map<int, std::string> lost;  // killed, because their memory could not be read back
  bool is_quick = true;             // so that a pause costs little
};

// The first of the folders that is on a disk, if this system allows parking at all.
Result<fs::path> choose_parking_folder(const std::vector<fs::path>& candidates);

// Pauses processes so that neither they nor their parents can tell, and parks their memory on a disk. Each
// call says what is wanted and returns at once; other threads bring it about.
class Pauser {
 public:
  // Without a folder nothing can be parked. `changed` is called from another thread when a move has ended.
  Pauser(const fs::path& parking_folder, std::function<void()> changed);
  // Brings all memory back, and lets every process go.
  ~Pauser();

  // These processes are to stand still, and all others to run. They must include each that has a place in
  // the report.
  void hold(std::set<int> pids);
  // The memory of these processes is to be on the disk, and that of all others in RAM.
  void park(std::set<int> pids);

  bool can_park() const { return parking_ != nullptr; }
  ParkingReport report();

 private:
  std::unique_ptr<Tracer> tracer_;
  std::unique_ptr<Parking> parking_;
};

}  // namespace kiln::governor
