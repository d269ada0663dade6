#include "build/step/explain.hpp"

#include <csignal>
#include <fstream>

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

// What a command last said, before the noise of being stopped.
std::vector<diagnose::LogLine> last_words(const fs::path& log) {
  static const Pattern noise(
      R"(^\$ |Terminated|Killed|Interrupt|\*\*\*|build stopped|compilation terminated|^\s*$)");
  std::ifstream input(log);
  const Strings tail = split_lines(read_tail(log, 16 * kKiB) + " ");
  std::int64_t number = std::count(std::istreambuf_iterator<char>(input), {}, '\n') + 1;
  std::vector<diagnose::LogLine> lines;
  for (auto line = tail.rbegin(); line != tail.rend() && lines.size() < 6; ++line, --number) {
    if (!noise.found_in(*line)) lines.insert(lines.begin(), {number, printable(trim(*line))});
  }
  return lines;
}

}  // namespace

report::Failure explain_command(const governor::Watched& watched, const fs::path& log,
                                std::optional<Seconds> timeout, Cause fallback,
                                diagnose::DiagnosisOptions options) {
  const Outcome& outcome = watched.outcome;
  options.verdict = diagnose::Verdict::failed;
  diagnose::Diagnosis diagnosis = diagnose::diagnose_job({{log}}, options).value_or(diagnose::Diagnosis{});
  // What a test of one process raises is that test's failure.
  if (fallback == Cause::test_failure && diagnosis.cause == Cause::program_error && !diagnosis.culprit.rank)
    diagnosis.cause = fallback;
  report::Failure failure{.cause = diagnosis.cause,
                          .summary = diagnosis.summary,
                          .advice = diagnosis.advice,
                          .evidence = diagnosis.evidence,
                          .exit_code = outcome.exit_code,
                          .host = diagnosis.culprit.host,
                          .rank = diagnosis.culprit.rank,
                          .device = diagnosis.culprit.device};
  const auto conclude = [&](Cause cause, std::string summary, std::string advice) {
    failure.cause = cause;
    failure.summary = std::move(summary);
    failure.advice = std::move(advice);
    return failure;
  };

  // A cgroup also counts the kills of whatever else runs in it, so the command must show one too.
  const bool killed = outcome.exit_code == 128 + SIGKILL || diagnosis.cause == Cause::killed ||
                      diagnosis.cause == Cause::oom_host;
  if (const auto& incident = watched.incident;
      incident && (incident->witness == governor::Witness::monitor || incident->one_job || killed)) {
    failure.memory = incident;
    if (!killed || incident->witness == governor::Witness::monitor) failure.evidence = last_words(log);
    return conclude(Cause::oom_host, incident->describe(), incident->advice());
  }
  if (outcome.timed_out) {
    return conclude(Cause::timeout,
                    "timed out after " + format_duration(timeout.value_or(Seconds(0)).count()),
                    "find out where it hangs, or give the test a longer timeout");
  }
  if (!outcome.left_running.empty()) {
    failure.evidence.clear();
    return conclude(fallback, "the command " + outcome.describe(),
                    "end the command with `wait`, or have it stop that process");
  }
  if (diagnosis.cause != Cause::unknown) return failure;
  const std::string summary = "the command " + outcome.describe();
  if (outcome.exit_code == 128 + SIGKILL) {
    return conclude(Cause::killed, summary,
                    "nothing shows who sent SIGKILL; look in dmesg and in the job's accounting");
  }
  if (outcome.exit_code == 128 + SIGILL) {
    return conclude(Cause::illegal_instruction, summary,
                    "it was built for a newer CPU than this one; build it here");
  }
  if (has(std::array{SIGSEGV, SIGBUS, SIGFPE, SIGABRT}, outcome.signal))
    return conclude(Cause::crash, summary, std::string(diagnose::about(Cause::crash).advice));
  return conclude(fallback, summary, fallback == Cause::unknown ? diagnosis.advice : "");
}

report::Failure explain_error(const Error& error) {
  const diagnose::Diagnosis diagnosis =
      diagnose::diagnose_job({{"", error.message}}, {.verdict = diagnose::Verdict::failed})
          .value_or(diagnose::Diagnosis{});
  return {.cause = diagnosis.cause,
          .summary = error.message,
          .advice = diagnosis.cause == Cause::unknown ? "" : diagnosis.advice};
}

}  // namespace kiln::build
