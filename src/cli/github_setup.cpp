#include "cli/github_setup.hpp"

#include <unistd.h>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "cli/setup.hpp"
#include "report/publishable.hpp"

namespace kiln {
namespace {

std::string find_token(const Invocation& invocation, const std::string& api) {
  for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN"}) {
    if (std::string token = trim(value_of(invocation.environment, name)); !token.empty()) return token;
  }
  // By host, so that an Enterprise server never gets the token for github.com.
  const std::string host =
      replace_all(origin_of(api).substr(api.find("://") + 3), "api.github.com", "github.com");
  return trim(output_of({.argv = {"gh", "auth", "token", "--hostname", host},
                         .environment = invocation.environment,
                         .timeout = Seconds(20)})
                  .value_or(""));
}

Secrets secrets_of(const Invocation& invocation, const Github& github) {
  Secrets secrets(invocation.environment);
  secrets.add(github.options().token);
  return secrets;
}

fs::path scratch_root(const Invocation& invocation, const Github& github) {
  const std::string cache = value_of(invocation.environment, "XDG_CACHE_HOME");
  return invocation.path("scratch", (cache.empty() ? "~/.cache" : cache) + "/kiln") / github.options().repo;
}

}  // namespace

Result<Github> open_github(const Invocation& invocation, const std::string& repo) {
  GithubOptions options{.repo = invocation.text("repo", repo)};
  options.api = invocation.text("github-api", options.api);
  while (options.api.ends_with("/")) options.api.pop_back();
  options.patience = KILN_TRY(invocation.duration("github-wait", options.patience));
  if (!Pattern(R"(\w[\w-]*/\.?\w[\w.-]*)").matches(options.repo))
    return invocation.bad("repo", "name the repository as OWNER/NAME");
  if (!Pattern(R"(https://[^/@\s]+|http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?)")
           .matches(origin_of(options.api))) {
    return invocation.bad("github-api",
                          "it must be an https URL, or http on this machine, with no password in it");
  }
  if (!invocation.flag("dry-run")) options.token = find_token(invocation, options.api);
  if (split(options.token).size() > 1) return fail("the GitHub token holds a space or a newline");
  Secrets secrets(invocation.environment);
  secrets.add(options.token);
  options.note = [secrets](const std::string& line) { tell("kiln: " + secrets.mask(line)); };
  return Github(options);
}

Result<int> pull_number(const std::string& text) {
  const std::int64_t number = parse_integer(text.starts_with("#") ? text.substr(1) : text).value_or(0);
  if (number < 1 || number > 1'000'000'000) return fail("'{}' is not the number of a pull request", text);
  return static_cast<int>(number);
}

Result<Repository> open_repository(const Invocation& invocation, const Github& github) {
  return Repository::open(scratch_root(invocation, github) / "git", github, invocation.environment);
}

fs::path new_scratch_dir(const Invocation& invocation, const Github& github, const std::string& stem) {
  return scratch_root(invocation, github) / fmt::format("{}-{}-{}", stem, compact_timestamp(), getpid());
}

Exit github_failed(const Invocation& invocation, const Github& github, const Error& error) {
  github.options().note(error.message);
  invocation.print({{"error", secrets_of(invocation, github).mask(error.message)}}, "");
  return Exit::github;
}

Upload upload_report(const Invocation& invocation, Github& github, int number, const BuildRecord& record,
                     const fs::path& dir) {
  const Secrets secrets = secrets_of(invocation, github);
  const BuildRecord masked = without_secrets(record, secrets);
  if (invocation.flag("dry-run")) {
    Upload upload{true, {{"posted", false}, {"requests", requests_for_report(github, number, masked)}}};
    for (const auto& request : upload.object["requests"]) {
      const std::string text =
          text_at(request, "/body/body") + text_at(request, "/body/files/report.md/content");
      upload.text += fmt::format("==> POST {}\n{}\n", text_at(request, "/url"),
                                 text.empty() ? json_text(request["body"], 2) : text);
    }
    return upload;
  }
  const auto posted = post_report(github, number, masked);
  if (posted) {
    for (const auto& warning : posted->warnings) github.options().note("warning: " + warning);
    Upload upload{true, *posted,
                  fmt::format("{} {}\n", posted->updated ? "Updated" : "Posted", posted->comment_url)};
    upload.object["posted"] = true;
    return upload;
  }
  Strings again{"kiln", "report", dir, "--pr", std::to_string(number), "--repo", github.options().repo};
  for (const std::string name : {"github-api", "commit"}) {
    if (invocation.given(name)) append(again, {"--" + name, invocation.text(name)});
  }
  github.options().note("the upload failed, which says nothing about the build: " + posted.error().message);
  tell("kiln: the report is saved; to post it again: " + shell_join(again));
  return {false,
          {{"posted", false},
           {"upload_error", secrets.mask(posted.error().message)},
           {"post_again", shell_join(again)}}};
}

Result<Exit> contribute_recipes(
    const Invocation& invocation, const Strings& files,
    const std::function<Result<Contributed>(Github&, const Repository&, const Contribution&)>& act) {
  if (files.empty()) return fail("name at least one recipe");
  Library library = KILN_TRY(open_library(invocation, files));
  Contribution contribution{.title = invocation.text("title"), .message = invocation.text("message")};
  if (invocation.given("recipe-dir")) contribution.recipe_dir = invocation.text("recipe-dir");
  Strings errors;
  for (const auto& file : files) {
    const auto recipe = library.resolve(file);
    recipe ? contribution.recipes.push_back(*recipe) : errors.push_back(recipe.error().message);
  }
  if (!errors.empty()) return fail("{}", join(errors, "\n"));
  KILN_TRY(check_contribution(contribution));

  Github github = KILN_TRY(open_github(invocation));
  if (github.options().token.empty())
    return fail("there is no token: set GITHUB_TOKEN or GH_TOKEN, or run `gh auth login`");
  catch_interrupts();
  const Repository repository = KILN_TRY(open_repository(invocation, github));
  const ScratchDir scratch = KILN_TRY(ScratchDir::create(scratch_root(invocation, github), "commit-"));
  contribution.work_dir = scratch.path();
  const auto made = act(github, repository, contribution);
  if (!made) return github_failed(invocation, github, made.error());
  if (made->commit.empty()) return fail("nothing to commit: these files are there already, unchanged");
  invocation.print(*made, fmt::format("{}\nPull request {}, commit {}: {}\n", join(made->files, "\n"),
                                      made->number, made->commit.substr(0, 12), made->url));
  return Exit::success;
}

}  // namespace kiln
