#include "build/setup/building.hpp"
#include "build/setup/planning.hpp"
#include "cli/replies.hpp"
#include "site/site_file.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_build(const build::Settings& settings, build::World& world) {
  for (const auto& operand : settings.operands) {
    if (site::looks_like_site_file(operand)) return fail("{0} is a site file; use `kiln sync {0}`", operand);
  }
  build::PlannedBuild start = KILN_TRY(build::PlannedBuild::start(settings, world));
  recipes::Plan plan = KILN_TRY(build::plan_operands(settings, world, start.store));
  const build::PlannedBuild build = KILN_TRY(build::decide_build(std::move(start), std::move(plan), world));
  build::FinishedBuild finished = KILN_TRY(build::apply_build(build, world));
  return reply_for(build::save_run(settings, world, std::move(finished.record), finished.log_dir));
}

}  // namespace

CommandSpec build_command() {
  return {"build",
          "RECIPE...",
          "Preflight, then build what is missing, test it, and write modules and a report",
          "kiln build pytorch-stack --prefix /apps -j 16 --memory 32G",
          build::kBuildOptions + "only",
          run_build,
          "prefix robot jobs memory offline rebuild update resume tier slurm"};
}

}  // namespace kiln::cli
