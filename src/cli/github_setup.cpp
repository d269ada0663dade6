#include "cli/github_setup.hpp"

#include <unistd.h>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "build/setup/planning.hpp"
#include "report/publishable.hpp"

namespace kiln::cli {
namespace {

std::string find_token(const build::Settings& settings, const std::string& api) {
  for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN"}) {
    if (std::string token = trim(value_of(settings.environment, name)); !token.empty()) return token;
  }
  // By host, so that an Enterprise server never gets the token for github.com.
  const std::string host =
      replace_all(contribute::origin_of(api).substr(api.find("://") + 3), "api.github.com", "github.com");
  return trim(output_of({.argv = {"gh", "auth", "token", "--hostname", host},
                         .environment = settings.environment,
                         .timeout = Seconds(20)})
                  .value_or(""));
}

Secrets secrets_of(const build::Settings& settings, const contribute::Github& github) {
  Secrets secrets(settings.environment);
  secrets.add(github.options().token);
  return secrets;
}

fs::path scratch_root(const build::Settings& settings, const contribute::Github& github) {
  const std::string cache = value_of(settings.environment, "XDG_CACHE_HOME");
  return (settings.scratch.empty() ? settings.expand((cache.empty() ? "~/.cache" : cache) + "/kiln")
                                   : settings.scratch) /
         github.options().repo;
}

}  // namespace

Result<contribute::Github> open_github(const build::Settings& settings, build::World& world,
                                       const std::string& repo) {
  contribute::GithubOptions options{.repo = settings.repo.empty() ? repo : settings.repo};
  if (!settings.github_api.empty()) options.api = settings.github_api;
  while (options.api.ends_with("/")) options.api.pop_back();
  options.patience = settings.github_wait.value_or(options.patience);
  if (!Pattern(R"(\w[\w-]*/\.?\w[\w.-]*)").matches(options.repo))
    return settings.bad(&build::Settings::repo, "name the repository as OWNER/NAME");
  if (!Pattern(R"(https://[^/@\s]+|http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?)")
           .matches(contribute::origin_of(options.api))) {
    return settings.bad(&build::Settings::github_api,
                        "it must be an https URL, or http on this machine, with no password in it");
  }
  if (!settings.dry_run) options.token = find_token(settings, options.api);
  if (split(options.token).size() > 1) return fail("the GitHub token holds a space or a newline");
  Secrets secrets(settings.environment);
  secrets.add(options.token);
  options.note = [secrets, &world](const std::string& line) { world.tell("kiln: " + secrets.mask(line)); };
  return contribute::Github(options);
}

Result<int> pull_number(const std::string& text) {
  const std::int64_t number = parse_integer(text.starts_with("#") ? text.substr(1) : text).value_or(0);
  if (number < 1 || number > 1'000'000'000) return fail("'{}' is not the number of a pull request", text);
  return static_cast<int>(number);
}

Result<contribute::Repository> open_repository(const build::Settings& settings,
                                               const contribute::Github& github) {
  return contribute::Repository::open(scratch_root(settings, github) / "git", github, settings.environment);
}

fs::path new_scratch_dir(const build::Settings& settings, const contribute::Github& github,
                         const std::string& stem) {
  return scratch_root(settings, github) / fmt::format("{}-{}-{}", stem, compact_timestamp(), getpid());
}

tl::unexpected<Error> github_failed(const build::Settings& settings, const contribute::Github& github,
                                    const Error& error) {
  return fail(ErrorKind::github, "{}", secrets_of(settings, github).mask(error.message));
}

Reply upload_report(const build::Settings& settings, build::World& world, contribute::Github& github,
                    int number, const report::BuildRecord& record, const fs::path& dir) {
  const Secrets secrets = secrets_of(settings, github);
  const report::BuildRecord masked = report::without_secrets(record, secrets);
  if (settings.dry_run) {
    Reply upload{{{"posted", false}, {"requests", contribute::requests_for_report(github, number, masked)}}};
    for (const auto& request : upload.object["requests"]) {
      const std::string text = contribute::text_at(request, "/body/body") +
                               contribute::text_at(request, "/body/files/report.md/content");
      upload.text += fmt::format("==> POST {}\n{}\n", contribute::text_at(request, "/url"),
                                 text.empty() ? json_text(request["body"], 2) : text);
    }
    return upload;
  }
  const auto posted = contribute::post_report(github, number, masked);
  if (posted) {
    for (const auto& warning : posted->warnings) github.options().note("warning: " + warning);
    Reply upload{*posted,
                 fmt::format("{} {}\n", posted->updated ? "Updated" : "Posted", posted->comment_url)};
    upload.object["posted"] = true;
    return upload;
  }
  Strings again{"kiln", "report", dir, "--pr", std::to_string(number), "--repo", github.options().repo};
  if (!settings.github_api.empty()) append(again, {"--github-api", settings.github_api});
  if (!settings.commit.empty()) append(again, {"--commit", settings.commit});
  github.options().note("the upload failed, which says nothing about the build: " + posted.error().message);
  world.tell("kiln: the report is saved; to post it again: " + shell_join(again));
  return {{{"posted", false},
           {"upload_error", secrets.mask(posted.error().message)},
           {"post_again", shell_join(again)}},
          "",
          Exit::github};
}

Result<Reply> contribute_recipes(
    const build::Settings& settings, build::World& world, const Strings& files,
    const std::function<Result<contribute::Contributed>(contribute::Github&, const contribute::Repository&,
                                                        const contribute::Contribution&)>& act) {
  recipes::RecipePath recipe_path = KILN_TRY(build::open_recipe_path(settings, world, files));
  contribute::Contribution contribution{.title = settings.title.value_or(""),
                                        .message = settings.message.value_or("")};
  contribution.recipe_dir = settings.recipe_dir;
  Strings errors;
  for (const auto& file : files) {
    const auto recipe = recipe_path.resolve(file);
    recipe ? contribution.recipes.push_back(*recipe) : errors.push_back(recipe.error().message);
  }
  if (!errors.empty()) return fail("{}", join(errors, "\n"));
  KILN_TRY(contribute::check_contribution(contribution));

  contribute::Github github = KILN_TRY(open_github(settings, world));
  if (github.options().token.empty())
    return fail("there is no token: set GITHUB_TOKEN or GH_TOKEN, or run `gh auth login`");
  catch_interrupts();
  const contribute::Repository repository = KILN_TRY(open_repository(settings, github));
  const ScratchDir scratch = KILN_TRY(ScratchDir::create(scratch_root(settings, github), "commit-"));
  contribution.work_dir = scratch.path();
  const auto made = act(github, repository, contribution);
  if (!made) return github_failed(settings, github, made.error());
  if (made->commit.empty()) return fail("nothing to commit: these files are there already, unchanged");
  return Reply{*made, fmt::format("{}\nPull request {}, commit {}: {}\n", join(made->files, "\n"),
                                  made->number, made->commit.substr(0, 12), made->url)};
}

}  // namespace kiln::cli
