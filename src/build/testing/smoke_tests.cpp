#include "build/testing/smoke_tests.hpp"

#include "base/interrupt.hpp"
#include "build/step/closed_folders.hpp"
#include "build/step/environment.hpp"
#include "build/testing/suite_tally.hpp"
#include "probes/check/requirements.hpp"
#include "store/notes.hpp"
#include "store/verify/audience.hpp"
#include "store/verify/module_files.hpp"

namespace kiln::build {
namespace {

constexpr int kSkippedExitCode = 77;  // as in Automake and Meson

std::string reason_to_skip(const recipes::TestSpec& test, const Session& session,
                           const Environment& environment) {
  const recipes::Tier tier = session.options.tier;
  if (tier != recipes::Tier::all && tier != test.tier)
    return fmt::format("the {} tier was not asked for", name_of(test.tier));
  probes::Facts facts = session.facts;  // programs may come from the modules under test
  for (const auto& program : test.requirements["programs"].as_texts()) {
    facts.software.files["program:" + program] = find_program(program, value_of(environment, "PATH"));
  }
  Strings unmet;
  for (const auto& finding : probes::judge(test.requirements, facts)) {
    if (finding.status == probes::Status::failed || finding.status == probes::Status::unknown)
      unmet.push_back(finding.summary());
  }
  return join(unmet, "; ");
}

// One run of a test's command.
struct Attempt {
  ShellCommand command;
  governor::Watched watched;
  std::string fault;  // of its results; empty when they are whole and explain how it ended
};

Result<Attempt> attempt_test(StepRunner& runner, const recipes::TestSpec& test, const TestPlace& place,
                             int number, SuiteTally& tally) {
  const ScratchDir scratch = KILN_TRY(place.prepare(test.run));
  const std::string script =
      replace_all(test.run, "%(parallel)s", std::to_string(runner.session().options.jobs));
  // -e: any line of a longer script can fail the test.
  Attempt attempt{{"set -e; " + script, scratch.path(), place.environment, Seconds(test.timeout_seconds),
                   governor::Supervision::Jobs::measured}};
  attempt.command.environment["KILN_ATTEMPT"] = std::to_string(number);
  if (number > 1) runner.log(fmt::format("kiln: attempt {} of {}", number, test.retries + 1));
  attempt.watched = KILN_TRY(runner.run(attempt.command));
  const Outcome& outcome = attempt.watched.outcome;
  if (test.junit.empty() || outcome.exit_code == kSkippedExitCode) return attempt;
  const auto any_failed = tally.add_attempt(scratch.path());
  // For failed cases, CTest exits with 8 and other runners with 1. Any other end may have left cases out.
  if (!any_failed) {
    attempt.fault = fmt::format("{}, and {}", any_failed.error().message, outcome.describe());
  } else if (!outcome.ok() &&
             (!*any_failed || outcome.timed_out || (outcome.exit_code != 1 && outcome.exit_code != 8))) {
    attempt.fault = fmt::format("it {}, which its results do not explain", outcome.describe());
  }
  return attempt;
}

Result<> run_test(StepRunner& runner, const recipes::TestSpec& test, const TestPlace& place,
                  report::TestRecord& record) {
  record.log = runner.log_file();
  SuiteTally tally(test);
  Attempt last;
  bool passed = false;
  while (!passed && record.attempts <= test.retries && (record.attempts == 0 || !interrupted())) {
    last = KILN_TRY(attempt_test(runner, test, place, ++record.attempts, tally));
    if (last.watched.outcome.exit_code == kSkippedExitCode && record.attempts == 1) {
      const std::string said = split("$ \n" + read_tail(runner.log_file(), 4 * kKiB), "\n").back();
      record.reason = said.starts_with("$ ") ? "it exited with code 77" : printable(said);
      return {};
    }
    passed = test.junit.empty() ? last.watched.outcome.ok()
                                : last.fault.empty() && last.watched.outcome.exit_code != kSkippedExitCode &&
                                      tally.failing().empty();
  }
  if (!test.junit.empty()) tally.describe_in(record);
  if (passed && record.attempts > 1 && record.flaky.empty()) {
    record.flaky = {test.name};
    record.reason +=
        fmt::format("{}flaky: it passed on attempt {}", record.reason.empty() ? "" : "; ", record.attempts);
  }
  if (passed) {
    record.status =
        test.junit.empty() || tally.ran_any() ? report::TestStatus::passed : report::TestStatus::skipped;
    if (record.status == report::TestStatus::skipped) record.reason += ", all skipped";
    return {};
  }
  if (test.junit.empty()) return runner.command_failed(last.command, last.watched, Cause::test_failure);
  return runner.command_failed(last.command, last.watched, Cause::test_failure,
                               last.fault.empty() ? record.reason : last.fault);
}

}  // namespace

Result<ScratchDir> TestPlace::prepare(const std::string& script) const {
  if (build_folder != nullptr) KILN_TRY(build_folder->arrange_for(script));
  return ScratchDir::create(scratch_root, ".test-");
}

Result<Answer> ask(StepRunner& runner, const std::string& script, const TestPlace& place) {
  // A script of kiln's own does not need the build folder, whatever it names.
  const ScratchDir scratch = KILN_TRY(place.prepare(""));
  Answer answer{{script, scratch.path(), place.environment, std::chrono::minutes(30),
                 governor::Supervision::Jobs::measured, scratch.path() / "answer"}};
  answer.watched = KILN_TRY(runner.run(answer.command));
  answer.lines = split(read_value(answer.command.stdout_file), "\n");
  return answer;
}

Result<> run_tests(StepRunner& runner, const std::vector<recipes::TestSpec>& tests, const TestPlace& place) {
  Result<> all;
  for (const auto& test : tests) {
    report::TestRecord record{
        test.name, test.tier, report::TestStatus::skipped,
        interrupted() ? "interrupted" : reason_to_skip(test, runner.session(), place.environment)};
    if (record.reason.empty()) {
      const auto ran =
          runner.step({report::Step::test, test.name}, [&] { return run_test(runner, test, place, record); });
      record.seconds = runner.result().steps.back().seconds;
      if (record.status == report::TestStatus::skipped)
        runner.result().steps.back().status = report::RunStatus::skipped;
      if (!ran) {
        record.status = report::TestStatus::failed;
        runner.result().steps.back().status = report::RunStatus::failed;
        record.reason = ran.error().message;
        all = ran;
      }
    }
    runner.session().observer.test_finished(runner.result().module, record);
    runner.result().tests.push_back(record);
  }
  if (all && interrupted()) return runner.step({report::Step::tests}, [] { return fail("interrupted"); });
  return all;
}

report::ModuleResult test_installed(const Session& session, const store::InstallRecord& record,
                                    const fs::path& scratch_root) {
  report::ModuleResult result{.module = record.module, .recipe = record.recipe_file};
  StepRunner runner(session, result);
  runner.surroundings().only_group = closed_within(session.store.tree(record.module), session.store.software);
  if (const auto group = store::group_named(store::group_of(session.store.tree(record.module))))
    runner.surroundings().only_group = *group;
  Environment environment = step_environment(session);
  // What a group's tests leave in TMPDIR is not for others.
  std::optional<OwnFolders> folders;
  const auto prepare = [&]() -> Result<> {
    if (runner.surroundings().only_group) {
      folders.emplace(KILN_TRY(OwnFolders::create(session)));
      if (const std::string own = value_of(folders->environment_with({}), "TMPDIR"); !own.empty())
        environment["TMPDIR"] = own;
    }
    KILN_TRY(store::load_as_written(session.store, record, environment));
    return {};
  };
  if (const auto loaded = prepare(); !loaded) {
    result.fail_with({.cause = Cause::missing_dependency,
                      .step = {report::Step::load},
                      .summary = loaded.error().message});
  } else if (run_tests(runner, record.tests, {environment, scratch_root})) {
    result.status = report::RunStatus::success;
    if (record.tests.empty()) result.reason = "it has no tests";
  }
  note_tests(session, result);
  return result;
}

void note_tests(const Session& session, const report::ModuleResult& result) {
  store::LastTest test{.at = timestamp_now(), .host = session.facts.host};
  for (const auto& one : result.tests)
    ++(one.status == report::TestStatus::passed   ? test.passed
       : one.status == report::TestStatus::failed ? test.failed
                                                  : test.skipped);
  if (result.tests.empty() && result.failure) test.failed = 1;  // its module did not load
  if (test.passed + test.failed == 0 || interrupted()) return;
  test.transaction =
      store::load_record(session.store.tree(result.module)).value_or(store::InstallRecord{}).transaction;
  (void)store::note_last_test(session.store, result.module, test);
}

}  // namespace kiln::build
