#include "build/governed_command.hpp"

#include <fcntl.h>

#include <array>

#include "base/interrupt.hpp"
#include "base/sha256.hpp"
#include "build/relay.hpp"
#include "build/step/explain.hpp"

namespace kiln::build {
namespace {

Result<governor::Watched> run_with_log(const Session& session, const Command& command,
                                       governor::JobContext& jobs, const fs::path& log_file,
                                       std::array<int, 2> outputs) {
  KILN_TRY(make_dirs(log_file.parent_path()));
  const Fd log = KILN_TRY(open_file(log_file, O_WRONLY | O_CREAT | O_APPEND));
  const auto out = KILN_TRY(Relay::open(outputs[0], log));
  // One pipe for both keeps their lines in order.
  const auto err = is_same_file(outputs[0], outputs[1]) ? nullptr : KILN_TRY(Relay::open(outputs[1], log));
  const Relay& errors = err ? *err : *out;
  governor::Watched watched = KILN_TRY(session.governor.run(command, {jobs,
                                                                      governor::Supervision::Jobs::governed,
                                                                      out->input(),
                                                                      errors.input(),
                                                                      {},
                                                                      errors.is_logged() ? nullptr : &log}));
  KILN_TRY(out->finish());
  if (err) KILN_TRY(err->finish());
  return watched;
}

}  // namespace

report::ModuleResult run_governed(const Session& session, Command command, int stdout_fd, int stderr_fd) {
  report::ModuleResult result{.module = printable(shell_join(command.argv), 60),
                              .status = report::RunStatus::success};
  governor::JobContext jobs{.module = result.module, .dir = fs::current_path()};
  const fs::path history =
      session.store.history_file("run/" + sha256_of_text(jobs.dir.string()).substr(0, 16));
  const auto stored = governor::MemoryHistory::load(history);
  jobs.known = stored.value_or(governor::MemoryHistory{});
  command.foreground = true;

  report::StepRecord step{.name = {report::Step::run},
                          .started = seconds_since(session.start),
                          .log = session.options.log_dir / "run.log"};
  const auto watched = run_with_log(session, command, jobs, step.log, {stdout_fd, stderr_fd});
  result.seconds = step.seconds = seconds_since(session.start) - step.started;
  result.peak_memory = step.peak_memory = watched ? watched->peak : 0;
  if (!watched || !watched->outcome.ok()) {
    report::Failure failure =
        watched
            ? explain_command(*watched, step.log, std::nullopt, Cause::unknown,
                              {.site = session.options.patterns, .folder = jobs.dir == "/" ? "" : jobs.dir})
            : explain_error(watched.error());
    if (interrupted()) {
      const auto exit_code = failure.exit_code;
      failure = {.cause = Cause::killed, .summary = "interrupted"};
      failure.exit_code = exit_code;
    }
    failure.step = step.name;
    failure.log = step.log;
    result.fail_with(std::move(failure));
  }
  step.status = result.status;
  result.steps = {step};

  jobs.known.update(jobs.learned);
  const Result<> saved = !stored                           ? tl::unexpected(stored.error())
                         : jobs.learned.heaviest().empty() ? Result<>()
                                                           : jobs.known.save(history);
  if (!saved) session.observer.note("kiln", "the memory history was not saved: " + saved.error().message);
  return result;
}

}  // namespace kiln::build
