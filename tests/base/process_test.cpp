#include "base/process.hpp"

#include <doctest/doctest.h>

namespace kiln {

TEST_CASE("a_command_takes_its_descendants_with_it") {
  const std::string pid = trim(output_of({.argv = {"/bin/sh", "-c", "setsid sleep 100 & echo $!"}}).value());
  CHECK_FALSE(path_exists("/proc/" + pid));
}

TEST_CASE("a_process_that_outlasts_the_wait_fails_a_command_that_had_succeeded") {
  const auto outcome = [](const char* script) {
    return capture({.argv = {"/bin/sh", "-c", script}, .wait_for_rest = Seconds(0.2)})->outcome;
  };
  const Outcome late = outcome("sleep 600 &");
  CHECK_FALSE(late.ok());
  CHECK(contains(late.left_running, "sleep 600"));
  const Outcome failed = outcome("sleep 600 & exit 3");
  CHECK(failed.exit_code == 3);
  CHECK(failed.left_running.empty());
}

TEST_CASE("outcomes_tell_exit_signal_and_timeout_apart") {
  const auto outcome = [](const char* script, double timeout = 600) {
    return capture({.argv = {"/bin/sh", "-c", script}, .timeout = Seconds(timeout)})->outcome;
  };
  CHECK(outcome("exit 3").exit_code == 3);
  CHECK(outcome("kill -9 $$").signal == 9);
  CHECK(outcome("trap 'exit 0' TERM; sleep 100", 0.5).timed_out);
  CHECK(capture({.argv = {"no-such-program"}})->outcome.exit_code == 127);
}

}  // namespace kiln
