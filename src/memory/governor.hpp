#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "memory/history.hpp"
#include "memory/incident.hpp"
#include "memory/job_server.hpp"
#include "memory/own_cgroup.hpp"
#include "memory/process_table.hpp"
#include "memory/ram_folder.hpp"
#include "memory/supervisor.hpp"
#include "memory/usage.hpp"

namespace kiln {

struct GovernorOptions {
  Budget budget;
  int slots = 1;  // jobs at once, over all commands
  int cpus = 1;
  Strings more_programs;  // to govern like compilers
  fs::path cgroup;        // a folder to make a cgroup in, or empty
  JobServer::Reach reach = JobServer::Reach::this_network;
};

// Runs commands, from any number of threads, and keeps all of them together within one budget. A thread of
// its own samples their processes (governor_watch.cpp) and answers their launchers (governor_jobs.cpp).
class Governor final : public Supervisor {
 public:
  static Result<std::unique_ptr<Governor>> start(GovernorOptions options);
  Governor(GovernorOptions options, JobServer server, std::unique_ptr<OwnCgroup> own_cgroup);
  ~Governor() override;

  Result<Watched> run(Command command, const Supervision& supervision) override;

  const Budget& budget() const override { return options_.budget; }
  Clock::time_point started() const override { return started_; }
  MemoryUsage usage() override;

 private:
  struct Watch {
    int id = 0;
    int root = 0;
    JobContext* context = nullptr;
    Bytes peak = 0;
    Bytes settled_peak = 0;  // before the latest sample, which may yet be corrected
    Bytes ungoverned = 0;
    ProcessSample largest;
    std::optional<MemoryIncident> incident;
    bool must_stop = false;
    bool run_again_alone = false;
  };
  struct Sample {
    std::vector<ProcessSample> processes;
    Bytes total = 0;
    Bytes beyond_processes = 0;  // kiln and folders in RAM
    Bytes other = 0;             // all but the running jobs
    Bytes ungoverned = 0;        // in processes that are neither jobs nor launchers
    bool ungoverned_busy = false;
  };

  void loop();
  Watch* watch_of(int id);
  Scheduler::Room room() const;
  Seconds sampling_interval() const;

  void take_sample();
  void assign_to_jobs();
  void check_kernel();
  void enforce_budget();
  void resolve_overrun(Job* last_job);
  MemoryIncident incident_for(const Watch& watch, const Job* job, Witness witness) const;

  void serve_launchers(const std::vector<int>& ready);
  void job_is_ready(Job& job, const launcher::Request& request);
  void job_ended(Job& job, const launcher::Request& request);
  void note_rerun(Job& job, RerunReason reason);
  void give_up_on(const Job& job, Witness witness);
  void review_deferred_jobs();

  const GovernorOptions options_;
  const JobServer server_;
  const std::unique_ptr<OwnCgroup> own_cgroup_;
  const Cgroup cgroup_;
  const Clock::time_point started_ = Clock::now();
  bool kernel_enforces_ = false;
  Bytes ceiling_;  // the budget, or less where the kernel has shown that there is less
  Bytes available_ = kUnlimited;
  std::int64_t oom_kills_;

  std::mutex mutex_;  // for all below
  std::condition_variable command_ended_;
  Scheduler scheduler_;
  ProcessTable table_;
  std::list<Watch> watches_;
  std::map<fs::path, RamFolder> folders_;
  Sample sample_;
  MemoryUsage usage_;
  Seconds sampling_cost_{0};
  int samples_over_ = 0;
  Clock::time_point over_since_;
  Clock::time_point reviewed_;
  int next_watch_ = 1;
  int wanting_solitude_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace kiln
