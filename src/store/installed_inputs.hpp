#pragma once

#include "recipes/plan/plan.hpp"
#include "store/store.hpp"

namespace kiln::store {

// What dependents see of the Inputs of installed modules: for each, one digest of it and of all that it
// loads. Of another tool's module, only its name is known.
//
// A store may hold installs of both algorithms, in any mix. While an install has the keys that its recipe has
// now, the recipe tells what the other algorithm would have made of it. So what is built on an old install
// gets the same Inputs as on a new one, and an old install stays current when one below it is built again.
class InstalledInputs {
 public:
  InstalledInputs(Store store, std::shared_ptr<const recipes::RecipesByModule> recipes);
  InstalledInputs(const Store& store, const recipes::Plan& plan)
      : InstalledInputs(store, recipes::recipes_of(plan)) {}

  // The whole Inputs of a module that is built on `dependencies`, from its own_inputs_of(). They are in the
  // terms of `earlier`, so that the two can be compared.
  recipes::Inputs complete(recipes::Inputs own, const recipes::Recipe& recipe, const Strings& dependencies,
                           const recipes::Inputs& earlier = {});
  // For Inputs that are to be stored: notes which installs they were built on, so that those are still known
  // when their recipes are not.
  void note_installs(recipes::Inputs& inputs);

  // From now on it answers as if that module had been built from those Inputs.
  void expect(const std::string& module, recipes::Inputs inputs, const Strings& loads);
  // The same, from Inputs that are like no others.
  void expect_change(const std::string& module, const Strings& loads);

  // Looks at one module. Do so in a plan's order, and a long chain never recurses deeply.
  void look_at(const std::string& module);
  // Whether that dependency, and all that it loads, are as they were when the Input was noted.
  bool was_built_on_these_installs(const recipes::Input& dependency);

 private:
  struct Install {
    int algorithm = recipes::kInputsAlgorithm;
    std::string own_digest;  // its digest_for_dependents(); empty if it has no Inputs
    Strings loads;
    std::optional<recipes::Inputs> expected;
    std::map<int, std::string> digests;  // by algorithm
  };
  // In place of an algorithm: each install counts by the one that it was built with.
  static constexpr int kAsRecorded = 0;

  Install& install_of(const std::string& module);
  std::string digest_of(const std::string& module, int algorithm);
  std::string own_digest_of(const std::string& module, int algorithm);

  Store store_;
  std::shared_ptr<const recipes::RecipesByModule> recipes_;
  std::map<std::string, Install> installs_;
};

}  // namespace kiln::store
