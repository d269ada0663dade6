#pragma once

// All that the governor sees of this folder. The rest of it is how ptrace does the work: Tracer holds
// processes still, and ParkedProcess moves the memory of one.

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "base/files.hpp"

namespace kiln::governor {

class Tracer;

struct ParkingReport {
  enum class Place { leaving, returning, parked };  // the most urgent first
  std::map<int, Place> places;                      // by process; one that is whole and free has none
  std::string trouble;                              // why a process last stayed in memory
  std::map<int, std::string> lost;                  // those that will never go on, and why
};

// The first of the folders that is on a disk, if this system allows pausing at all.
Result<fs::path> choose_parking_folder(const std::vector<fs::path>& candidates);

// Pauses processes so that neither they nor their parents can tell, and parks their memory on a disk. It has
// threads of its own, so that a slow disk never holds up the governor's samples.
class Pauser {
 public:
  // `changed` is called from another thread when a move has ended, or a process is lost.
  Pauser(fs::path parking_folder, std::function<void()> changed);
  // Brings all memory back, and lets every process go.
  ~Pauser();

  // The `held` processes are to stand still, and the `parked` ones also to be on the disk. All others are to
  // run, once their memory is back. Those that leave go before those that return. It returns at once.
  void want(std::set<int> held, const std::set<int>& parked);
  ParkingReport report();

 private:
  using Place = ParkingReport::Place;
  void work();

  const fs::path folder_;
  const std::function<void()> changed_;
  std::mutex mutex_;  // for the report and `stopping_`
  std::condition_variable wanted_changed_;
  ParkingReport report_;
  bool stopping_ = false;
  std::unique_ptr<Tracer> tracer_;
  std::thread thread_;
};

}  // namespace kiln::governor
