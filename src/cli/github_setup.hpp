#pragma once

#include "cli/commands.hpp"
#include "contribute/github/contribute.hpp"
#include "contribute/github/post.hpp"

namespace kiln::cli {

inline const std::string kGithubOptions = "repo github-api github-wait ";

// `repo` stands where --repo is not given. With --dry-run it does not look for a token.
Result<contribute::Github> open_github(const build::Settings& settings, build::World& world,
                                       const std::string& repo = "");
Result<int> pull_number(const std::string& text);

// Below --scratch: the git repository that is kept between runs, and a new folder for this one.
Result<contribute::Repository> open_repository(const build::Settings& settings,
                                               const contribute::Github& github);
fs::path new_scratch_dir(const build::Settings& settings, const contribute::Github& github,
                         const std::string& stem);

// A failure of GitHub or git, which is neither bad input nor a failed build.
tl::unexpected<Error> github_failed(const build::Settings& settings, const contribute::Github& github,
                                    const Error& error);

// Posts the report that is saved in `dir`, or with --dry-run says what would be sent. A failure is told, with
// the command that posts again.
Reply upload_report(const build::Settings& settings, build::World& world, contribute::Github& github,
                    int number, const report::BuildRecord& record, const fs::path& dir);

// All of `pr new` and `pr update`, but for what `act` does with the checked recipes.
Result<Reply> contribute_recipes(
    const build::Settings& settings, build::World& world, const Strings& files,
    const std::function<Result<contribute::Contributed>(contribute::Github&, const contribute::Repository&,
                                                        const contribute::Contribution&)>& act);

}  // namespace kiln::cli
