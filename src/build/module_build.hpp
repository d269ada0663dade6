#pragma once

#include "build/module_job.hpp"
#include "build/preflight/work.hpp"

namespace kiln::build {

// Does what one module of the plan needs, under its module's lock.
class ModuleBuild {
 public:
  ModuleBuild(const Session& session, const recipes::PlannedModule& planned, report::ModuleResult& result);

  // Apart from run(), so that a whole plan's downloads can fail before its first compile.
  Result<> fetch();
  // A guess, after fetch(): by its jobs in the last build, or else by the size of its sources.
  double expected_seconds() const;
  // What comes of it is in the result.
  void run();

 private:
  Result<> run_locked();
  Result<> build_and_learn();

  // Whether it was installed from its archive.
  Result<bool> try_archive();
  void miss_archive(const std::string& why);

  const std::optional<BuildOptions> own_options_;  // if the step has overrides
  const std::optional<Session> own_session_;
  ModuleJob job_;
  bool has_archive_;
  const Work work_;
};

}  // namespace kiln::build
