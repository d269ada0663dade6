#include "governor/memory/governor.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>

#include "base/interrupt.hpp"

namespace kiln::governor {

Result<std::unique_ptr<Governor>> Governor::start(GovernorOptions options) {
  Fd wakeup(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!wakeup) return fail_errno("cannot start the governor");
  std::unique_ptr<OwnCgroup> own;
  if (!options.cgroup.empty()) {
    const Bytes left =
        options.budget.bytes - read_process(getpid()).value_or(ProcessSample{}).size;  // kiln stays outside
    own = KILN_TRY(OwnCgroup::create(options.cgroup, std::max(left, kMiB)));
  }
  return std::make_unique<Governor>(std::move(options), std::move(own), std::move(wakeup));
}

Governor::Governor(GovernorOptions options, std::unique_ptr<OwnCgroup> own_cgroup, Fd wakeup)
    : options_(std::move(options)),
      own_cgroup_(std::move(own_cgroup)),
      cgroup_(own_cgroup_ ? own_cgroup_->cgroup() : probes::Cgroup::find("/", "memory")),
      wakeup_(std::move(wakeup)),
      ceiling_(options_.budget.bytes),
      oom_kills_(cgroup_.oom_kills().value_or(0)),
      scheduler_(options_.slots, options_.cpus) {
  if (const auto limit = cgroup_.memory_limit()) {
    kernel_enforces_ = limit->first <= ceiling_;
    // What the rest of the job or container holds already is not to be had.
    ceiling_ = std::min(ceiling_, limit->first - cgroup_.unreclaimable(limit->second.parent_path()));
  }
  thread_ = std::thread([this] { loop(); });
}

Governor::~Governor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  eventfd_write(wakeup_.get(), 1);
  thread_.join();
}

void Governor::warn(const std::string& text) {
  usage_.warnings.push_back(text);
  if (options_.warn) options_.warn(text);
}

// Before the first command, so that a run with none has nothing to be warned of.
void Governor::prepare() {
  const Result<fs::path> folder = choose_parking_folder(options_.parking_folders);
  restraint_.emplace(folder.value_or(""), [this] { eventfd_write(wakeup_.get(), 1); });
  if (!folder) why_no_parking_ = folder.error().message;
  if (!folder && !options_.parking_folders.empty()) {
    warn(fmt::format("no job can be paused ({}), so only plain compiles and links can make room for others",
                     why_no_parking_));
  }
  if (JobServer::is_nested()) {
    if (options_.slots < std::numeric_limits<int>::max() || !options_.more_programs.empty())
      warn("the kiln that runs this one admits the jobs, by its own -j and --govern; both budgets hold");
  } else if (auto server = JobServer::open(options_.more_programs)) {
    server_.emplace(*std::move(server));
  } else {
    warn(fmt::format("jobs will start without admission, and -j will not hold ({})", server.error().message));
  }
}

MemoryUsage Governor::usage() {
  const std::lock_guard lock(mutex_);
  // What it has just fitted in is enough, with or without a share to spare.
  usage_.least = std::min(needs_.least(), usage_.peak <= budget().bytes ? budget().bytes : kUnlimited);
  usage_.enough = needs_.enough(options_.slots, options_.cpus);
  return usage_;
}

Governor::Watch* Governor::watch_of(int id) {
  const auto found =
      std::find_if(watches_.begin(), watches_.end(), [&](const Watch& watch) { return watch.id == id; });
  return found == watches_.end() ? nullptr : &*found;
}

Scheduler::Room Governor::room() const {
  const Bytes ceiling = std::min(ceiling_, available_);
  // Jobs that only hand each other the turn have stopped growing, and may fit together without that margin.
  const bool take_turns = std::any_of(scheduler_.jobs.begin(), scheduler_.jobs.end(),
                                      [](const Job& job) { return job.futile_turns > 2; });
  const int growing = take_turns ? 0 : std::clamp(scheduler_.count(Job::State::running), 1, options_.cpus);
  const Bytes for_bursts = take_turns ? 0 : std::min(2 * sample_.burst, ceiling / 24);
  const Bytes margin = std::min(ceiling / 6, margin_below(ceiling, growing) + for_bursts);
  // A build that grows slowly needs little of the margin, unless the kernel kills at the first byte beyond.
  const Bytes needed = kernel_enforces_ ? margin : std::clamp(8 * sample_.growth, margin / 4, margin);
  return {ceiling - margin, sample_.other, margin - needed};
}

Seconds Governor::sampling_interval() const {
  constexpr double kGrowthPerCpu = 3.0 * kGiB;  // a second: about as fast as the kernel hands out pages
  const double until_full =
      static_cast<double>(room().usable - sample_.total) / (kGrowthPerCpu * options_.cpus);
  const double cost = sampling_cost_.count();
  double interval = std::clamp(until_full, std::min(0.003 + 2 * cost, 0.05), std::max(0.1, 200 * cost));
  // A job that will mostly sleep shows that early, so a long compile need not be watched so closely.
  if (scheduler_.waits_for_cpu())
    interval = std::min(interval, std::max({0.005, 10 * cost, seconds_since(last_event_) / 4}));
  if (scheduler_.relief_coming()) interval = std::min(interval, 0.01);
  return Seconds(std::min(interval, 0.5));
}

// Returns the descriptors that have something to say.
std::vector<int> Governor::wait(std::unique_lock<std::mutex>& lock, Seconds time) {
  std::vector<pollfd> watched{{wakeup_.get(), POLLIN, 0}};
  if (server_) watched.push_back({server_->listener(), POLLIN, 0});
  for (const Job& job : scheduler_.jobs) {
    if (job.socket) watched.push_back({job.socket.get(), POLLIN, 0});
  }
  lock.unlock();
  poll(watched.data(), watched.size(), static_cast<int>(std::max(0.0, time.count() * 1000 + 0.999)));
  lock.lock();
  if (eventfd_t count = 0; watched[0].revents != 0) eventfd_read(wakeup_.get(), &count);
  std::vector<int> ready;
  for (const auto& one : watched) {
    if (one.revents != 0) ready.push_back(one.fd);
  }
  return ready;
}

