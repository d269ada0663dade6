#include "report/wording.hpp"

namespace kiln::report {

std::string verdict_word(const BuildRecord& record) { return upper(name_of(record.status)); }

std::string score_line(const BuildRecord& record) {
  int succeeded = 0;
  int tried = 0;
  std::size_t untested = 0;
  for (const auto& result : record.results) {
    if (record.command == RunKind::test && result.status == RunStatus::success &&
        std::all_of(result.tests.begin(), result.tests.end(),
                    [](const TestRecord& test) { return test.status == TestStatus::skipped; })) {
      ++untested;
      continue;
    }
    succeeded += result.status == RunStatus::success ? 1 : 0;
    tried += result.already_installed ? 0 : 1;
  }
  if (tried == 0 && record.command == RunKind::build) return "Nothing to build";
  if (tried == 0 && untested > 0) return "No test ran for " + counted(untested, "module");
  return fmt::format("{} succeeded for {} out of {}{}", record.command == RunKind::test ? "Tests" : "Build",
                     succeeded, tried,
                     untested > 0 ? "; none ran for " + counted(untested, "other module") : "");
}

std::string test_tally(const std::vector<TestRecord>& tests, recipes::Tier tier) {
  Strings parts;
  for (const TestStatus status : {TestStatus::passed, TestStatus::failed, TestStatus::skipped}) {
    const auto count = std::count_if(tests.begin(), tests.end(), [&](const TestRecord& test) {
      return test.status == status && (tier == recipes::Tier::all || test.tier == tier);
    });
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  for (const auto& [word, list] :
       {std::pair{"flaky", &TestRecord::flaky}, {"tolerated", &TestRecord::tolerated}}) {
    std::size_t count = 0;
    for (const auto& test : tests)
      count += tier == recipes::Tier::all || test.tier == tier ? (test.*list).size() : 0;
    if (count > 0) parts.push_back(fmt::format("{} {}", counted(count, "case"), word));
  }
  return join(parts, ", ");
}

std::vector<Strings> notable_cases(const TestRecord& test) {
  std::vector<Strings> rows;
  for (const auto& [word, names] :
       {std::pair{"failed", &test.failed}, {"flaky", &test.flaky}, {"tolerated", &test.tolerated}}) {
    for (const auto& name : *names) rows.push_back({word, test.name, name});
  }
  return rows;
}

std::string cost_line(const BuildRecord& record) {
  std::string line = format_duration(record.seconds);
  if (std::any_of(record.results.begin(), record.results.end(), [](const auto& one) { return one.resumed; }))
    line += " since resuming";
  if (record.peak_memory == 0) return line;
  line += fmt::format(", peak memory {} of {}", format_size(record.peak_memory), record.budget.describe());
  return record.jobs > 0 ? fmt::format("{}, -j {}", line, record.jobs) : line;
}

std::string governor_line(const BuildRecord& record) {
  const governor::MemoryUsage& memory = record.memory;
  Strings parts;
  if (!memory.heaviest.empty()) {
    parts.push_back(fmt::format("{} governed, {}, {}", counted(memory.jobs, "job"),
                                counted(memory.pauses, "pause"), counted(memory.reruns.size(), "rerun")));
    parts.push_back(fmt::format("the heaviest was {} ({})", memory.heaviest[0].file,
                                format_size(memory.heaviest[0].peak)));
  }
  if (memory.ungoverned_peak > 16 * kMiB) {
    parts.push_back(fmt::format("ungoverned processes peaked at {} (the largest: {})",
                                format_size(memory.ungoverned_peak), memory.ungoverned_process));
  }
  if (memory.build_folder_peak > 0)
    parts.push_back(fmt::format("the build folder took {} of RAM", format_size(memory.build_folder_peak)));
  if (memory.temporary_folder_peak > kMiB)
    parts.push_back(fmt::format("temporary files took {} of RAM", format_size(memory.temporary_folder_peak)));
  append(parts, memory.warnings);
  return join(parts, "; ");
}

std::string versions_line(const BuildRecord& record) {
  Strings parts;
  for (const auto& [module, version] : record.versions)
    parts.push_back(module.ends_with("/" + version) ? module : module + " " + printable(version));
  return parts.empty() ? "" : "With " + join(parts, ", ");
}

std::string memory_advice(const BuildRecord& record) {
  const governor::MemoryUsage& memory = record.memory;
  if (record.status != RunStatus::success || memory.least == 0) return "";
  if (memory.enough <= memory.least)
    return fmt::format("This work fits in {}, and more memory would not make it faster.",
                       format_size(memory.least));
  return fmt::format("This work fits in {}. With as many jobs and CPUs, it gets no faster beyond {}.",
                     format_size(memory.least), format_size(memory.enough));
}

std::string result_word(const ModuleResult& result) {
  if (result.from_cache) return "CACHED";
  return result.already_installed ? "INSTALLED" : upper(name_of(result.status));
}

std::vector<Strings> attempt_rows(const BuildRecord& record) {
  std::vector<Strings> rows;
  for (const auto& result : record.results) {
    for (const auto& job : result.attempts) {
      rows.push_back({job.job_id, result.module, job.host, job.memory > 0 ? format_size(job.memory) : "",
                      job.minutes > 0 ? fmt::format("{} min", job.minutes) : "none", job.state,
                      job.cause == Cause::none ? "success" : name_of(job.cause)});
    }
  }
  return rows;
}

}  // namespace kiln::report
