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
  // Fails the step for what `run` returned. `cause` stands where the evidence names none.
  tl::unexpected<Error> command_failed(const ShellCommand& command, const Watched& watched,
                                       const std::string& cause = "unknown");
  // Fails the step for a cause that the caller knows.
  tl::unexpected<Error> failed(const std::string& cause, const std::string& summary,
                               const std::string& advice = "");
  void log(const std::string& text) const;
  const fs::path& log_file() const { return log_; }

  // From now on, commands see the transaction's new tree.
  void install_through(const Transaction* transaction) { transaction_ = transaction; }

  const Session& session() const { return session_; }
  ModuleResult& result() { return result_; }
  JobContext& jobs() { return jobs_; }

 private:
  const Session& session_;
  ModuleResult& result_;
  const Transaction* transaction_ = nullptr;
  JobContext jobs_;
  fs::path log_;
  std::optional<Failure> failure_;
};

}  // namespace kiln