// Nothing may go on growing while nobody watches.
void Governor::suspend() {
  const auto start = Clock::now();
  std::set<int> stopped;
  for (bool more = true; std::exchange(more, false);) {
    take_sample(ProcessTable::Depth::full, 0);
    for (const auto& process : sample_.processes) {
      if (process.pid != process.root && !process.is_stopped() && kill(process.pid, SIGSTOP) == 0)
        more = stopped.insert(process.pid).second || more;
    }
  }
  Suspension::carry_out();
  for (const int pid : stopped) kill(pid, SIGCONT);
  sampled_ = last_event_ = Clock::now();
  over_since_.reset();
  for (Watch& watch : watches_) watch.paused += sampled_ - start;
}

void Governor::loop() {
  std::unique_lock lock(mutex_);
  Clock::time_point fully_sampled;
  while (!stopping_) {
    const std::vector<int> ready = wait(lock, sampling_interval() - (Clock::now() - sampled_));
    if (Suspension::is_requested()) suspend();
    serve_launchers(ready);
    const auto now = Clock::now();
    const bool is_due = now - sampled_ >= sampling_interval() || has(ready, wakeup_.get());
    if (is_due) {
      const bool is_full = now - fully_sampled >= std::max<Seconds>(Seconds(0.09), 50 * sampling_cost_);
      if (is_full) fully_sampled = now;
      take_sample(is_full ? ProcessTable::Depth::full : ProcessTable::Depth::quick,
                  Seconds(now - std::exchange(sampled_, now)).count());
      sampling_cost_ = std::min<Seconds>(Clock::now() - now,
                                         2 * sampling_cost_ + Seconds(0.0002));  // being preempted is no cost
      enforce_budget();
    }
    bool resumes = false;
    for (Job* job : scheduler_.admit(room())) {
      if (job->takes_slot) last_event_ = now;
      resumes = resumes || !job->awaits_leave;
      if (!std::exchange(job->awaits_leave, false)) continue;
      job->oom_kills_before = oom_kills_;
      const bool is_tight =
          room().usable - room().other < 4 * std::max(256 * kMiB, scheduler_.forecast.largest());
      JobServer::reply(*job, is_tight ? launcher::Reply::narrowly : launcher::Reply::go);
    }
    if (restraint_ && (is_due || resumes)) restraint_->apply(scheduler_.jobs, brake_);
  }
}

Result<Watched> Governor::run(Command command, const Supervision& supervision) {
  std::unique_lock lock(mutex_);
  if (!restraint_) {
    prepare();
    eventfd_write(wakeup_.get(), 1);
  }
  const bool governed = supervision.jobs == Supervision::Jobs::governed;
  if (governed && server_) {
    command.preload = server_->library();
    for (const auto& name : supervision.context.heavy_programs()) server_->call_in(name);
  }
  if (own_cgroup_) command.cgroup = cgroup_.dirs.front();
  folders_.add(supervision.context.dir, RamFolders::Use::build);
  const std::string temporary = value_of(command.environment, "TMPDIR");
  folders_.add(temporary.empty() ? "/tmp" : temporary, RamFolders::Use::temporary);

  Process process = KILN_TRY(Process::start(command, supervision.stdout_fd, supervision.stderr_fd));
  const auto watch = watches_.insert(
      watches_.end(), {.id = next_watch_++, .root = process.pid(), .supervision = &supervision});
  if (!governed) {
    scheduler_.take_on(scheduler_.jobs.emplace_back(Job{.kind = Job::Kind::command,
                                                        .takes_slot = false,
                                                        .can_park = restraint_->can_park(),
                                                        .command = watch->id,
                                                        .leader = watch->root}));
  }

  lock.unlock();
  std::optional<SharedSignals> signals;
  if (command.foreground) signals.emplace(process.pid());
  const Outcome outcome = process.wait([&] {
    lock.lock();
    const bool go_on = !watch->must_stop;
    const Bytes in_use = sample_.total;
    process.extend_timeout(std::exchange(watch->paused, {}));
    lock.unlock();
    if (supervision.progress) supervision.progress(in_use);
    return go_on;
  });
  if (signals && !outcome.ok()) SharedSignals::command_failed();
  signals.reset();
  lock.lock();
  std::vector<int> last_words;
  for (const Job& job : scheduler_.jobs) {
    if (job.command == watch->id) last_words.push_back(job.socket.get());
  }
  serve_launchers(last_words);
  check_kernel();
  for (Job& job : scheduler_.jobs) {
    if (job.command == watch->id && outcome.ok()) finish(job);
    if (job.command == watch->id) job.is_over = true;
  }
  std::erase_if(scheduler_.jobs, [](const Job& job) { return job.is_over; });
  const Bytes unseen = std::min(
      peak_between_samples(outcome.largest_process, outcome.page_faults, watch->file_pages), budget().bytes);
  Watched watched{outcome, std::max(watch->peak, unseen), watch->incident};
  if (watch->must_stop && outcome.ok()) watched.outcome.exit_code = 1;  // it hid the failure
  usage_.add_sample(seconds_since(started_), unseen > usage_.peak ? unseen : sample_.total);
  watches_.erase(watch);
  if (!scheduler_.jobs.empty() || !outside_.empty()) eventfd_write(wakeup_.get(), 1);
  return watched;
}

}  // namespace kiln::governor
