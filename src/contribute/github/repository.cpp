#include "contribute/github/repository.hpp"

#include <openssl/evp.h>

#include "base/secrets.hpp"
#include "base/sha256.hpp"

namespace kiln::contribute {
namespace {

std::string base64(const std::string& text) {
  std::vector<unsigned char> encoded(text.size() / 3 * 4 + 5);
  const int length = EVP_EncodeBlock(encoded.data(), reinterpret_cast<const unsigned char*>(text.data()),
                                     static_cast<int>(text.size()));
  return {encoded.begin(), encoded.begin() + length};
}

Strings split_at_nul(const std::string& text) { return split(text, std::string_view("\0", 1)); }

}  // namespace

Repository::Repository(fs::path dir, const Github& github, Environment environment)
    : dir_(std::move(dir)), github_(github), environment_(without_token(std::move(environment))) {
  for (const char* name : {"GIT_WORK_TREE", "GIT_INDEX_FILE"}) environment_.erase(name);
  environment_["GIT_DIR"] = dir_;
  environment_["GIT_TERMINAL_PROMPT"] = "0";
}

Result<Repository> Repository::open(const fs::path& dir, const Github& github, Environment environment) {
  KILN_TRY(make_dirs(dir));
  Repository repository(dir, github, std::move(environment));
  if (!path_exists(dir / "HEAD")) KILN_TRY(repository.git({"init", "--quiet", "--bare"}));
  return repository;
}

Result<std::string> Repository::git(const Strings& arguments, Environment more,
                                    const fs::path& work_tree) const {
  Command command{.argv = {"git"},
                  .environment = std::move(more),
                  .working_dir = work_tree,
                  .timeout = std::chrono::hours(1)};
  command.environment.insert(environment_.begin(), environment_.end());
  if (!work_tree.empty())
    command.environment.insert(
        {{"GIT_WORK_TREE", work_tree}, {"GIT_INDEX_FILE", work_tree.string() + ".index"}});
  append(command.argv, arguments);
  const Captured ran = KILN_TRY(capture(command));
  if (!ran.outcome.ok())
    return fail("git {} {}: {}", arguments[0], ran.outcome.describe(),
                printable(join(split(ran.err, "\n"), " ")));
  return trim(ran.out);
}

// In the environment, not on the command line; and git must not carry the header over a redirect.
Environment Repository::credentials_for(const std::string& url) const {
  const std::string& token = github_.options().token;
  if (token.empty() || !github_.trusts(url)) return {};
  const std::int64_t first = parse_integer(value_of(environment_, "GIT_CONFIG_COUNT")).value_or(0);
  const std::string section = "http." + origin_of(url) + "/.";
  return {{"GIT_CONFIG_COUNT", std::to_string(first + 2)},
          {fmt::format("GIT_CONFIG_KEY_{}", first), section + "extraHeader"},
          {fmt::format("GIT_CONFIG_VALUE_{}", first),
           "Authorization: Basic " + base64("x-access-token:" + token)},
          {fmt::format("GIT_CONFIG_KEY_{}", first + 1), section + "followRedirects"},
          {fmt::format("GIT_CONFIG_VALUE_{}", first + 1), "false"}};
}

Result<std::string> Repository::fetch(const std::string& url, const std::string& ref) const {
  if (url.empty()) return fail("the repository that held {} is gone", ref);
  const std::string local = "refs/kiln/" + sha256_of_text(url + " " + ref).substr(0, 16);
  KILN_TRY(git({"fetch", "--quiet", "--no-tags", "--", url, "+" + ref + ":" + local}, credentials_for(url)));
  return git({"rev-parse", local});
}

Result<> Repository::push(const std::string& url, const std::string& commit,
                          const std::string& branch) const {
  KILN_TRY(git({"push", "--quiet", "--", url, commit + ":refs/heads/" + branch}, credentials_for(url)));
  return {};
}

Result<std::string> Repository::merge_base(const std::string& a, const std::string& b) const {
  return git({"merge-base", a, b});
}

Result<Strings> Repository::changed_files(const std::string& from, const std::string& to) const {
  return split_at_nul(KILN_TRY(git({"diff-tree", "-r", "-z", "--name-only", from, to})));
}

Result<Strings> Repository::files_in(const std::string& commit) const {
  return split_at_nul(KILN_TRY(git({"ls-tree", "-r", "-z", "--name-only", commit})));
}

Result<> Repository::export_tree(const std::string& commit, const fs::path& dir) const {
  KILN_TRY(make_dirs(dir));
  KILN_TRY(git({"read-tree", "--reset", "-u", commit}, {}, dir));
  return remove_tree(dir.string() + ".index");
}

Result<std::string> Repository::commit_files(const std::string& parent, const fs::path& dir,
                                             const Strings& replaced, const std::string& message,
                                             const std::string& login) const {
  KILN_TRY(git({"read-tree", parent}, {}, dir));
  for (const auto& folder : replaced)
    KILN_TRY(git({"rm", "-rqf", "--cached", "--ignore-unmatch", "--", ":(literal)" + folder}, {}, dir));
  KILN_TRY(git({"add", "--force", "--ignore-removal", "."}, {}, dir));
  const std::string tree = KILN_TRY(git({"write-tree"}, {}, dir));
  if (tree == KILN_TRY(git({"rev-parse", parent + "^{tree}"}))) return "";
  Strings arguments{"commit-tree", tree, "-p", parent, "-m", message};
  if (!git({"config", "user.email"})) {
    arguments.insert(arguments.begin(),
                     {"-c", "user.name=" + login, "-c", "user.email=" + login + "@users.noreply.github.com"});
  }
  return git(arguments);
}

}  // namespace kiln::contribute
