#include "build/step/step_runner.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "base/secrets.hpp"
#include "build/step/closed_folders.hpp"
#include "build/step/disk.hpp"
#include "build/step/explain.hpp"
#include "build/step/reproduce.hpp"
#include "build/step/users_home.hpp"
#include "governor/memory/process_table.hpp"

namespace kiln::build {
namespace {

constexpr Seconds kWaitForBackground{30};

// The last "[ 45%]" of CMake's makefiles or "[12/300]" of Ninja.
std::string progress_in(const fs::path& log) {
  static const Pattern mark(R"((?s).*\[ *(\d+%|\d+/\d+)\])");
  const Strings found = mark.groups(read_tail(log, 8 * kKiB));
  return found.empty() ? "" : found[1];
}

}  // namespace

StepRunner::StepRunner(const Session& session, report::ModuleResult& result)
    : session_(session),
      result_(result),
      group_of_old_install_(closed_for(session.store.tree(result.module))),
      jobs_{.module = result.module} {}

Result<> StepRunner::step(const report::StepName& name, const std::function<Result<>()>& work) {
  static const Pattern unsafe(R"([^\w.-]+)");
  log_ =
      session_.options.log_dir / result_.module /
      fmt::format("{:02}-{}.log", result_.steps.size() + 1, unsafe.replace(name.text(), "-").substr(0, 100));
  result_.steps.push_back({.name = name, .started = seconds_since(session_.start), .log = log_});
  session_.observer.step_started(result_.module, name);
  failure_.reset();

  Result<> done = interrupted() ? fail("interrupted") : make_dirs(log_.parent_path());
  if (done) done = append_file(log_, "");
  if (done) done = close_folders();
  if (done) done = work();
  if (const Result<> closed = close_folders(); done) done = closed;

  report::StepRecord& record = result_.steps.back();
  record.status = done ? report::RunStatus::success : report::RunStatus::failed;
  record.seconds = seconds_since(session_.start) - record.started;
  record.peak_memory =
      std::max(record.peak_memory, governor::read_process(getpid()).value_or(governor::ProcessSample{}).size);
  result_.seconds += record.seconds;
  result_.peak_memory = std::max(result_.peak_memory, record.peak_memory);
  session_.observer.step_finished(result_.module, record);
  if (done) return {};

  log("kiln: " + done.error().message);
  report::Failure failure = failure_ ? *failure_ : explain_error(done.error());
  failure.summary = replace_all(failure.summary, session_.store.build_dir(result_.module).native() + "/", "");
  // On a full disk, even the log that would say so is lost.
  if (const auto full = failure.cause == Cause::oom_host
                            ? std::nullopt
                            : find_full_folder(session_.store, session_.options)) {
    failure.cause = Cause::disk_full;
    failure.summary = fmt::format("no room in the {}: {}", full->name, full->found);
    failure.advice = "free some, or " + full->advice;
  }
  if (interrupted()) failure = {.cause = Cause::killed, .summary = "interrupted"};
  failure.step = name;
  failure.log = log_;
  if (!result_.failure) result_.fail_with(std::move(failure));
  return done;
}

void StepRunner::log(const std::string& text) const {
  (void)append_file(log_, without_url_secrets(text) + "\n");
}

Result<governor::Watched> StepRunner::run(const ShellCommand& command) {
  log("$ " + replace_all(command.script, "\n", "\n$ "));
  const Fd log = KILN_TRY(open_file(log_, O_WRONLY | O_APPEND));
  Fd out;
  if (!command.stdout_file.empty())
    out = KILN_TRY(open_file(command.stdout_file, O_WRONLY | O_CREAT | O_TRUNC));
  if (session_.options.guard == Isolation::Guard::mounts && !own_tmp_)
    own_tmp_.emplace(
        KILN_TRY(TemporaryFolder::create(temporary_folder(session_.store, session_.options), "kiln-tmp-")));
  const bool is_check = command.jobs == governor::Supervision::Jobs::measured;
  const Command process{.argv = {"bash", "-c", command.script},
                        .environment = with_home_for(command.script, command.environment, session_.options),
                        .working_dir = command.dir,
                        .timeout = command.timeout,
                        .isolation = isolation_for(command.environment),
                        .lock = surroundings_.lock,
                        .wait_for_rest = is_check ? std::nullopt : std::optional(kWaitForBackground)};
  const Neighbours neighbours(surroundings_.transaction);
  const auto progress = [&](Bytes memory) {
    session_.observer.step_running(result_.module, progress_in(log_), memory);
  };
  std::optional<KeptClosed> kept_closed;
  if (surroundings_.only_group) kept_closed.emplace(folders_to_close(), *surroundings_.only_group);
  governor::Watched watched = KILN_TRY(
      session_.governor.run(process, {jobs_, command.jobs, (out ? out : log).get(), log.get(), progress}));
  kept_closed.reset();
  Bytes& peak = result_.steps.back().peak_memory;
  peak = std::max(peak, watched.peak);
  // kiln would follow the link, and write outside the sandbox.
  if (const fs::path tree = surroundings_.transaction == nullptr ? "" : surroundings_.transaction->new_tree();
      !tree.empty()) {
    for (const fs::path& own : {tree, store::record_file(tree).parent_path()}) {
      if (std::error_code none; !fs::is_symlink(own, none)) continue;
      KILN_TRY(remove_tree(own));
      return failed({Cause::permission,
                     fmt::format("it made a link of {}", own == tree ? "its install" : "the install's .kiln"),
                     "keep %(installdir)s a folder, and put the links inside it"});
    }
  }
  KILN_TRY(close_folders());
  if (const Strings lost = neighbours.changed(); !lost.empty() && watched.outcome.ok())
    return failed({Cause::permission,
                   fmt::format("it wrote beside its install, where nothing is kept: {}", first_few(lost, 5)),
                   "have it write inside %(installdir)s"});
  return watched;
}

Result<> StepRunner::shell(const ShellCommand& command, Cause cause) {
  const governor::Watched watched = KILN_TRY(run(command));
  if (!watched.outcome.ok()) return command_failed(command, watched, cause);
  return {};
}

tl::unexpected<Error> StepRunner::command_failed(const ShellCommand& command,
                                                 const governor::Watched& watched, Cause cause,
                                                 const std::string& summary) {
  failure_ = explain_command(watched, log_, command.timeout, cause,
                             {.audience = diagnose::Audience::recipe_writer,
                              .site = session_.options.patterns,
                              .folder = jobs_.dir});
  if (!summary.empty() && failure_->cause != Cause::oom_host && failure_->cause != Cause::timeout)
    failure_->summary = summary;
  failure_->command = printable(command.script, 1000);
  const fs::path script = fs::path(log_).replace_extension(".sh");
  if (failure_->cause == Cause::permission && session_.options.guard != Isolation::Guard::none)
    failure_->advice =
        "in the sandbox a step writes only to its own folders; mend the recipe, or add --writable DIR or "
        "--no-sandbox";
  // The reports quote this log.
  if (surroundings_.only_group && is_within(session_.options.log_dir, session_.store.state()))
    (void)close_to_others(session_.options.log_dir, *surroundings_.only_group);
  std::optional<BindMount> failed_tree;
  Surroundings later = surroundings_;
  if (std::exchange(later.transaction, nullptr) != nullptr) {
    later.writable.push_back(session_.store.tree(result_.module));
    failed_tree = {session_.store.beside_tree(result_.module, "new"), session_.store.tree(result_.module)};
  }
  const Isolation confinement =
      isolation_of(session_, result_.module, later, command.environment, own_tmp_ ? own_tmp_->path() : "");
  ShellCommand as_run = command;
  as_run.environment = with_home_for(command.script, command.environment, session_.options);
  if (write_file(script,
                 reproduction_script(as_run, failed_tree, confinement, session_.options.choices.variables),
                 Executable::yes))
    failure_->script = script;
  return fail("{}", failure_->summary);
}

tl::unexpected<Error> StepRunner::failed(const Fault& fault) {
  failure_ = {.cause = fault.cause, .summary = fault.summary, .advice = fault.advice};
  return fail("{}", fault.summary);
}

void StepRunner::warn(probes::Finding finding) {
  const auto is_same = [&](const probes::Finding& other) { return other.summary() == finding.summary(); };
  if (std::any_of(result_.warnings.begin(), result_.warnings.end(), is_same)) return;
  note(fmt::format("warning: {}{}", finding.summary(),
                   finding.advice.empty() ? "" : " (" + finding.advice + ")"));
  finding.needed_by = {result_.module};
  result_.warnings.push_back(std::move(finding));
}

Isolation StepRunner::isolation_for(const Environment& environment) const {
  return isolation_of(session_, result_.module, surroundings_, environment, own_tmp_ ? own_tmp_->path() : "");
}

std::vector<fs::path> StepRunner::folders_to_close() const {
  const store::Store& store = session_.store;
  const std::string& module = result_.module;
  std::vector<fs::path> folders{session_.options.log_dir / module, store.build_dir(module),
                                store.beside_build_dir(module, "check"), store.beside_tree(module, "view")};
  if (surroundings_.transaction != nullptr) folders.push_back(surroundings_.transaction->new_tree());
  // Landlock lets a step change the mode of the install that still stands at that path.
  if (group_of_old_install_ == surroundings_.only_group) folders.push_back(store.tree(module));
  return folders;
}

Result<> StepRunner::close_folders() const {
  if (std::error_code gone; surroundings_.only_builder)
    fs::permissions(session_.store.build_dir(result_.module), fs::perms(0077), fs::perm_options::remove,
                    gone);
  if (!surroundings_.only_group) return {};
  for (const auto& dir : folders_to_close()) KILN_TRY(close_to_others(dir, *surroundings_.only_group));
  return {};
}

}  // namespace kiln::build
