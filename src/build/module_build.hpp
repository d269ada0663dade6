#pragma once

#include "build/checkpoint.hpp"
#include "build/easyblock.hpp"
#include "plan/plan.hpp"
#include "recipe/parts.hpp"

namespace kiln {

// What a run has to do about one step of the plan.
enum class Work { nothing, write_module, build };
Work work_for(const PlanStep& step, const Store& store, const BuildOptions& options);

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
  Result<> hand_over();
  Result<> build_and_learn();
  // Runs `action` unless a resumed build has done it already with the same `inputs`.
  Result<> resumable(const std::string& name, const std::string& inputs,
                     const std::function<Result<>()>& action);
  Result<> compile_and_install(Transaction& transaction);
  Result<Strings> unpack_and_patch(Workspace& workspace);
  Result<> take_changed_patches();
  Result<> install_parts();
  InstallRecord new_record() const;
  Result<> rewrite_module();
  Result<InstallRecord> check_install(const fs::path& tree);

  const Session& session_;
  const PlanStep& step_;
  const Recipe& recipe_;
  const Work work_;
  const bool handed_over_;  // to EasyBuild
  const Easyblock block_;
  StepRunner runner_;
  Workspace workspace_;
  Environment loaded_;           // with the new module loaded
  std::vector<fs::path> files_;  // in the order of Fetcher::needs()
  Checkpoint checkpoint_;
  std::size_t stages_passed_ = 0;
};

}  // namespace kiln
