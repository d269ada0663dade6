#include "build/governed_command.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "base/interrupt.hpp"
#include "base/sha256.hpp"
#include "step/explain.hpp"

namespace kiln {
namespace {

// Copies what a command writes to a descriptor and to the log.
class Tee {
 public:
  Tee(Pipe pipe, int to, const Fd& log) : input_(std::move(pipe.write)) {
    thread_ = std::jthread([from = std::move(pipe.read), out = Fd(fcntl(to, F_DUPFD_CLOEXEC, 3)), &log] {
      // A reader that has gone, like `head`, must not end the build.
      sigset_t broken_pipe;
      sigemptyset(&broken_pipe);
      sigaddset(&broken_pipe, SIGPIPE);
      pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
      std::array<char, 65536> block;
      for (ssize_t count = 0;
           (count = TEMP_FAILURE_RETRY(read(from.get(), block.data(), block.size()))) > 0;) {
        for (const Fd* target : {&out, &log})
          (void)write_all(*target, {block.data(), static_cast<std::size_t>(count)});
      }
    });
  }
  int input() const { return input_.get(); }

 private:
  std::jthread thread_;  // joined after the input has closed
  Fd input_;
};

Result<Watched> run_with_log(const Session& session, const Command& command, JobContext& jobs,
                             const fs::path& log_file, std::array<int, 2> outputs) {
  KILN_TRY(make_dirs(log_file.parent_path()));
  const Fd log = KILN_TRY(open_file(log_file, O_WRONLY | O_CREAT | O_APPEND));
  const Tee out(KILN_TRY(Pipe::open()), outputs[0], log);
  const Tee err(KILN_TRY(Pipe::open()), outputs[1], log);
  return session.governor.run(command, {jobs, Supervision::Jobs::governed, out.input(), err.input()});
}

}  // namespace

ModuleResult run_governed(const Session& session, Command command, int stdout_fd, int stderr_fd) {
  ModuleResult result{.module = printable(shell_join(command.argv), 60), .status = RunStatus::success};
  JobContext jobs{.module = result.module, .dir = fs::current_path()};
  const fs::path history =
      session.store.history_file("run/" + sha256_of_text(jobs.dir.string()).substr(0, 16));
  const auto stored = MemoryHistory::load(history);
  jobs.known = stored.value_or(MemoryHistory{});
  command.foreground = true;

  StepRecord step{.name = {Step::run},
                  .started = seconds_since(session.start),
                  .log = session.options.log_dir / "run.log"};
  const auto watched = run_with_log(session, command, jobs, step.log, {stdout_fd, stderr_fd});
  result.seconds = step.seconds = seconds_since(session.start) - step.started;
  result.peak_memory = step.peak_memory = watched ? watched->peak : 0;
  if (!watched || !watched->outcome.ok()) {
    Failure failure = watched ? explain_command(*watched, step.log, std::nullopt, Cause::unknown,
                                                jobs.dir == "/" ? "" : jobs.dir)
                              : explain_error(watched.error());
    if (interrupted()) failure = {.cause = Cause::killed, .summary = "interrupted"};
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

}  // namespace kiln
