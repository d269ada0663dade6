#include "contribute/github/pull_request.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/recipe/document.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::contribute {
namespace {

// The folders from the top of the tree down to a file's own.
Result<recipes::Constants> constants_for(const fs::path& tree, const fs::path& relative,
                                         recipes::Constants constants) {
  fs::path dir = tree;
  for (const auto& part : relative) {
    if (is_file(dir / "constants.yaml")) KILN_TRY(constants.load(dir / "constants.yaml"));
    dir /= part;
  }
  return constants;
}

// A repository has other YAML too. What does not parse counts if it has the lines of a recipe.
bool is_meant_as_recipe(const fs::path& file) {
  if (recipes::is_easyconfig(file)) return true;
  const auto document = read_yaml(file);
  if (!document) return Pattern("(?m)^(version|easyblock) *:").found_in(read_head(file, kMiB));
  return (!(*document)["name"].is_null() && !(*document)["version"].is_null()) ||
         !(*document)["easyblock"].is_null();
}

bool uses_file(const recipes::Recipe& recipe, const fs::path& file) {
  const auto is_it = [&](const recipes::Source& source) {
    if (!source.folder.empty()) return stays_inside(file.lexically_relative(source.folder));
    return (recipe.file.parent_path() / source.filename).lexically_normal() == file;
  };
  return std::ranges::any_of(recipes::with_its_parts(recipe), [&](const recipes::Recipe* one) {
    return std::ranges::any_of(one->sources, is_it) ||
           std::ranges::any_of(one->all_patches(),
                               [&](const recipes::Patch* patch) { return is_it(patch->file); });
  });
}

// `before` is the tree at the merge base, or empty when no constant has changed.
Result<bool> is_affected(const Checkout& checkout, const fs::path& file, const fs::path& before,
                         const recipes::RecipePath& recipe_path) {
  const recipes::Constants& site = recipe_path.constants();
  const recipes::EasyblockSet& easyblocks = recipe_path.easyblocks();
  const fs::path relative = file.lexically_relative(checkout.tree);
  if (has(checkout.changed, relative.string())) return is_meant_as_recipe(file);
  const auto now =
      recipes::read_recipe(file, KILN_TRY(constants_for(checkout.tree, relative, site)), easyblocks);
  const auto used = [&](const std::string& changed) {
    return now && uses_file(*now, checkout.tree / changed);
  };
  if (std::any_of(checkout.changed.begin(), checkout.changed.end(), used)) return true;
  if (before.empty()) return false;
  const auto then =
      recipes::read_recipe(file, constants_for(before, relative, site).value_or(site), easyblocks);
  return now && then ? recipes::document_digest(now->document) != recipes::document_digest(then->document)
                     : now.has_value() != then.has_value();
}

}  // namespace

Result<PullRequest> PullRequest::get(Github& github, int number) {
  const Json pull = KILN_TRY(github.get(github.repo_route(fmt::format("/pulls/{}", number))));
  const std::string commit = text_at(pull, "/head/sha");
  if (!Pattern("[0-9a-f]{40,64}").matches(commit)) return fail("pull request {} has no head commit", number);
  return PullRequest{number,
                     text_at(pull, "/title"),
                     text_at(pull, "/user/login"),
                     text_at(pull, "/state"),
                     text_at(pull, "/html_url"),
                     commit,
                     text_at(pull, "/head/repo/clone_url"),
                     text_at(pull, "/head/ref"),
                     text_at(pull, "/base/repo/clone_url"),
                     text_at(pull, "/base/ref")};
}

Result<Checkout> Checkout::make(const Repository& repository, const PullRequest& pull, const fs::path& dir,
                                const recipes::RecipePath& recipe_path) {
  // The base repository's copy outlives the fork, but may lag a moment behind a push.
  auto head = repository.fetch(pull.base_url, fmt::format("refs/pull/{}/head", pull.number));
  if (head.value_or("") != pull.commit && !pull.head_url.empty())
    head = repository.fetch(pull.head_url, "refs/heads/" + pull.head_branch);
  if (KILN_TRY(head) != pull.commit)
    return fail("the head moved from {} to {} just now; try again", pull.commit, *head);
  const std::string base = KILN_TRY(repository.merge_base(
      KILN_TRY(repository.fetch(pull.base_url, "refs/heads/" + pull.base_branch)), pull.commit));

  // From git, not from the API: that stops at 3,000 files, and may describe a later commit.
  Checkout checkout{dir / "checkout", KILN_TRY(repository.changed_files(base, pull.commit))};
  KILN_TRY(repository.export_tree(pull.commit, checkout.tree));
  fs::path before;
  if (std::any_of(checkout.changed.begin(), checkout.changed.end(),
                  [](const fs::path& file) { return file.filename() == "constants.yaml"; })) {
    KILN_TRY(repository.export_tree(base, before = dir / "before"));
  }
  Strings unreadable;
  const std::vector<fs::path> files = recipes::recipe_files_in(checkout.tree, unreadable);
  if (!unreadable.empty()) return fail("cannot read {}", unreadable[0]);
  for (const auto& file : files) {
    if (!KILN_TRY(is_affected(checkout, file, before, recipe_path))) continue;
    checkout.recipes.push_back(file);
    for (fs::path folder = file.parent_path(); folder != checkout.tree; folder = folder.parent_path()) {
      if (is_file(folder / "constants.yaml") && !has(checkout.recipe_path, folder))
        checkout.recipe_path.push_back(folder);
    }
  }
  checkout.recipe_path.push_back(checkout.tree);
  if (!before.empty()) KILN_TRY(remove_tree(before));
  return checkout;
}

}  // namespace kiln::contribute
