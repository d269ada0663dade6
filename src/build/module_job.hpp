#pragma once

#include "easyblock/easyblock.hpp"
#include "plan/plan.hpp"
#include "source/sources.hpp"

namespace kiln {

// What the ways of making one module share: building it, handing it to EasyBuild, and only writing its
// module.
struct ModuleJob {
  ModuleJob(const Session& session, const PlanStep& step, ModuleResult& result);

  const Session& session;
  const PlanStep& step;
  const Recipe& recipe;
  const std::string recipe_text;  // as it was when the run began
  const Easyblock block;
  const bool handed_over;
  StepRunner runner;
  SourceFiles files;

  fs::path tree() const { return session.store.tree(step.module); }
  fs::path build_dir() const { return session.store.build_dir(step.module); }

  // Obtains each file that it lacks, or that has changed since. Inside a step.
  Result<> obtain_files();
  // From the files and the installed dependencies as they are now.
  // They are in the terms of `earlier`, which also stands for files that are not at hand.
  Inputs inputs(const Inputs& earlier = {}) const;
  // Before anything is unpacked.
  Result<Context> first_context(Environment environment) const;
  // The files that its install keeps, by their names in the record's folder.
  Result<StringMap> provenance(const Inputs& inputs) const;
  // One that is hidden stays so, until its recipe says otherwise.
  bool is_hidden() const;
  InstallRecord new_record(const Inputs& inputs) const;
};

}  // namespace kiln
