#include "build/added_extensions.hpp"

#include "plan/first_algorithm.hpp"
#include "recipe/parts.hpp"

namespace kiln {

std::vector<const Recipe*> added_extensions(const Recipe& recipe, const Inputs& before, Inputs now) {
  // These would meet a tree that they have changed already.
  if (!recipe.post_install.commands.empty() || !recipe.post_install.patches.empty() || recipe.builds_in_tree)
    return {};
  std::vector<const Recipe*> added;
  Strings names;
  for (const Recipe& extension : parts_of(recipe).extensions) {
    if (before.find(InputKind::key, extension.name, "keys") != nullptr) continue;
    if (extension.sources.empty()) return {};  // it is built from the recipe's own, which are gone
    added.push_back(&extension);
    names.push_back(extension.name);
  }
  // The keys of the others hold their positions, which are to be as they were without the new ones.
  std::erase_if(now.items,
                [&](const Input& input) { return input.kind == InputKind::key || has(names, input.part); });
  append(now.items, keys_by_algorithm(recipe, now.algorithm, names));
  for (const InputChange& change : changes_between(before, now)) {
    if (change.input.stage < Stage::environment) return {};
  }
  return added;
}

}  // namespace kiln
