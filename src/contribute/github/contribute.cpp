#include "contribute/github/contribute.hpp"

#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "recipes/recipe/parts.hpp"
#include "report/markdown.hpp"

namespace kiln::contribute {
namespace {

// Patches, and sources that have nowhere else to come from, relative to the recipe.
Result<std::vector<fs::path>> companions_of(const recipes::Recipe& recipe) {
  const fs::path dir = recipe.file.parent_path();
  std::vector<fs::path> files;
  const auto add = [&](const recipes::Source& source, bool required) -> Result<> {
    const fs::path relative =
        source.folder.empty() ? fs::path(source.filename) : source.folder.lexically_relative(dir);
    if (!stays_inside(relative) || relative == ".")
      return fail_with({{source.where, relative.string() + " must be beside the recipe or below it"}});
    if (path_exists(dir / relative)) {
      files.push_back(relative);
    } else if (required) {
      return fail_with({{source.where, relative.string() + " is not beside the recipe"}});
    }
    return {};
  };
  for (const auto& source : recipe.sources) {
    // One with download instructions may not be ours to pass on.
    if (!source.folder.empty() || (source.urls.empty() && recipe.download_instructions.empty()))
      KILN_TRY(add(source, !source.folder.empty()));
  }
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    for (const recipes::Patch* patch : one->all_patches())
      KILN_TRY(add(patch->file, patch->file.urls.empty()));
  }
  if (!recipe.job_peaks.empty()) KILN_TRY(add({.filename = recipe.job_peaks}, true));
  return files;
}

// Where other recipes of that name are; else TOP/n/NAME.
fs::path folder_for(const recipes::Recipe& recipe, const std::string& file_name, const Strings& existing,
                    const std::optional<fs::path>& named_top) {
  fs::path top = named_top.value_or("");
  fs::path beside;
  for (const fs::path path : named_top ? Strings{} : existing) {
    if (path.filename() == file_name) return path.parent_path();
    if (path.parent_path().filename() == recipe.name && recipes::has_recipe_extension(path))
      beside = path.parent_path();
    for (const std::string usual : {"easybuild/easyconfigs", "recipes"}) {
      if (top.empty() && path.string().starts_with(usual + "/")) top = usual;
    }
  }
  return beside.empty() ? top / recipes::letter_folder(recipe.name) / recipe.name : beside;
}

// EasyBuild's form: "{lib}[GCC/13.2.0] zlib v1.3.1".
std::string conventional_title(const std::vector<recipes::RecipePtr>& recipes) {
  Strings classes;
  Strings toolchains;
  Strings software;
  for (const auto& recipe : recipes) {
    add_once(classes, recipe->modulefile.category.empty() ? "base" : recipe->modulefile.category);
    add_once(toolchains, recipe->toolchain.name + "/" + recipe->toolchain.version);
    add_once(software, recipe->name + " v" + recipe->version);
  }
  if (software.size() > 3) software = {software[0], software[1], software[2], "..."};
  return printable(
      fmt::format("{{{}}}[{}] {}", join(classes, ","), join(toolchains, ","), join(software, ", ")), 240);
}

Result<Contributed> commit_on(const std::string& parent, const Repository& repository,
                              const Contribution& contribution, const std::string& verb,
                              const std::string& login) {
  const Strings existing = KILN_TRY(repository.files_in(parent));
  const fs::path tree = contribution.work_dir / "files";
  KILN_TRY(remove_tree(tree));
  Strings modules;
  Strings folders;
  for (const auto& recipe : contribution.recipes) {
    const std::string name = recipe->name + "-" + recipe->full_version() + recipe->file.extension().string();
    const fs::path folder = tree / folder_for(*recipe, name, existing, contribution.recipe_dir);
    KILN_TRY(write_file(folder / name, KILN_TRY(read_file(recipe->file))));
    for (const auto& relative : KILN_TRY(companions_of(*recipe))) {
      KILN_TRY(make_dirs((folder / relative).parent_path()));
      KILN_TRY(copy_tree(fs::weakly_canonical(recipe->file.parent_path() / relative), folder / relative));
      if (is_dir(folder / relative)) folders.push_back((folder / relative).lexically_relative(tree));
    }
    modules.push_back(recipe->module());
  }
  const std::string message =
      contribution.message.empty() ? verb + " " + join(modules, ", ") : contribution.message;
  const std::string commit = KILN_TRY(repository.commit_files(parent, tree, folders, message, login));
  if (commit.empty()) return Contributed{};
  Strings files = KILN_TRY(repository.changed_files(parent, commit));
  return Contributed{.commit = commit, .files = std::move(files)};
}

// GitHub's words when a push would bring a workflow file that the token may not write. It has no code for it.
bool is_workflow_refusal(const Error& error) {
  return Pattern("refusing to allow .* to create or update").found_in(error.message);
}

// Pushes the commit to a new branch, and names that in `made`.
Result<> push_branch(const Repository& repository, const Json& fork, const recipes::Recipe& first,
                     Contributed& made) {
  made.branch = replace_all(fmt::format("kiln-{}-{}-{}", first.name, first.version, made.commit.substr(0, 7)),
                            "~", "-");
  for (int attempt = 1;; ++attempt) {  // a new fork takes a moment to accept a push
    Result<> pushed = repository.push(text_at(fork, "/clone_url"), made.commit, made.branch);
    if (pushed || is_workflow_refusal(pushed.error()) || attempt == 5 ||
        !pause_for(Seconds(attempt * attempt)))
      return pushed;
  }
}

// The change `wanted` of the upstream's `tip`, made on the last commit that the fork shares with the
// upstream. Its push brings nothing else. Syncing the fork is no way out: GitHub asks for the same scope
// there.
Result<Contributed> commit_where_fork_is(const Repository& repository, const Json& fork,
                                         const std::string& tip, const Contributed& wanted,
                                         const Contribution& contribution, const std::string& login) {
  const std::string fork_tip = KILN_TRY(
      repository.fetch(text_at(fork, "/clone_url"), "refs/heads/" + text_at(fork, "/default_branch")));
  const std::string shared = KILN_TRY(repository.merge_base(tip, fork_tip));
  Contributed made = KILN_TRY(commit_on(shared, repository, contribution, "Add", login));
  const Strings since = KILN_TRY(repository.changed_files(shared, tip));
  const auto has_moved_on = [&](const std::string& file) { return has(since, file); };
  if (made.files != wanted.files || std::any_of(made.files.begin(), made.files.end(), has_moved_on))
    return fail(
        "your fork is behind, and the upstream has changed both its workflows and this recipe's files");
  return made;
}

}  // namespace

