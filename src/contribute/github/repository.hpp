#pragma once

#include "base/process.hpp"
#include "contribute/github/client.hpp"

namespace kiln::contribute {

// A bare git repository of kiln's own, kept between runs. The user's checkouts are never touched.
class Repository {
 public:
  static Result<Repository> open(const fs::path& dir, const Github& github, Environment environment);

  // The commit at `ref` there.
  Result<std::string> fetch(const std::string& url, const std::string& ref) const;
  // Never by force.
  Result<> push(const std::string& url, const std::string& commit, const std::string& branch) const;

  Result<std::string> merge_base(const std::string& a, const std::string& b) const;
  Result<Strings> changed_files(const std::string& from, const std::string& to) const;
  Result<Strings> files_in(const std::string& commit) const;
  Result<> export_tree(const std::string& commit, const fs::path& dir) const;
  // A child of `parent` with the files of `dir` added, and no others left in the `replaced` folders. Empty if
  // they change nothing.
  Result<std::string> commit_files(const std::string& parent, const fs::path& dir, const Strings& replaced,
                                   const std::string& message, const std::string& login) const;

 private:
  Repository(fs::path dir, const Github& github, Environment environment);
  Result<std::string> git(const Strings& arguments, Environment more = {},
                          const fs::path& work_tree = {}) const;
  Environment credentials_for(const std::string& url) const;

  fs::path dir_;
  const Github& github_;
  Environment environment_;
};

}  // namespace kiln::contribute
