#include "recipes/plan/first_algorithm.hpp"

#include "base/installation.hpp"
#include "base/sha256.hpp"
#include "recipes/plan/key_inputs.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {
namespace {

std::vector<Input> keys_by_first_algorithm(const Recipe& today, const Strings& left_out) {
  // With today's site rules, site easyblocks and constants, so that a change in any of those shows.
  static const fs::path released = data_path("recipes/released/easyblocks");
  const Recipe recipe = reread(today, today.easyblocks->with_own_files_from(released), today.easyblock_rules);
  std::vector<Input> items{{InputKind::key, "", "easyblock", sha256_of_text(recipe.easyblock)},
                           {InputKind::key, "", "toolchain", sha256_of_text(recipe.toolchain.module())}};
  const bool parts_known = recipe.kind != nullptr && parts_of(recipe).unsupported.empty();
  for (const Value& key : recipe.document.items) {
    if (key.key == "easyblock" || key.key == "toolchain") continue;
    items.push_back(
        {InputKind::key, "", key.key, document_digest(key),
         parts_known && describes_parts(key.key) ? Stage::checks : stage_of_key(key.key, recipe)});
  }
  for_each_part(recipe, left_out, [&](const Recipe& part, std::size_t position, Stage stage) {
    items.push_back(
        {InputKind::key, part.name, "keys", digest_of_part(part, part.document, position), stage});
  });
  // No policy reached a part in that release, so whatever one does there is new.
  append(items, edits_of_parts(today, left_out, {RuleEdit::By::policy}));
  // A site's easyblock that the released ones cannot carry has left no trace in the keys.
  if (recipe.kind == nullptr && today.kind != nullptr && today.kind->site_rule_count > 0)
    items.push_back({InputKind::key, "", "extends", document_digest(today.kind->site_values)});
  return items;
}

}  // namespace

std::vector<Input> keys_by_algorithm(const Recipe& recipe, int algorithm, const Strings& left_out) {
  return algorithm == kFirstAlgorithm ? keys_by_first_algorithm(recipe, left_out)
                                      : stated_keys_of(recipe, left_out);
}

}  // namespace kiln::recipes
