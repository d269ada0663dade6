#pragma once

// A build is first decided, as a value, and then carried out. A dry run stops in between.

#include <set>

#include "build/preflight/changes.hpp"
#include "build/setup/planning.hpp"
#include "build/slurm/job_graph.hpp"

namespace kiln::build {

struct PlannedBuild {
  Settings settings;
  store::Store store;
  BuildOptions options;
  recipes::Plan plan;
  std::optional<SlurmOptions> slurm;
  std::optional<probes::Facts> facts_for_inputs;  // probed once, by choices_of()
  std::set<std::string> current;                  // installs that are known not to be outdated

  // judge_build() sets these. It adds to the findings that are there.
  probes::Facts facts;
  governor::GovernorOptions limits;
  probes::Findings findings;

  // With its store open, and no plan yet.
  static Result<PlannedBuild> start(Settings settings, World& world);
};

struct FinishedBuild {
  report::BuildRecord record;
  fs::path log_dir;
};

// What the Inputs of its plan depend on.
Result<recipes::BuildChoices> choices_of(PlannedBuild& build, World& world);
void redo_outdated(PlannedBuild& build, const std::vector<Outdated>& outdated);
// Gives its modules their archives, if there is a --cache.
Result<> consult_caches(PlannedBuild& build, World& world);
// Runs the preflight, and tells the user its warnings.
Result<> judge_build(PlannedBuild& build, World& world);
// What `kiln check` finds: the same, but on any node. For another node, it is about the whole plan.
enum class Checked { what_is_missing, all_that_is_named };
Result<probes::Findings> check_build(PlannedBuild build, Checked checked, World& world);

// All that `kiln build` decides about a plan.
Result<PlannedBuild> decide_build(PlannedBuild build, recipes::Plan plan, World& world);
// The record of a judged build, if all that preflight lets run succeeds.
report::BuildRecord foresee_build(const PlannedBuild& build);
// Here or through Slurm.
Result<FinishedBuild> apply_build(const PlannedBuild& build, World& world);
// With --update-lmod-cache. apply_build() does it too.
void refresh_module_cache(const PlannedBuild& build, World& world);

}  // namespace kiln::build
