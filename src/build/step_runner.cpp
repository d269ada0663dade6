#include "build/step_runner.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "build/disk.hpp"
#include "build/explain.hpp"
#include "build/reproduce.hpp"

namespace kiln {
namespace {

// The last "[ 45%]" of CMake's makefiles or "[12/300]" of Ninja.
std::string progress_in(const fs::path& log) {
  static const Pattern mark(R"((?s).*\[ *(\d+%|\d+/\d+)\])");
  const Strings found = mark.groups(read_tail(log, 8 * kKiB));
  return found.empty() ? "" : found[1];
}

}  // namespace

StepRunner::StepRunner(const Session& session, ModuleResult& result)
    : session_(session), result_(result), jobs_{.module = result.module} {}

Result<> StepRunner::step(const std::string& name, const std::function<Result<>()>& action) {
  static const Pattern unsafe(R"([^\w.-]+)");
  log_ = session_.options.log_dir / result_.module /
         fmt::format("{:02}-{}.log", result_.steps.size() + 1, unsafe.replace(name, "-").substr(0, 100));
  result_.steps.push_back({.name = name, .started = seconds_since(session_.start), .log = log_});
  session_.observer.step_started(result_.module, name);
  failure_.reset();

  Result<> done = interrupted() ? fail("interrupted") : make_dirs(log_.parent_path());
  if (done) done = append_file(log_, "");
  if (done) done = action();

  StepRecord& record = result_.steps.back();
  record.status = done ? "success" : "failed";
  record.seconds = seconds_since(session_.start) - record.started;
  record.peak_memory =
      std::max(record.peak_memory, read_process(getpid()).value_or(ProcessSample{}).resident);
  result_.seconds += record.seconds;
  result_.peak_memory = std::max(result_.peak_memory, record.peak_memory);
  session_.observer.step_finished(result_.module, record);
  if (done) return {};

  log("kiln: " + done.error().message);
  Failure failure = failure_.value_or(explain_error(done.error()));
  // On a full disk, even the log that would say so is lost.
  if (const auto full =
          failure.cause == "oom-host" ? std::nullopt : find_full_folder(session_.store, session_.options)) {
    failure.cause = "disk-full";
    failure.summary = fmt::format("no room in the {}: {}", full->name, full->found);
    failure.advice = "free some, or " + full->advice;
  }
  if (interrupted()) failure = {.cause = "killed", .summary = "interrupted"};
  failure.step = name;
  failure.log = log_;
  if (!result_.failure) result_.fail_with(std::move(failure));
  return done;
}

void StepRunner::log(const std::string& text) const { (void)append_file(log_, text + "\n"); }

Result<Watched> StepRunner::run(const ShellCommand& command) {
  log("$ " + replace_all(command.script, "\n", "\n$ "));
  const Fd log = KILN_TRY(open_file(log_, O_WRONLY | O_APPEND));
  Fd out;
  if (!command.stdout_file.empty())
    out = KILN_TRY(open_file(command.stdout_file, O_WRONLY | O_CREAT | O_TRUNC));
  const Command process{.argv = {"bash", "-c", command.script},
                        .environment = command.environment,
                        .working_dir = command.dir,
                        .timeout = command.timeout,
                        .bind = transaction_ == nullptr ? std::nullopt : transaction_->bind(),
                        .lock = lock_};
  const auto progress = [&](Bytes memory) {
    session_.observer.step_running(result_.module, progress_in(log_), memory);
  };
  Watched watched = KILN_TRY(
      session_.governor.run(process, {jobs_, command.jobs, (out ? out : log).get(), log.get(), progress}));
  Bytes& peak = result_.steps.back().peak_memory;
  peak = std::max(peak, watched.peak);
  return watched;
}

Result<> StepRunner::shell(const ShellCommand& command) {
  const Watched watched = KILN_TRY(run(command));
  if (!watched.outcome.ok()) return command_failed(command, watched);
  return {};
}

tl::unexpected<Error> StepRunner::command_failed(const ShellCommand& command, const Watched& watched,
                                                 const std::string& cause, const std::string& summary) {
  failure_ = explain_command(watched, log_, command.timeout, cause);
  if (!summary.empty() && failure_->cause != "oom-host" && failure_->cause != "timeout")
    failure_->summary = summary;
  failure_->command = printable(command.script, 1000);
  const fs::path script = fs::path(log_).replace_extension(".sh");
  std::optional<BindMount> failed_tree;
  if (transaction_ != nullptr) {
    failed_tree = {session_.store.beside_tree(result_.module, "new"), session_.store.tree(result_.module)};
  }
  if (write_file(script, reproduction_script(command, failed_tree), Executable::yes))
    failure_->script = script;
  return fail("{}", failure_->summary);
}

tl::unexpected<Error> StepRunner::failed(const std::string& cause, const std::string& summary,
                                         const std::string& advice) {
  failure_ = {.cause = cause, .summary = summary, .advice = advice};
  return fail("{}", summary);
}

}  // namespace kiln
