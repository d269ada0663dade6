#pragma once

#include <functional>

#include "base/http.hpp"
#include "base/json.hpp"

namespace kiln::contribute {

struct GithubOptions {
  std::string api = "https://api.github.com";
  std::string repo;  // OWNER/NAME
  std::string token;
  Seconds patience{900};  // the longest wait for a rate limit
  std::function<void(const std::string&)> note;
};

// GitHub's REST API. A route like "/user" is below the API's root.
class Github {
 public:
  explicit Github(GithubOptions options) : options_(std::move(options)) {}

  const GithubOptions& options() const { return options_; }
  std::string repo_route(const std::string& rest) const { return "/repos/" + options_.repo + rest; }
  // Whether the token may go to that URL: the API's own origin, or for github.com its git server.
  bool trusts(const std::string& url) const;

  Result<Json> get(const std::string& route);
  // Every page of a list.
  Result<Json> get_all(const std::string& route);
  // For requests that do no harm twice.
  Result<Json> send(const std::string& method, const std::string& route, const Json& body);
  // A POST that fails may have landed. Before another try, `find` looks for what it would have made, and
  // returns null if that is not there.
  Result<Json> create(const std::string& route, const Json& body, const std::function<Result<Json>()>& find);

  // Of the latest reply; 0 if there was none.
  long last_status() const { return last_.status; }
  bool was_rate_limited() const { return rate_limit_wait(0).has_value(); }

 private:
  Result<> exchange(const std::string& method, std::string url, const std::string& body);
  std::optional<Seconds> rate_limit_wait(int attempt) const;
  Result<Json> call(const std::string& method, const std::string& url, const Json& body,
                    const std::function<Result<Json>()>& find);

  GithubOptions options_;
  HttpReply last_;
};

// The text at a JSON pointer like "/user/login"; empty if there is none, as for a deleted user or fork.
std::string text_at(const Json& json, const char* pointer);

// "https://host:port", in lower case.
std::string origin_of(const std::string& url);

}  // namespace kiln::contribute
