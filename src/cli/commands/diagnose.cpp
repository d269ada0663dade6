#include "diagnose/diagnose.hpp"

#include "base/json.hpp"
#include "cli/commands.hpp"

namespace kiln {
namespace {

Result<Exit> run_diagnose(const Invocation& invocation) {
  const std::string log = invocation.operands.empty() ? "-" : invocation.operands.front();
  const Diagnosis found = KILN_TRY(diagnose_file(log, Verdict::open));
  std::string text = fmt::format("{}: {}\n", name_of(found.cause), found.summary);
  for (const auto& line : found.evidence) text += fmt::format("{:>7} | {}\n", line.line, line.text);
  if (!found.advice.empty()) text += found.advice + "\n";
  invocation.print({{"cause", found.cause},
                    {"summary", found.summary},
                    {"evidence", found.evidence},
                    {"advice", found.advice}},
                   text);
  return Exit::success;
}

}  // namespace

CommandSpec diagnose_command() {
  return {"diagnose",
          "[LOG]",
          "Name the cause of failure in a build or job log: a file, gzip or standard input",
          "kiln diagnose slurm-1234.out",
          "",
          run_diagnose};
}

}  // namespace kiln
