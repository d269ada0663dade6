#include "memory/governor.hpp"

#include <unistd.h>

#include "base/interrupt.hpp"

namespace kiln {

Result<std::unique_ptr<Governor>> Governor::start(GovernorOptions options) {
  JobServer server = KILN_TRY(JobServer::open(options.more_programs, options.reach));
  std::unique_ptr<OwnCgroup> own;
  if (!options.cgroup.empty()) {
    const Bytes left = options.budget.bytes -
                       read_process(getpid()).value_or(ProcessSample{}).resident;  // kiln stays outside
    own = KILN_TRY(OwnCgroup::create(options.cgroup, std::max(left, kMiB)));
  }
  return std::make_unique<Governor>(std::move(options), std::move(server), std::move(own));
}

Governor::Governor(GovernorOptions options, JobServer server, std::unique_ptr<OwnCgroup> own_cgroup)
    : options_(std::move(options)),
      server_(std::move(server)),
      own_cgroup_(std::move(own_cgroup)),
      cgroup_(own_cgroup_ ? own_cgroup_->cgroup() : Cgroup::find("/", "memory")),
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
  server_.wake();
  thread_.join();
}

MemoryUsage Governor::usage() {
  const std::lock_guard lock(mutex_);
  // Past the budget the peak is exact, and the parts are still sums that count shared pages many times.
  usage_.ungoverned_peak = std::min(usage_.ungoverned_peak, usage_.peak);
  return usage_;
}

Governor::Watch* Governor::watch_of(int id) {
  const auto found =
      std::find_if(watches_.begin(), watches_.end(), [&](const Watch& watch) { return watch.id == id; });
  return found == watches_.end() ? nullptr : &*found;
}

Scheduler::Room Governor::room() const {
  const Bytes ceiling = std::min(ceiling_, available_);
  // Room for every busy CPU to go on growing until the next sample, and until a stop takes effect.
  const int growing = std::clamp(scheduler_.count(Job::State::running), 1, options_.cpus);
  return {ceiling - std::min(ceiling / 6, ceiling / 64 + growing * 24 * kMiB), sample_.other};
}

Seconds Governor::sampling_interval() const {
  constexpr double kGrowthPerCpu = 3.0 * kGiB;  // a second: about as fast as the kernel hands out pages
  const double until_full =
      static_cast<double>(room().usable - sample_.total) / (kGrowthPerCpu * options_.cpus);
  const double cost = sampling_cost_.count();
  double interval = std::clamp(until_full, std::min(0.003 + 2 * cost, 0.05), std::max(0.1, 200 * cost));
  // A job that will mostly sleep shows that early, so a long compile need not be watched so closely.
  if (scheduler_.waits_for_cpu())
    interval = std::min(interval, std::max({0.005, 20 * cost, scheduler_.age_of_youngest() / 4}));
  if (scheduler_.count(Job::State::stopping) > 0) interval = std::min(interval, 0.01);
  return Seconds(std::min(interval, 0.5));
}

void Governor::loop() {
  std::unique_lock lock(mutex_);
  auto last_sample = Clock::now();
  while (!stopping_) {
    std::vector<int> sockets;
    for (const Job& job : scheduler_.jobs) sockets.push_back(job.socket.get());
    const Seconds pause = sampling_interval() - (Clock::now() - last_sample);
    lock.unlock();
    const std::vector<int> ready = server_.wait(sockets, pause);
    lock.lock();
    serve_launchers(ready);
    if (Clock::now() - last_sample >= sampling_interval()) {
      last_sample = Clock::now();
      take_sample();
      sampling_cost_ = std::min<Seconds>(Clock::now() - last_sample,
                                         2 * sampling_cost_ + Seconds(0.0002));  // being preempted is no cost
      enforce_budget();
      review_deferred_jobs();
    }
    for (Job* job : scheduler_.admit(room())) {
      job->oom_kills_before = oom_kills_;
      JobServer::reply(*job, launcher::Reply::go);
    }
  }
}

Result<Watched> Governor::run(Command command, const Supervision& supervision) {
  std::unique_lock lock(mutex_);
  const int id = next_watch_++;
  if (supervision.jobs == Supervision::Jobs::governed) server_.enlist(command.environment, id);
  if (own_cgroup_) command.cgroup = cgroup_.dirs.front();
  folders_.try_emplace(supervision.context.dir, supervision.context.dir);

  const auto attempt = [&](bool& again) -> Result<Watched> {
    Process process = KILN_TRY(Process::start(command, supervision.stdout_fd, supervision.stderr_fd));
    const auto watch =
        watches_.insert(watches_.end(), {.id = id, .root = process.pid(), .context = &supervision.context});
    lock.unlock();
    const Outcome outcome = process.wait([&] {
      lock.lock();
      const bool go_on = !watch->must_stop;
      const Bytes in_use = sample_.total;
      lock.unlock();
      if (supervision.progress) supervision.progress(in_use);
      return go_on;
    });
    lock.lock();
    check_kernel();
    Watched watched{outcome, std::max(watch->peak, outcome.largest_process), watch->incident};
    if (watch->must_stop && !watch->run_again_alone && outcome.ok())
      watched.outcome.exit_code = 1;  // it hid the failure
    usage_.add_sample(seconds_since(started_),
                      outcome.largest_process > usage_.peak ? outcome.largest_process : sample_.total);
    again = watch->run_again_alone && !interrupted();
    watches_.erase(watch);
    command_ended_.notify_all();
    return watched;
  };

  bool again = false;
  command_ended_.wait(lock, [&] { return wanting_solitude_ == 0; });
  auto watched = attempt(again);
  if (!again) return watched;
  ++wanting_solitude_;
  command_ended_.wait(lock, [&] { return watches_.empty(); });
  watched = attempt(again);
  --wanting_solitude_;
  command_ended_.notify_all();
  return watched;
}

}  // namespace kiln
