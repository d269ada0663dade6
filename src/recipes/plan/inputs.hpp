#pragma once

#include <functional>

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

enum class InputKind { key, file, flag, variable, dependency, revision };
KILN_NAMES(InputKind, "key", "file", "flag", "variable", "dependency", "revision")

struct Input {
  InputKind kind = InputKind::key;
  std::string part;  // the component or extension that it belongs to
  std::string name;
  std::string value;  // a SHA-256, but for a flag or a revision
  Stage stage = Stage::sources;
  // In no digest. For a revision, its reason. For a dependency, the digest that its records gave when that is
  // not `value`, because an older algorithm made them.
  std::string note;

  // Whether it reaches the files or the module's variables, and so the builds that depend on it.
  bool reaches_dependents() const;
};

// The version of the way in which Inputs are gathered and digested. plan/first_algorithm.hpp has version 1.
inline constexpr int kInputsAlgorithm = 2;

// All that a module is built from. It leaves out where the recipe lies, comments, the prefix, -j and
// --memory. Of kiln's own easyblocks, toolchain tables and RPATH wrapper it has only the revisions.
struct Inputs {
  std::vector<Input> items;
  int algorithm = kInputsAlgorithm;

  std::string digest() const;
  // Of the items that reach dependents.
  std::string digest_for_dependents() const;
  // Null when there is none.
  const Input* find(InputKind kind, const std::string& part, const std::string& name) const;
  // Empty when there is none.
  std::string value_of(InputKind kind, const std::string& part, const std::string& name) const;
};
KILN_DECLARE_JSON(Inputs)

// What a site's file says of one module, in place of the run's options.
struct Overrides {
  std::optional<std::string> optarch;
  Strings cuda_compute_capabilities;
  std::optional<bool> disable_rpath;
  std::optional<Tier> tier;
};

// What one run of kiln brings to every recipe.
struct BuildChoices {
  std::string optarch;
  std::string microarchitecture;  // of the node that compiles
  bool disable_rpath = false;
  Strings cuda_compute_capabilities;  // of the option
  Strings node_capabilities;
  std::string python;  // the host's: its path and version
  std::string tool_path;
  StringMap variables;  // of --keep-env

  BuildChoices with(const Overrides& own) const;
  // The option's, the recipe's, or those of this node's GPUs.
  Strings capabilities_for(const Recipe& recipe) const;
  bool uses_rpath(const Recipe& recipe) const { return recipe.rpath && !disable_rpath; }
};

inline const std::string kPythonInput = "--python";
inline const std::string kToolPathInput = "--tool-path";
inline const std::string kCapabilitiesInput = "--cuda-compute-capabilities";
// The flags that have no value unless a run gives them one.
inline const Strings kOptionalFlags{kPythonInput, kToolPathInput, kCapabilitiesInput};

// The SHA-256 of a source or a patch of the recipe, or of its `part`.
using ContentOf = std::function<std::string(const std::string& part, const Source& source)>;
// All but the dependencies, which InstalledInputs adds.
Inputs own_inputs_of(const Recipe& recipe, const BuildChoices& choices, const ContentOf& content_of);

// One that was added, removed or changed.
struct InputChange {
  Input input;  // its value is empty if it was removed
  std::string before;

  // "configopts", "the content of fix.patch", "--optarch (was -mavx2, is -march=x86-64)"
  std::string describe() const;
};
// Both must be of one algorithm.
std::vector<InputChange> changes_between(const Inputs& before, const Inputs& now);
std::string describe(const std::vector<InputChange>& changes);

}  // namespace kiln::recipes
