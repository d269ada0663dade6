#pragma once

#include "build/source/sources.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

// What the ways of making one module share: building it, handing it to EasyBuild, and only writing its
// module.
struct ModuleJob {
  ModuleJob(const Session& session, const recipes::PlannedModule& planned, report::ModuleResult& result);

  const Session& session;
  const recipes::PlannedModule& planned;
  const recipes::Recipe& recipe;
  const std::string recipe_text;  // as it was when the run began
  const recipes::Easyblock block;
  const bool handed_over;
  StepRunner runner;
  SourceFiles files;
  std::optional<std::string> site_libraries_of_r;  // once R has been asked
  std::optional<std::string> unbound_symbols;      // once its install has been checked
  std::optional<std::string> package_checks;       // the same, of store::kPackageChecksFile

  fs::path tree() const { return session.store.tree(planned.module); }
  fs::path build_dir() const { return session.store.build_dir(planned.module); }

  // Obtains each file that it lacks, or that has changed since. Inside a step.
  Result<> obtain_files();
  // From the files and the installed dependencies as they are now.
  // They are in the terms of `earlier`, which also stands for files that are not at hand.
  recipes::Inputs inputs(const recipes::Inputs& earlier = {}) const;
  // Before anything is unpacked.
  Result<recipes::Context> first_context(Environment environment) const;
  // For resolved.yaml, which is as open as the install.
  std::string text_to_keep(const Value& keys) const;
  // The files that its install keeps, by their names in the record's folder.
  Result<StringMap> provenance(const recipes::Inputs& inputs) const;
  // One that is hidden stays so, until its recipe says otherwise.
  bool is_hidden() const;
  store::InstallRecord new_record(const recipes::Inputs& inputs) const;
};

}  // namespace kiln::build