KILN_JSON(Contributed, number, url, branch, commit, files)

Result<> check_contribution(const Contribution& contribution) {
  for (const auto& recipe : contribution.recipes) KILN_TRY(companions_of(*recipe));
  if (contribution.recipe_dir && !stays_inside(*contribution.recipe_dir))
    return fail("--recipe-dir is a folder inside the repository");
  return {};
}

Result<Contributed> open_pull_request(Github& github, const Repository& repository,
                                      const Contribution& contribution) {
  const std::string login = text_at(KILN_TRY(github.get("/user")), "/login");
  const Json upstream = KILN_TRY(github.get(github.repo_route("")));
  const std::string base = text_at(upstream, "/default_branch");
  const std::string parent =
      KILN_TRY(repository.fetch(text_at(upstream, "/clone_url"), "refs/heads/" + base));
  Contributed made = KILN_TRY(commit_on(parent, repository, contribution, "Add", login));
  if (made.commit.empty()) return made;
  const recipes::Recipe& first = *contribution.recipes.at(0);

  // Asking for a fork that exists returns it, whatever it is called now.
  const Json fork = lower(text_at(upstream, "/owner/login")) == lower(login)
                        ? upstream
                        : KILN_TRY(github.send("POST", github.repo_route("/forks"), Json::object()));
  Result<> pushed = push_branch(repository, fork, first, made);
  if (!pushed && is_workflow_refusal(pushed.error())) {
    pushed = commit_where_fork_is(repository, fork, parent, made, contribution, login)
                 .and_then([&](const Contributed& older) {
                   made = older;
                   return push_branch(repository, fork, first, made);
                 });
    if (!pushed)
      return fail("{}; press 'Sync fork' on GitHub, or use a token with the `workflow` scope",
                  pushed.error().message);
  }
  if (!pushed) return tl::unexpected(pushed.error());

  const std::string head = login + ":" + made.branch;
  std::string body = "Made with `kiln pr new`.\n\n";
  for (const auto& recipe : contribution.recipes)
    body += "- " + report::markdown_text(recipe->module()) + "\n";
  const Json request{
      {"title", contribution.title.empty() ? conventional_title(contribution.recipes) : contribution.title},
      {"head", head},
      {"base", base},
      {"body", body}};
  const auto pull = github.create(github.repo_route("/pulls"), request, [&]() -> Result<Json> {
    const Json open =
        KILN_TRY(github.get_all(github.repo_route("/pulls?head=" + replace_all(head, "+", "%2B"))));
    return open.empty() ? Json() : Json(open.front());
  });
  if (!pull)
    return fail("{}; the branch {} is pushed, so you can open the pull request by hand", pull.error().message,
                head);
  made.number = static_cast<int>(parse_integer(text_at(*pull, "/number")).value_or(0));
  made.url = text_at(*pull, "/html_url");
  return made;
}

Result<Contributed> update_pull_request(Github& github, const Repository& repository, int number,
                                        const Contribution& contribution) {
  const std::string login = text_at(KILN_TRY(github.get("/user")), "/login");
  const PullRequest pull = KILN_TRY(PullRequest::get(github, number));
  if (pull.state != "open") return fail("pull request {} is {}", number, pull.state);
  const std::string parent = KILN_TRY(repository.fetch(pull.head_url, "refs/heads/" + pull.head_branch));
  Contributed made = KILN_TRY(commit_on(parent, repository, contribution, "Update", login));
  if (made.commit.empty()) return made;
  KILN_TRY(repository.push(pull.head_url, made.commit, pull.head_branch));
  made.number = number;
  made.url = pull.url;
  made.branch = pull.head_branch;
  return made;
}

}  // namespace kiln::contribute
