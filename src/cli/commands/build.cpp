#include "cli/building.hpp"
#include "cli/conclude.hpp"

namespace kiln {
namespace {

Result<Exit> run_build(const Invocation& invocation) {
  const FinishedBuild build = KILN_TRY(build_operands(invocation));
  return conclude_run(invocation, build.record, build.log_dir);
}

}  // namespace

CommandSpec build_command() {
  return {"build",
          "RECIPE...",
          "Preflight, then build what is missing, test it, and write modules and a report",
          "kiln build pytorch-stack --prefix /apps -j 16 --memory 32G",
          building_options() + "only",
          run_build};
}

}  // namespace kiln
