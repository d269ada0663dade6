#include "contribute/github/post.hpp"

#include "report/markdown.hpp"
#include "report/wording.hpp"

namespace kiln::contribute {
namespace {

std::string comments_route(const Github& github, int number) {
  return github.repo_route(fmt::format("/issues/{}/comments", number));
}

Json gist_body(const Github& github, int number, const report::BuildRecord& record, const ReportMark& mark) {
  // GitHub cuts a file at 1 MB when it is read.
  return {{"description", fmt::format("kiln test report for {} pull request {} from {} (run {})",
                                      github.options().repo, number, mark.host, mark.run)},
          {"files", {{"report.md", {{"content", printable(report::render_markdown(record), 950'000)}}}}}};
}

Json secret_gist(Json body) {
  body["public"] = false;
  return body;
}

Json status_body(const report::BuildRecord& record, const ReportMark& mark, const std::string& url) {
  std::string description = report::score_line(record);
  const auto failed =
      std::find_if(record.results.begin(), record.results.end(),
                   [](const report::ModuleResult& result) { return result.failure.has_value(); });
  if (failed != record.results.end()) description += "; " + failed->reason;
  return {{"state", record.status == report::RunStatus::success ? "success" : "failure"},
          {"target_url", url},
          {"description", printable(description, 130)},
          {"context", "kiln/" + mark.host}};
}

Result<Json> upload_gist(Github& github, const Json& body, const std::string& earlier) {
  if (earlier != "none") {
    auto updated = github.send("PATCH", "/gists/" + earlier, body);
    if (updated || github.last_status() != 404) return updated;
  }
  return github.create("/gists", secret_gist(body), [&]() -> Result<Json> {
    for (const auto& gist : KILN_TRY(github.get("/gists"))) {  // newest first
      if (text_at(gist, "/description") == text_at(body, "/description")) return Json(gist);
    }
    return Json();
  });
}

}  // namespace

KILN_JSON(Posted, comment_url, gist_url, updated, status_set, warnings)

Result<std::vector<PostedReport>> reports_on(Github& github, int number) {
  std::vector<PostedReport> reports;
  for (const auto& comment : KILN_TRY(github.get_all(comments_route(github, number)))) {
    if (const auto mark = ReportMark::in(text_at(comment, "/body"))) {
      reports.push_back({*mark, text_at(comment, "/user/login"), text_at(comment, "/user/type") == "Bot",
                         text_at(comment, "/updated_at"), text_at(comment, "/html_url"),
                         text_at(comment, "/id")});
    }
  }
  return reports;
}

Result<Posted> post_report(Github& github, int number, const report::BuildRecord& record) {
  if (github.options().token.empty())
    return fail("there is no token: set GITHUB_TOKEN or GH_TOKEN, or run `gh auth login`");
  // The token of a workflow or an app belongs to no user, and is refused here.
  const auto self = github.get("/user");
  const bool as_bot = !self && github.last_status() == 403 && !github.was_rate_limited();
  const std::string user = as_bot ? "github-actions" : text_at(KILN_TRY(self), "/login");
  ReportMark mark = ReportMark::of(record);
  // Anyone can copy a mark, so the author counts too.
  const auto find_own = [&]() -> Result<std::optional<PostedReport>> {
    for (const auto& report : KILN_TRY(reports_on(github, number))) {
      if ((as_bot ? report.by_bot : report.user == user) && report.mark.host == mark.host &&
          report.mark.commit == mark.commit)
        return report;
    }
    return std::nullopt;
  };
  const std::optional<PostedReport> earlier = KILN_TRY(find_own());

  Posted posted{.updated = earlier.has_value()};
  const auto gist =
      upload_gist(github, gist_body(github, number, record, mark), earlier ? earlier->mark.gist : "none");
  if (gist) {
    posted.gist_url = text_at(*gist, "/html_url");
    if (!text_at(*gist, "/id").empty()) mark.gist = text_at(*gist, "/id");
  } else {
    posted.warnings.push_back("no gist was made (does the token have the gist scope?): " +
                              gist.error().message);
  }

  const Json body{
      {"body", render_comment(record, mark, user,
                              gist ? posted.gist_url : "The full report could not be uploaded as a gist.")}};
  const Json comment =
      KILN_TRY(earlier ? github.send("PATCH", github.repo_route("/issues/comments/" + earlier->id), body)
                       : github.create(comments_route(github, number), body, [&]() -> Result<Json> {
                           const auto landed = KILN_TRY(find_own());
                           return landed ? Json{{"html_url", landed->url}} : Json();
                         }));
  posted.comment_url = text_at(comment, "/html_url");
  if (record.pull_request.commit.empty()) return posted;
  const auto status = github.send("POST", github.repo_route("/statuses/" + mark.commit),
                                  status_body(record, mark, posted.comment_url));
  posted.status_set = status.has_value();
  if (!status)
    posted.warnings.push_back("no commit status was set (that needs push access): " + status.error().message);
  return posted;
}

Json requests_for_report(const Github& github, int number, const report::BuildRecord& record) {
  const ReportMark mark = ReportMark::of(record);
  Json requests = Json::array();
  const auto add = [&](const std::string& route, const Json& body) {
    requests.push_back({{"method", "POST"}, {"url", github.options().api + route}, {"body", body}});
  };
  add("/gists", secret_gist(gist_body(github, number, record, mark)));
  add(comments_route(github, number), {{"body", render_comment(record, mark, "USER", "GIST_URL")}});
  if (!record.pull_request.commit.empty())
    add(github.repo_route("/statuses/" + mark.commit), status_body(record, mark, "COMMENT_URL"));
  return requests;
}

}  // namespace kiln::contribute
