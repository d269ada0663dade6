#pragma once

#include "base/temporary_folder.hpp"
#include "build/step/sandbox.hpp"

namespace kiln::build {

struct ShellCommand {
  std::string script;  // for bash
  fs::path dir;
  Environment environment;
  std::optional<Seconds> timeout;
  governor::Supervision::Jobs jobs = governor::Supervision::Jobs::governed;
  fs::path stdout_file;  // otherwise the step's log takes that too
};

// Runs the steps of one module: each gets a log, a record, and on failure an explanation.
class StepRunner {
 public:
  StepRunner(const Session& session, report::ModuleResult& result);

  // The first step that fails becomes the module's failure.
  Result<> step(const report::StepName& name, const std::function<Result<>()>& work);
  // A step that does nothing but fail.
  Result<> failing_step(report::Step kind, const Fault& fault) {
    return step({kind}, [&] { return failed(fault); });
  }
  // It shows at once, and in the report.
  void warn(probes::Finding finding);
  void note(const std::string& text) const { session_.observer.note(result_.module, text); }

  // The rest is for use inside a step. `cause` stands for a failure where the evidence names none.
  Result<> shell(const ShellCommand& command, Cause cause = Cause::unknown);
  // Leaves it to the caller whether the outcome is a failure.
  Result<governor::Watched> run(const ShellCommand& command);
  // Fails the step for what `run` returned. `summary` stands unless the command ran out of memory or time.
  tl::unexpected<Error> command_failed(const ShellCommand& command, const governor::Watched& watched,
                                       Cause cause = Cause::unknown, const std::string& summary = "");
  // Fails the step for a cause that the caller knows.
  tl::unexpected<Error> failed(const Fault& fault);
  void log(const std::string& text) const;
  const fs::path& log_file() const { return log_; }

  Surroundings& surroundings() { return surroundings_; }
  Isolation isolation_for(const Environment& environment) const;
  // Later commands do not find what earlier ones have left in the sandbox's /tmp.
  void empty_tmp() { own_tmp_.reset(); }
  // Keeps all but the recipe's group out of the module's folders. Each step and each command renews that.
  Result<> close_folders() const;

  const Session& session() const { return session_; }
  report::ModuleResult& result() { return result_; }
  governor::JobContext& jobs() { return jobs_; }

 private:
  std::vector<fs::path> folders_to_close() const;

  const Session& session_;
  report::ModuleResult& result_;
  Surroundings surroundings_;
  std::optional<gid_t> group_of_old_install_;  // if that was closed when this began
  std::optional<TemporaryFolder> own_tmp_;
  governor::JobContext jobs_;
  fs::path log_;
  std::optional<report::Failure> failure_;
};

}  // namespace kiln::build
