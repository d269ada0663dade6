#pragma once

#include "build/checkpoint.hpp"
#include "build/module_job.hpp"
#include "build/resume.hpp"

namespace kiln::build {

// Does the tasks of one build: it unpacks and patches, and has the easyblocks' Actions carried out.
class TaskRunner {
 public:
  // What the tasks find out goes into `checkpoint`, and what it holds already is taken as done.
  TaskRunner(ModuleJob& job, recipes::Context context, Checkpoint& checkpoint);

  // `tree` is where the install's files are for now.
  Result<> run(const Task& task, const fs::path& tree);
  // Gives the build folder the sources as they are now, and adds what that outdates to `resumption`. If the
  // build cannot be kept, it says why there, and changes nothing.
  Result<> renew_sources(const FolderHistory& history, const std::vector<Task>& tasks,
                         Resumption& resumption);

  // As the tasks so far have left it.
  recipes::Context context() const;

 private:
  // Returns the fingerprints for Checkpoint::renewable.
  Result<StringMap> unpack_and_patch(recipes::Context& context);
  Result<> finish_install(const recipes::Context& context, const fs::path& last_dir, const fs::path& tree);
  Result<> run_step(report::Step kind, const recipes::Context& context, const fs::path& tree);
  Result<> install_part(const Task& task, const fs::path& tree);
  Result<> unpack_extension(recipes::Context& extension);
  Result<> carry_out(const Result<recipes::Actions>& actions, const fs::path& tree);

  ModuleJob& job_;
  const recipes::Context first_context_;
  Checkpoint& checkpoint_;
  const OwnTests tests_;
};

OwnTests own_tests_for(const BuildOptions& options);
// A build's own HOME.
inline fs::path home_in(const fs::path& build_dir) { return build_dir / ".kiln-home"; }

}  // namespace kiln::build
