#include <unistd.h>

#include "base/interrupt.hpp"
#include "build/build_plan.hpp"
#include "build/governed_command.hpp"
#include "build/setup/build_options.hpp"
#include "build/setup/host.hpp"
#include "build/setup/open_store.hpp"
#include "cli/replies.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_any_command(const build::Settings& settings, build::World& world) {
  const store::Store store = KILN_TRY(build::open_store(settings, world));
  const probes::Facts facts = KILN_TRY(build::gather_facts(settings, world));
  governor::GovernorOptions limits = build::governor_options(settings, world, store, facts);
  Command command{.argv = settings.operands, .environment = settings.environment};
  // The command's own -j decides, unless kiln was given one.
  for (const char* name : {"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"}) {
    if (settings.jobs) command.environment[name] = std::to_string(limits.slots);
  }
  if (!settings.jobs) limits.slots = std::numeric_limits<int>::max();

  const auto work = [&](const build::Session& session) {
    report::BuildRecord record = build::start_record(session, report::RunKind::run);
    if (!settings.jobs) record.jobs = 0;
    record.results = {
        build::run_governed(session, command, settings.json ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO)};
    build::finish_record(session, record);
    return record;
  };
  const build::SavedRun run = KILN_TRY(build::run_session(
      settings, world, store, facts, limits, KILN_TRY(build::build_options(settings, store)), work));
  Reply reply = reply_for(run);
  const std::optional<report::Failure>& failure = run.record.results[0].failure;
  if (settings.summary == build::SummaryPlace::err) world.tell(trim(reply.text));
  // Where kiln itself has ended the command, nobody else can say why.
  if (settings.summary == build::SummaryPlace::none && !settings.json && failure &&
      (failure->memory || !failure->exit_code))
    world.tell("kiln: " + run.record.results[0].reason);
  if (settings.summary != build::SummaryPlace::out) reply.text.clear();

  if (settings.exit_code != build::WhoseExitCode::command || !failure || !failure->exit_code) return reply;
  if (*failure->exit_code < 128) forget_typed();
  if (!failure->memory || failure->memory->witness != governor::Witness::monitor)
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

}  // namespace kiln::cli
