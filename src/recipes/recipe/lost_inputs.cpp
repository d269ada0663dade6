#include "recipes/recipe/lost_inputs.hpp"

#include "base/pattern.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {

std::string all_text_of(const Value& value) {
  std::string text = value.text;
  for (const Value& item : value.items) text += "\n" + all_text_of(item);
  return text;
}

std::string commands_of(const Recipe& recipe) {
  static const Pattern of_commands(".*(opts|cmds?|_step|_prelude|_map)|runtest");
  std::string text;
  for (const Value& key : recipe.document.items) {
    if (of_commands.matches(key.key) && key.key != "toolchainopts") text += all_text_of(key) + "\n";
  }
  return trim(text);
}

bool looks_beyond_its_folder(const std::string& commands) {
  static const Pattern elsewhere(R"(\.\.|%\((build_?dir|source))");
  return elsewhere.found_in(commands);
}

bool must_lose_nothing(const Recipe& recipe) { return dialect_of(recipe.document) == Dialect::kiln; }

std::vector<const Patch*> patches_beside_extensions(const Recipe& recipe) {
  if (recipe.patches.empty() || recipe.kind == nullptr ||
      recipe.kind->parameter(kComponents.name) == nullptr || !recipe.document["crates"].items.empty())
    return {};
  const Parts& parts = parts_of(recipe);
  const Easyblock block = easyblock_for(recipe);
  const auto may_build_them = [](const Recipe& part) {
    return part.sources.empty() ||
           looks_beyond_its_folder(commands_of(part) + "\n" + part.unpacking.start_dir);
  };
  if (block.configure || block.build || block.install || recipe.builds_in_tree || !parts.components.empty() ||
      !parts.foreign.empty() || std::ranges::any_of(parts.extensions, may_build_them))
    return {};
  std::vector<const Patch*> patches;
  for (const Patch& patch : recipe.patches) {
    const auto has_it = [&](const Recipe& part) {
      return std::ranges::any_of(part.patches,
                                 [&](const Patch& own) { return own.file.filename == patch.file.filename; });
    };
    if (std::ranges::none_of(parts.extensions, has_it)) patches.push_back(&patch);
  }
  return patches;
}

void check_bundles_patches(const Recipe& recipe, Problems& problems) {
  if (recipe.easyblock_rules != EasyblockRules::applied || !recipe.post_install.commands.empty()) return;
  for (const Patch* patch : patches_beside_extensions(recipe)) {
    if (easyblock_for(recipe).test || looks_beyond_its_folder(all_text_of(recipe.document["tests"]))) return;
    problems.emplace_back(
        patch->file.where,
        fmt::format("{} cannot reach the install, since nothing builds a bundle's own sources; "
                    "list it under the patches of an extension, or under postinstallpatches",
                    patch->file.filename));
  }
}

}  // namespace kiln::recipes
