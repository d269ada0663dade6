#include "build/explain.hpp"

#include <fstream>

#include "base/pattern.hpp"

namespace kiln {
namespace {

// The first errors, or else the last lines.
std::vector<LogLine> lines_that_matter(const fs::path& log) {
  static const Pattern error(R"((?i)\berror\b|undefined reference|not found|killed|failed)");
  std::vector<LogLine> errors;
  std::vector<LogLine> tail;
  std::ifstream input(log);
  std::int64_t number = 0;
  for (std::string line; errors.size() < 6 && std::getline(input, line);) {
    ++number;
    if (line.starts_with("$ ")) continue;
    if (error.found_in(line)) errors.push_back({number, printable(line)});
    if (tail.size() == 8) tail.erase(tail.begin());
    tail.push_back({number, printable(line)});
  }
  return errors.empty() ? tail : errors;
}

}  // namespace

Failure explain_command(const Watched& watched, const fs::path& log, std::optional<Seconds> timeout,
                        const std::string& fallback) {
  Failure failure{.cause = fallback,
                  .summary = "the command " + watched.outcome.describe(),
                  .evidence = lines_that_matter(log)};
  // The cgroup also counts the kills of whatever else runs in it, so the command must show one too.
  const bool killed =
      watched.outcome.exit_code == 137 || contains(lower(read_tail(log, 64 * kKiB)), "killed");
  if (watched.incident && (watched.incident->witness == "monitor" || killed)) {
    failure.cause = "oom-host";
    failure.memory = watched.incident;
    failure.summary = watched.incident->describe();
    failure.advice = watched.incident->advice();
  } else if (watched.outcome.timed_out) {
    failure.cause = "timeout";
    failure.summary = "timed out after " + format_duration(timeout.value_or(Seconds(0)).count());
  }
  return failure;
}

Failure explain_error(const Error& error) { return {.summary = error.message}; }

}  // namespace kiln
