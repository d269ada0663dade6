#include "store/installed_inputs.hpp"

#include "base/json.hpp"
#include "base/sha256.hpp"
#include "plan/first_algorithm.hpp"

namespace kiln {
namespace {

bool is_key_input(const Input& input) { return input.kind == InputKind::key; }

void change_algorithm(Inputs& inputs, const Recipe& recipe, int algorithm) {
  std::erase_if(inputs.items, is_key_input);
  append(inputs.items, keys_by_algorithm(recipe, algorithm));
  inputs.algorithm = algorithm;
}

// As far as dependents can tell.
bool has_the_keys_of(const Inputs& inputs, const Recipe& recipe) {
  Inputs now = inputs;
  change_algorithm(now, recipe, inputs.algorithm);
  const std::vector<InputChange> changes = changes_between(inputs, now);
  return std::none_of(changes.begin(), changes.end(),
                      [](const InputChange& change) { return change.input.reaches_dependents(); });
}

}  // namespace

InstalledInputs::InstalledInputs(Store store, std::shared_ptr<const RecipesByModule> recipes)
    : store_(std::move(store)),
      recipes_(recipes ? std::move(recipes) : std::make_shared<const RecipesByModule>()) {}

Inputs InstalledInputs::complete(Inputs own, const Recipe& recipe, const Strings& dependencies,
                                 const Inputs& earlier) {
  if (earlier.algorithm == kFirstAlgorithm) change_algorithm(own, recipe, kFirstAlgorithm);
  for (const auto& module : dependencies) {
    const Input* before = earlier.find(InputKind::dependency, "", module);
    const bool stays = before != nullptr && was_built_on_these_installs(*before);
    own.items.push_back(
        {InputKind::dependency, "", module, stays ? before->value : digest_of(module, own.algorithm)});
  }
  return own;
}

void InstalledInputs::note_installs(Inputs& inputs) {
  for (Input& input : inputs.items) {
    if (input.kind != InputKind::dependency) continue;
    if (const std::string recorded = digest_of(input.name, kAsRecorded); recorded != input.value)
      input.note = recorded;
  }
}

void InstalledInputs::expect(const std::string& module, Inputs inputs, const Strings& loads) {
  installs_[module] = {inputs.algorithm, inputs.digest_for_dependents(), loads, std::move(inputs)};
}

void InstalledInputs::expect_change(const std::string& module, const Strings& loads) {
  installs_[module] = {kInputsAlgorithm, "changed", loads, Inputs{}};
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
  Result<Inputs> inputs = install.expected ? *install.expected : load_inputs(store_.usable_tree(module));
  if (!inputs || !has_the_keys_of(*inputs, *recipe->second)) return install.own_digest;
  for (Input& input : inputs->items) {
    if (input.kind == InputKind::dependency &&
        (was_built_on_these_installs(input) || input.value == digest_of(input.name, inputs->algorithm)))
      input.value = digest_of(input.name, algorithm);
  }
  change_algorithm(*inputs, *recipe->second, algorithm);
  return inputs->digest_for_dependents();
}

bool InstalledInputs::was_built_on_these_installs(const Input& dependency) {
  return (dependency.note.empty() ? dependency.value : dependency.note) ==
         digest_of(dependency.name, kAsRecorded);
}

}  // namespace kiln
