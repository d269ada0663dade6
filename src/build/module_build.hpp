#pragma once

#include "build/checkpoint.hpp"
#include "build/easyblock.hpp"
#include "plan/plan.hpp"

namespace kiln {

// What a run has to do about one step of the plan.
enum class Work { nothing, write_module, build };
Work work_for(const PlanStep& step, const Store& store, const BuildOptions& options);

std::string recipe_digest(const Recipe& recipe);

// The capabilities to compile for: the option's, the recipe's, or those of this node's GPUs.
Strings compute_capabilities_for(const Recipe& recipe, const BuildOptions& options, const Facts& facts);

// Takes one recipe from its sources to a module.
class ModuleBuild {
 public:
  ModuleBuild(const Session& session, const PlanStep& step, ModuleResult& result);

  // Apart from run(), so that a whole plan's downloads can fail before its first compile.
  Result<> fetch();
  void run();

 private:
  Result<> prepare();
  Result<> build();
  Result<> build_and_learn();
  // Runs `action` unless a resumed build has done it already with the same `inputs`.
  Result<> resumable(const std::string& name, const std::string& inputs,
                     const std::function<Result<>()>& action);
  Result<> compile_and_install(Transaction& transaction);
  Result<> unpack_and_patch();
  Result<> rewrite_module();
  Result<InstallRecord> check_install(const fs::path& tree);

  const Session& session_;
  const PlanStep& step_;
  const Recipe& recipe_;
  const Work work_;
  const Easyblock block_;
  StepRunner runner_;
  Workspace workspace_;
  Environment loaded_;  // with the new module loaded
  std::vector<fs::path> files_;
  Checkpoint checkpoint_;
  std::size_t stages_passed_ = 0;
};

}  // namespace kiln
