#pragma once

#include "base/process.hpp"
#include "launcher/protocol.hpp"
#include "memory/scheduler.hpp"

namespace kiln {

// The governor's end of the conversation with launchers.
class JobServer {
 public:
  // An abstract socket needs no folder and leaves nothing behind, but another network namespace cannot see
  // it.
  enum class Reach { this_network, any_network };
  static Result<JobServer> open(Strings more_programs, Reach reach);

  // Puts the launcher into every process of a command.
  void enlist(Environment& environment, int command) const;

  // Returns when a launcher has something to say, on wake(), or after `time`, with the sockets that are
  // ready.
  std::vector<int> wait(const std::vector<int>& sockets, Seconds time) const;
  void wake() const;

  // Adds a job for each launcher that has connected since the last call.
  void accept_all(std::list<Job>& jobs) const;

  // The launcher's next request, if it has one. Once it has gone, the job's socket is closed.
  static std::optional<launcher::Request> receive(Job& job);
  static void reply(const Job& job, launcher::Reply reply);

 private:
  static constexpr std::size_t kMostJobs =
      900;  // below the usual limit of open files; others wait to connect

  Fd listener_;
  Fd wakeup_;
  std::string socket_name_;
  std::string library_;
  std::optional<ScratchDir> socket_dir_;
  std::optional<ScratchDir> link_dir_;
  Strings more_programs_;
};

}  // namespace kiln
