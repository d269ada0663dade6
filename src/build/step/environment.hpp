#pragma once

#include "base/temporary_folder.hpp"
#include "build/step/session.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

// The environment of a build or a test before any module is loaded.
Environment step_environment(const Session& session);

// The HOME and TMPDIR of one build, so that nothing in the user's own reaches it, and it leaves nothing
// there.
class OwnFolders {
 public:
  static Result<OwnFolders> create(const Session& session);

  // step_environment(), with `home` unless the build gets the user's.
  Environment environment_with(const fs::path& home) const;
  // So that an install which needs something in it fails its checks.
  Result<> empty_tmpdir() const;

 private:
  Environment environment_;
  std::optional<TemporaryFolder> temporary_;
  bool own_home_ = true;
};

// Loads the toolchain and all dependencies into the context's environment, and gives it its variables and
// templates.
Result<> set_up_context(recipes::Context& context, const Session& session,
                        const recipes::PlannedModule& planned, const recipes::Easyblock& block);
// The part of that which needs no host, once the dependencies are loaded.
void add_recipe_variables(recipes::Context& context, const BuildOptions& options,
                          const recipes::BuildChoices& choices);

// Gives a component or an extension the compiler flags of its own toolchain options.
void add_part_variables(recipes::Context& part, const recipes::Recipe& whole, const BuildOptions& options,
                        const recipes::BuildChoices& choices);

}  // namespace kiln::build
