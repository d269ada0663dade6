#include "cli/replies.hpp"
#include "setup/building.hpp"
#include "setup/planning.hpp"

namespace kiln {
namespace {

Result<Reply> run_build(const Settings& settings, World& world) {
  PlannedBuild start = KILN_TRY(PlannedBuild::start(settings, world));
  Plan plan = KILN_TRY(plan_operands(settings, world, start.store));
  const PlannedBuild build = KILN_TRY(decide_build(std::move(start), std::move(plan), world));
  FinishedBuild finished = KILN_TRY(apply_build(build, world));
  return reply_for(save_run(settings, world, std::move(finished.record), finished.log_dir));
}

}  // namespace

CommandSpec build_command() {
  return {"build",
          "RECIPE...",
          "Preflight, then build what is missing, test it, and write modules and a report",
          "kiln build pytorch-stack --prefix /apps -j 16 --memory 32G",
          kBuildOptions + "only",
          run_build,
          "prefix robot jobs memory offline rebuild update resume tier slurm"};
}

}  // namespace kiln
