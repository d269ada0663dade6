#pragma once

#include "cli/commands.hpp"
#include "github/contribute.hpp"
#include "github/post.hpp"

namespace kiln {

inline const std::string kGithubOptions = "repo github-api github-wait ";

// `repo` stands where --repo is not given. With --dry-run it does not look for a token.
Result<Github> open_github(const Settings& settings, World& world, const std::string& repo = "");
Result<int> pull_number(const std::string& text);

// Below --scratch: the git repository that is kept between runs, and a new folder for this one.
Result<Repository> open_repository(const Settings& settings, const Github& github);
fs::path new_scratch_dir(const Settings& settings, const Github& github, const std::string& stem);

// A failure of GitHub or git, which is neither bad input nor a failed build.
tl::unexpected<Error> github_failed(const Settings& settings, const Github& github, const Error& error);

// Posts the report that is saved in `dir`, or with --dry-run says what would be sent. A failure is told, with
// the command that posts again.
Reply upload_report(const Settings& settings, World& world, Github& github, int number,
                    const BuildRecord& record, const fs::path& dir);

// All of `pr new` and `pr update`, but for what `act` does with the checked recipes.
Result<Reply> contribute_recipes(
    const Settings& settings, World& world, const Strings& files,
    const std::function<Result<Contributed>(Github&, const Repository&, const Contribution&)>& act);

}  // namespace kiln
