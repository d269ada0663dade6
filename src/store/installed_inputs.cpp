#include "store/installed_inputs.hpp"

#include "base/json.hpp"
#include "base/sha256.hpp"
#include "recipes/plan/first_algorithm.hpp"

namespace kiln::store {
namespace {

bool is_key_input(const recipes::Input& input) { return input.kind == recipes::InputKind::key; }

void change_algorithm(recipes::Inputs& inputs, const recipes::Recipe& recipe, int algorithm) {
  std::erase_if(inputs.items, is_key_input);
  append(inputs.items, recipes::keys_by_algorithm(recipe, algorithm));
  inputs.algorithm = algorithm;
}

// As far as dependents can tell.
bool has_the_keys_of(const recipes::Inputs& inputs, const recipes::Recipe& recipe) {
  recipes::Inputs now = inputs;
  change_algorithm(now, recipe, inputs.algorithm);
  const std::vector<recipes::InputChange> changes = recipes::changes_between(inputs, now);
  return std::none_of(changes.begin(), changes.end(),
                      [](const recipes::InputChange& change) { return change.input.reaches_dependents(); });
}

}  // namespace

InstalledInputs::InstalledInputs(Store store, std::shared_ptr<const recipes::RecipesByModule> recipes)
    : store_(std::move(store)),
      recipes_(recipes ? std::move(recipes) : std::make_shared<const recipes::RecipesByModule>()) {}

recipes::Inputs InstalledInputs::complete(recipes::Inputs own, const recipes::Recipe& recipe,
                                          const Strings& dependencies, const recipes::Inputs& earlier) {
  if (earlier.algorithm == recipes::kFirstAlgorithm) change_algorithm(own, recipe, recipes::kFirstAlgorithm);
  for (const auto& module : dependencies) {
    const recipes::Input* before = earlier.find(recipes::InputKind::dependency, "", module);
    const bool stays = before != nullptr && was_built_on_these_installs(*before);
    own.items.push_back({recipes::InputKind::dependency, "", module,
                         stays ? before->value : digest_of(module, own.algorithm)});
  }
  return own;
}

void InstalledInputs::note_installs(recipes::Inputs& inputs) {
  for (recipes::Input& input : inputs.items) {
    if (input.kind != recipes::InputKind::dependency) continue;
    if (const std::string recorded = digest_of(input.name, kAsRecorded); recorded != input.value)
      input.note = recorded;
  }
}

void InstalledInputs::expect(const std::string& module, recipes::Inputs inputs, const Strings& loads) {
  installs_[module] = {inputs.algorithm, inputs.digest_for_dependents(), loads, std::move(inputs)};
}

void InstalledInputs::expect_change(const std::string& module, const Strings& loads) {
  installs_[module] = {recipes::kInputsAlgorithm, "changed", loads, recipes::Inputs{}};
}

void InstalledInputs::look_at(const std::string& module) {
  digest_of(module, kAsRecorded);
  digest_of(module, install_of(module).algorithm);
}

InstalledInputs::Install& InstalledInputs::install_of(const std::string& module) {
  const auto [entry, added] = installs_.try_emplace(module);
  if (const auto record = added ? load_record(store_.usable_tree(module)) : fail("known"))
    entry->second = {record->inputs_algorithm, record->inputs_for_dependents, record->spec.dependencies};
  return entry->second;
}

std::string InstalledInputs::digest_of(const std::string& module, int algorithm) {
  Install& install = install_of(module);
  // The entry is there from now on, which ends a cycle among damaged records.
  const auto [entry, added] = install.digests.try_emplace(algorithm);
  if (!added) return entry->second;
  StringMap loaded;
  for (const auto& other : install.loads) loaded[other] = digest_of(other, algorithm);
  return entry->second = sha256_of_text(own_digest_of(module, algorithm) + json_text(loaded));
}

// An install that cannot be counted by the other algorithm keeps its digest, which then equals no other.
std::string InstalledInputs::own_digest_of(const std::string& module, int algorithm) {
  const Install& install = install_of(module);
  const auto recipe = recipes_->find(module);
  if (algorithm == kAsRecorded || algorithm == install.algorithm || install.own_digest.empty() ||
      recipe == recipes_->end())
    return install.own_digest;
  Result<recipes::Inputs> inputs =
      install.expected ? *install.expected : load_inputs(store_.usable_tree(module));
  if (!inputs || !has_the_keys_of(*inputs, *recipe->second)) return install.own_digest;
  for (recipes::Input& input : inputs->items) {
    if (input.kind == recipes::InputKind::dependency &&
        (was_built_on_these_installs(input) || input.value == digest_of(input.name, inputs->algorithm)))
      input.value = digest_of(input.name, algorithm);
  }
  change_algorithm(*inputs, *recipe->second, algorithm);
  return inputs->digest_for_dependents();
}

bool InstalledInputs::was_built_on_these_installs(const recipes::Input& dependency) {
  return (dependency.note.empty() ? dependency.value : dependency.note) ==
         digest_of(dependency.name, kAsRecorded);
}

}  // namespace kiln::store
