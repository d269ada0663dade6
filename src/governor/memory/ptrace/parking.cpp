#include "governor/memory/ptrace/parking.hpp"

#include <csignal>

#include "governor/memory/ptrace/parked_process.hpp"

namespace kiln::governor {

Parking::~Parking() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  want({});
  wanted_changed_.notify_one();
  thread_.join();
}

void Parking::want(std::set<int> parked) {
  const std::lock_guard lock(mutex_);
  if (parked == wanted_) return;
  for (auto& [pid, place] : report_.places) {
    if (!parked.contains(pid)) place = Place::returning;
  }
  for (const int pid : parked) {
    if (!wanted_.contains(pid)) report_.places[pid] = Place::leaving;
  }
  wanted_ = std::move(parked);

  wanted_changed_.notify_one();
}

ParkingReport Parking::report() {
  const std::lock_guard lock(mutex_);
  return report_;
}

void Parking::work() {
  sigset_t too_large;  // `ulimit -f` is to fail the write, and not end kiln
  sigemptyset(&too_large);
  sigaddset(&too_large, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &too_large, nullptr);
  std::map<int, ParkedProcess> processes;
  int last_to_leave = 0;
  double seconds_a_piece = 0;
  std::unique_lock lock(mutex_);
  auto& places = report_.places;
  const auto first_in = [&](Place place) {
    return std::find_if(places.begin(), places.end(), [&](const auto& one) { return one.second == place; });
  };
  while (!stopping_ || !places.empty()) {
    // In turn, since one that is slow to stop must not hold up the others.
    auto next = std::find_if(places.upper_bound(last_to_leave), places.end(),
                             [](const auto& one) { return one.second == Place::leaving; });
    if (next == places.end()) next = first_in(Place::leaving);
    if (next == places.end()) next = first_in(Place::returning);
    if (next == places.end()) {
      lock.unlock();
      std::erase_if(processes, [](auto& one) { return !one.second.is_alive(); });
      lock.lock();
      if (first_in(Place::leaving) == places.end() && first_in(Place::returning) == places.end() &&
          !stopping_)
        wanted_changed_.wait_for(lock, std::chrono::milliseconds(processes.empty() ? 10'000 : 500));
      continue;
    }
    const auto [pid, way] = *next;
    last_to_leave = pid;
    lock.unlock();
    ParkedProcess& process = processes.try_emplace(pid, pid, folder_, tracer_).first->second;
    const auto start = Clock::now();
    const Result<bool> more = way == Place::leaving ? process.move_out() : process.move_in();
    seconds_a_piece += (seconds_since(start) - seconds_a_piece) / 32;
    const bool done = !more.value_or(false);
    const bool is_fault = !more && process.is_alive();
    if (done && (way == Place::returning || !process.holds_any())) processes.erase(pid);
    lock.lock();
    report_.is_quick = seconds_a_piece < 0.04 && !is_fault;
    if (is_fault) (way == Place::leaving ? report_.trouble : report_.lost[pid]) = more.error().message;
    if (!done || places.at(pid) != way) continue;
    way == Place::leaving ? void(places[pid] = Place::parked) : void(places.erase(pid));
    changed_();
  }
}

}  // namespace kiln::governor
