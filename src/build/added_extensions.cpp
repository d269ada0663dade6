#include "build/added_extensions.hpp"

#include "recipes/plan/first_algorithm.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::build {

std::vector<const recipes::Recipe*> added_extensions(const recipes::Recipe& recipe,
                                                     const recipes::Inputs& before, recipes::Inputs now) {
  // These would meet a tree that they have changed already.
  if (!recipe.post_install.commands.empty() || !recipe.post_install.patches.empty() || recipe.builds_in_tree)
    return {};
  std::vector<const recipes::Recipe*> added;
  Strings names;
  for (const recipes::Recipe& extension : recipes::parts_of(recipe).extensions) {
    if (before.find(recipes::InputKind::key, extension.name, "keys") != nullptr) continue;
    if (extension.sources.empty()) return {};  // it is built from the recipe's own, which are gone
    added.push_back(&extension);
    names.push_back(extension.name);
  }
  // The keys of the others hold their positions, which are to be as they were without the new ones.
  std::erase_if(now.items, [&](const recipes::Input& input) {
    return input.kind == recipes::InputKind::key || has(names, input.part);
  });
  append(now.items, recipes::keys_by_algorithm(recipe, now.algorithm, names));
  for (const recipes::InputChange& change : recipes::changes_between(before, now)) {
    if (change.input.stage < recipes::Stage::environment) return {};
  }
  return added;
}

}  // namespace kiln::build
