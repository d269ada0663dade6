#pragma once

// The sentences that every form of a report shares.

#include "report/record/record.hpp"

namespace kiln::report {

// SUCCESS or FAILED.
std::string verdict_word(const BuildRecord& record);
// "Build succeeded for 2 out of 3"; modules that were already installed are not counted.
std::string score_line(const BuildRecord& record);
// "3 passed, 1 skipped", for one tier or for all; empty without tests.
std::string test_tally(const std::vector<TestRecord>& tests, recipes::Tier tier = recipes::Tier::all);
// "1 min 05 s, peak memory 1.2 GiB of the 4 GiB Slurm limit, 8 jobs"
std::string cost_line(const BuildRecord& record);
// "412 compile and link jobs, 3 reruns; ..."; empty when there is nothing to say.
std::string governor_line(const BuildRecord& record);
// "With PyTorch/system 2.14.0"; empty when there is nothing to say.
std::string versions_line(const BuildRecord& record);
// How much memory to ask for next time; empty unless the run finished.
std::string memory_advice(const BuildRecord& record);
// SUCCESS, FAILED, INSTALLED or SKIPPED.
std::string result_word(const ModuleResult& result);
// One row for each Slurm job, under kAttemptHeading; none for a local build.
inline const Strings kAttemptHeading{"Job",        "Module",      "Node",  "Memory",
                                     "Time limit", "Slurm state", "Result"};
std::vector<Strings> attempt_rows(const BuildRecord& record);

// The outcome, the test and the name of each case that did not simply pass.
std::vector<Strings> notable_cases(const TestRecord& test);

}  // namespace kiln::report
