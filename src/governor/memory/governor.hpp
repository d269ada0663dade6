#pragma once

#include <mutex>
#include <thread>

#include "governor/memory/job_server.hpp"
#include "governor/memory/job_tree.hpp"
#include "governor/memory/needs.hpp"
#include "governor/memory/outside_work.hpp"
#include "governor/memory/own_cgroup.hpp"
#include "governor/memory/ram_folder.hpp"
#include "governor/memory/restraint.hpp"
#include "governor/memory/scheduler.hpp"
#include "governor/memory/supervisor.hpp"
#include "governor/memory/suspension.hpp"

namespace kiln::governor {

struct GovernorOptions {
  Budget budget;
  int slots = 1;  // jobs at once, over all commands
  int cpus = 1;
  Strings more_programs;                         // to admit like compilers
  fs::path cgroup;                               // a folder to make a cgroup in, or empty
  std::vector<fs::path> parking_folders;         // to choose from, for the memory of paused jobs
  std::function<void(const std::string&)> warn;  // of what cannot be governed; called from any thread
};

// Runs commands, from any number of threads, and keeps all of them together within one budget. A thread of
// its own samples their processes (governor_watch.cpp) and follows each job's life (governor_jobs.cpp).
class Governor final : public Supervisor {
 public:
  static Result<std::unique_ptr<Governor>> start(GovernorOptions options);
  Governor(GovernorOptions options, std::unique_ptr<OwnCgroup> own_cgroup, Fd wakeup);
  ~Governor() override;

  Result<Watched> run(Command command, const Supervision& supervision) override;

  const Budget& budget() const override { return options_.budget; }
  Clock::time_point started() const override { return started_; }
  MemoryUsage usage() override;

 private:
  struct Watch {
    int id = 0;
    int root = 0;
    const Supervision* supervision = nullptr;
    Bytes size = 0;
    Bytes peak = 0;
    Bytes file_pages = 0;  // the most that one of its processes had mapped
    ProcessSample largest;
    Seconds paused{0};  // which its timeout has yet to be put off by
    std::optional<MemoryIncident> incident;
    bool must_stop = false;

    JobContext& context() const { return supervision->context; }
  };
  struct Sample {
    std::vector<ProcessSample> processes;
    Bytes total = 0;
    Bytes other = 0;   // outside all jobs
    Bytes growth = 0;  // the most between two recent samples
    Bytes burst = 0;   // the most that jobs without a history have ever grown in 10 ms
  };

  void prepare();
  void warn(const std::string& text);
  void loop();
  std::vector<int> wait(std::unique_lock<std::mutex>& lock, Seconds time);
  void suspend();
  Watch* watch_of(int id);
  Scheduler::Room room() const;
  Seconds sampling_interval() const;

  void take_sample(ProcessTable::Depth depth, double elapsed);
  void note_sizes(const JobCensus& census, Bytes beyond_processes, double elapsed);
  void check_kernel();
  void check_lost();
  void enforce_budget();
  void review_what_can_pause();
  void resolve_overrun();
  MemoryIncident incident_for(const Watch& watch, const Job* job, Witness witness,
                              const std::string& obstacle = "") const;

  void serve_launchers(const std::vector<int>& ready);
  void job_is_ready(Job& job, const launcher::Request& request);
  void job_ended(Job& job, const JobServer::Message& message);
  void take_on(Job& job);
  void identify(Job& job, const Watch& watch);
  void note_eviction(Job& job, RerunReason reason);
  void learn_program(const Job& job);
  void finish(Job& job);
  void give_up_on(Job& job, Witness witness, const std::string& obstacle = "");
  Job* job_led_by(int pid);

  const GovernorOptions options_;
  const std::unique_ptr<OwnCgroup> own_cgroup_;
  const probes::Cgroup cgroup_;
  const Fd wakeup_;
  const Suspension suspension_{wakeup_.get()};
  const Clock::time_point started_ = Clock::now();
  bool kernel_enforces_ = false;
  Bytes ceiling_;  // the budget, or less where the kernel has shown that there is less
  Bytes available_ = kUnlimited;
  std::int64_t oom_kills_;

  std::mutex mutex_;  // for all below
  std::optional<JobServer> server_;
  std::optional<Restraint> restraint_;  // from the first command on
  std::string why_no_parking_;
  Scheduler scheduler_;
  ProcessTable table_;
  OutsideWork outside_work_;
  std::map<int, int> outside_;
  RamFolders folders_;
  std::list<Watch> watches_;
  Sample sample_;
  Bytes own_size_ = 0;
  MemoryUsage usage_;
  Needs needs_;
  Restraint::Brake brake_ = Restraint::Brake::off;
  Seconds sampling_cost_{0};
  Clock::time_point sampled_ = started_;
  Clock::time_point reviewed_;
  Clock::time_point last_event_;  // when a job that takes a slot started or ended
  std::optional<Clock::time_point> over_since_;
  int next_watch_ = 1;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace kiln::governor
