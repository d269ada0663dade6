#include <unistd.h>

#include "base/interrupt.hpp"
#include "build/build_plan.hpp"
#include "build/governed_command.hpp"
#include "cli/replies.hpp"
#include "setup/build_options.hpp"
#include "setup/host.hpp"
#include "setup/open_store.hpp"

namespace kiln {
namespace {

Result<Reply> run_any_command(const Settings& settings, World& world) {
  const Store store = KILN_TRY(open_store(settings, world));
  const Facts facts = KILN_TRY(gather_facts(settings, world));
  GovernorOptions limits = governor_options(settings, world, store, facts);
  Command command{.argv = settings.operands, .environment = settings.environment};
  // The command's own -j decides, unless kiln was given one.
  for (const char* name : {"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"}) {
    if (settings.jobs) command.environment[name] = std::to_string(limits.slots);
  }
  if (!settings.jobs) limits.slots = std::numeric_limits<int>::max();

  const auto work = [&](const Session& session) {
    BuildRecord record = start_record(session, RunKind::run);
    if (!settings.jobs) record.jobs = 0;
    record.results = {
        run_governed(session, command, settings.json ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO)};
    finish_record(session, record);
    return record;
  };
  const SavedRun run = KILN_TRY(
      run_session(settings, world, store, facts, limits, KILN_TRY(build_options(settings, store)), work));
  Reply reply = reply_for(run);
  const std::optional<Failure>& failure = run.record.results[0].failure;
  if (settings.summary == SummaryPlace::err) world.tell(trim(reply.text));
  // Where kiln itself has ended the command, nobody else can say why.
  if (settings.summary == SummaryPlace::none && !settings.json && failure &&
      (failure->memory || !failure->exit_code))
    world.tell("kiln: " + run.record.results[0].reason);
  if (settings.summary != SummaryPlace::out) reply.text.clear();

  if (settings.exit_code != WhoseExitCode::command || !failure || !failure->exit_code) return reply;
  if (*failure->exit_code < 128) forget_typed();
  if (!failure->memory || failure->memory->witness != Witness::monitor)
    reply.exit = static_cast<Exit>(*failure->exit_code);
  return reply;
}

}  // namespace

CommandSpec run_command() {
  return {"run",
          "COMMAND...",
          "Run any build command under the memory governor, with no recipe",
          "kiln run --memory 16G -- make -j64",
          "prefix jobs memory cgroup govern park-dir summary exit-code patterns report-dir probe-timeout",
          run_any_command,
          "memory jobs exit-code summary"};
}

}  // namespace kiln
