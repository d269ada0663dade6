#pragma once

#include "build/session.hpp"

namespace kiln {

struct ShellCommand {
  std::string script;  // for bash
  fs::path dir;
  Environment environment;
  std::optional<Seconds> timeout;
  Supervision::Jobs jobs = Supervision::Jobs::governed;
  fs::path stdout_file;  // otherwise the step's log takes that too
};

// Runs the steps of one module: each gets a log, a record, and on failure an explanation.
class StepRunner {
 public:
  StepRunner(const Session& session, ModuleResult& result);

  // The first step that fails becomes the module's failure.
  Result<> step(const std::string& name, const std::function<Result<>()>& action);

  // The rest is for use inside a step.
  Result<> shell(const ShellCommand& command);
  // Leaves it to the caller whether the outcome is a failure.
  Result<Watched> run(const ShellCommand& command);
  // Fails the step for what `run` returned. `cause` stands where the evidence names none, and `summary`
  // unless the command ran out of memory or time.
  tl::unexpected<Error> command_failed(const ShellCommand& command, const Watched& watched,
                                       const std::string& cause = "unknown", const std::string& summary = "");
  // Fails the step for a cause that the caller knows.
  tl::unexpected<Error> failed(const std::string& cause, const std::string& summary,
                               const std::string& advice = "");
  void log(const std::string& text) const;
  const fs::path& log_file() const { return log_; }

  // From now on, commands see the transaction's new tree.
  void install_through(const Transaction* transaction) { transaction_ = transaction; }

  // Commands then keep the module's lock, so that none of them writes to a store that another kiln has
  // settled.
  void hold(int lock) { lock_ = lock; }

  const Session& session() const { return session_; }
  ModuleResult& result() { return result_; }
  JobContext& jobs() { return jobs_; }

 private:
  const Session& session_;
  ModuleResult& result_;
  const Transaction* transaction_ = nullptr;
  int lock_ = -1;
  JobContext jobs_;
  fs::path log_;
  std::optional<Failure> failure_;
};

}  // namespace kiln
