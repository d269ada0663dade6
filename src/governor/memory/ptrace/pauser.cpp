#include "governor/memory/ptrace/pauser.hpp"

#include <unistd.h>

#include <csignal>

#include "governor/memory/ptrace/parked_process.hpp"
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

Pauser::Pauser(fs::path parking_folder, std::function<void()> changed)
    : folder_(std::move(parking_folder)),
      changed_(std::move(changed)),
      tracer_(std::make_unique<Tracer>([this](int pid) {
        const std::lock_guard lock(mutex_);
        if (report_.lost.emplace(pid, "a pause cut short a system call that kiln cannot complete").second)
          changed_();
      })),
      thread_([this] { work(); }) {}

Pauser::~Pauser() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  want({}, {});
  wanted_changed_.notify_one();
  thread_.join();
}

void Pauser::want(std::set<int> held, const std::set<int>& parked) {
  const std::lock_guard lock(mutex_);
  const auto before = report_.places;
  for (const int pid : parked) report_.places.emplace(pid, Place::leaving);
  for (auto& [pid, place] : report_.places) {
    if (parked.contains(pid) && place == Place::returning) place = Place::leaving;
    if (!parked.contains(pid)) place = Place::returning;
    held.insert(pid);
  }
  tracer_->want(std::move(held));
  if (report_.places != before) wanted_changed_.notify_one();
}

ParkingReport Pauser::report() {
  const std::lock_guard lock(mutex_);
  return report_;
}

void Pauser::work() {
  sigset_t too_large;  // `ulimit -f` is to fail the write, and not end kiln
  sigemptyset(&too_large);
  sigaddset(&too_large, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &too_large, nullptr);
  std::map<int, ParkedProcess> processes;
  int last_to_leave = 0;
  std::unique_lock lock(mutex_);
  auto& places = report_.places;
  // Those that leave go in turn, since one that is slow to stop must not hold up the others.
  const auto rank = [&](const auto& one) {
    return std::pair(one.second, one.second == Place::leaving && one.first <= last_to_leave);
  };
  while (!stopping_ || !places.empty()) {
    const auto next = std::min_element(places.begin(), places.end(),
                                       [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    if (next == places.end() || next->second == Place::parked) {
      wanted_changed_.wait(lock);
      continue;
    }
    const auto [pid, way] = *next;
    last_to_leave = pid;
    lock.unlock();
    ParkedProcess& process = processes.try_emplace(pid, pid, folder_, *tracer_).first->second;
    const Result<bool> more = way == Place::leaving ? process.move_out() : process.move_in();
    const bool done = !more.value_or(false);
    const bool is_fault = !more && process.is_alive();
    if (done && (way == Place::returning || !process.holds_any())) processes.erase(pid);
    lock.lock();
    if (is_fault) (way == Place::leaving ? report_.trouble : report_.lost[pid]) = more.error().message;
    if (!done || places.at(pid) != way) continue;
    way == Place::leaving ? void(places[pid] = Place::parked) : void(places.erase(pid));
    changed_();
  }
}

}  // namespace kiln::governor
