#pragma once

#include "base/process.hpp"
#include "base/temporary_folder.hpp"
#include "governor/launcher/protocol.hpp"
#include "governor/memory/job.hpp"

namespace kiln::governor {

// The governor's end of the conversation with launchers.
class JobServer {
 public:
  struct Message {
    launcher::Request request;
    std::string output;  // of a job that failed
  };

  // Whether another kiln's launcher is in this process. It then admits this kiln's jobs too.
  static bool is_nested();
  // `programs` are to ask like compilers.
  static Result<JobServer> open(const Strings& programs);

  // The library to preload into a command.
  fs::path library() const { return folder_.path() / launcher::kLibraryName; }
  // From now on, programs with this process name ask before they start.
  void call_in(const std::string& name);

  int listener() const { return listener_.get(); }
  // Adds a job for some of the launchers that have connected.
  void accept_some(Jobs& jobs) const;

  // The launcher's next message, if it has one. Once it has gone, the job's socket is closed.
  static std::optional<Message> receive(Job& job);
  static void reply(const Job& job, launcher::Reply reply);

 private:
  explicit JobServer(TemporaryFolder folder) : folder_(std::move(folder)) {}
  Result<> mark(const std::string& name) const;

  TemporaryFolder folder_;
  Fd listener_{-1};
  std::set<std::string> called_in_;
};

}  // namespace kiln::governor
