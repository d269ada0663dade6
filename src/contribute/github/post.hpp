#pragma once

#include "contribute/github/client.hpp"
#include "contribute/github/comment.hpp"

namespace kiln::contribute {

struct Posted {
  std::string comment_url;
  std::string gist_url;  // empty when the token may not make gists
  bool updated = false;
  bool status_set = false;
  Strings warnings;
};
KILN_DECLARE_JSON(Posted)

// A gist, a comment and, for a known commit, a status. The user's earlier report from the same host for the
// same commit is replaced. Only the comment must succeed.
Result<Posted> post_report(Github& github, int number, const report::BuildRecord& record);

// The same requests, as {method, url, body}, with placeholders for what only GitHub knows. It sends nothing.
Json requests_for_report(const Github& github, int number, const report::BuildRecord& record);

struct PostedReport {
  ReportMark mark;
  std::string user;
  bool by_bot = false;
  std::string updated_at;
  std::string url;
  std::string id;
};
Result<std::vector<PostedReport>> reports_on(Github& github, int number);

}  // namespace kiln::contribute
