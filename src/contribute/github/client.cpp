#include "contribute/github/client.hpp"

#include <ctime>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"

namespace kiln::contribute {

std::string text_at(const Json& json, const char* pointer) {
  const Json::json_pointer place(pointer);
  if (!json.contains(place)) return "";
  const Json& value = json.at(place);
  return value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
}

std::string origin_of(const std::string& url) {
  const std::size_t scheme = url.find("://");
  return scheme == url.npos ? "" : lower(url.substr(0, url.find_first_of("/?#", scheme + 3)));
}

bool Github::trusts(const std::string& url) const {
  const std::string own = origin_of(options_.api);
  return origin_of(url) == own || origin_of(url) == replace_all(own, "https://api.", "https://");
}

// Redirects keep the method and the body: a renamed repository answers 301 or 307.
Result<> Github::exchange(const std::string& method, std::string url, const std::string& body) {
  for (int hop = 0; hop < 6; ++hop) {
    Strings headers{"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"};
    if (!body.empty()) headers.emplace_back("Content-Type: application/json");
    if (!options_.token.empty() && trusts(url)) headers.push_back("Authorization: Bearer " + options_.token);
    last_ = {};
    last_ = KILN_TRY(http_request(method, url, headers, body));
    const std::string location = value_of(last_.headers, "location");
    if (last_.status / 100 != 3 || location.empty()) return {};
    url = location.starts_with("/") ? origin_of(url) + location : location;
  }
  return fail("too many redirects");
}

std::optional<Seconds> Github::rate_limit_wait(int attempt) const {
  if (last_.status != 403 && last_.status != 429) return std::nullopt;
  if (const auto seconds = parse_number(value_of(last_.headers, "retry-after"))) return Seconds(*seconds);
  const auto reset = parse_integer(value_of(last_.headers, "x-ratelimit-reset"));
  if (reset && value_of(last_.headers, "x-ratelimit-remaining") == "0")
    return Seconds(std::max<std::int64_t>(*reset - std::time(nullptr), 0) + 1);
  // Any other 403 is a lack of permission.
  if (last_.status == 429 || contains(lower(last_.body), "rate limit")) return Seconds(60 << attempt);
  return std::nullopt;
}

Result<Json> Github::call(const std::string& method, const std::string& url, const Json& body,
                          const std::function<Result<Json>()>& find) {
  constexpr int kAttempts = 5;
  const std::string request = method + " " + url.substr(0, url.find('?'));
  for (int attempt = 0;; ++attempt) {
    const Result<> sent = exchange(method, url, body.is_null() ? "" : json_text(body));
    // Not const: with g++ 11 and nlohmann-json 3.10, a const Json has two ways to become a Result.
    Json reply = Json::parse(last_.body, nullptr, false);
    if (sent && last_.status / 100 == 2 && reply.is_structured()) return reply;

    std::string why =
        sent ? printable(trim(fmt::format("HTTP {} {} {}", last_.status, text_at(reply, "/message"),
                                          text_at(reply, "/errors/0/message"))))
             : sent.error().message;
    if (last_.status == 404) why += "; it does not exist, or the token may not see it";
    if (last_.status == 401) why += "; the token is missing, wrong or expired";
    const auto limited = rate_limit_wait(attempt);
    const bool in_doubt = !sent || last_.status >= 500 || last_.status / 100 == 2;
    if (!limited && !in_doubt) return fail("{}: {}", request, why);
    const Seconds wait = limited.value_or(Seconds(0.5 * (1 << attempt)));
    if (wait > options_.patience)
      return fail("{}: {}; the rate limit lifts in {}", request, why, format_duration(wait.count()));
    const bool last_try = attempt + 1 == kAttempts;
    if (!last_try)
      options_.note(fmt::format("{}: {}; trying again in {}", request, why, format_duration(wait.count())));
    if (!last_try && !pause_for(wait)) return fail("interrupted");
    if (Json made = in_doubt && find ? KILN_TRY(find()) : Json(); !made.is_null()) return made;
    if (last_try) return fail("{}: {}", request, why);
  }
}

Result<Json> Github::get(const std::string& route) { return call("GET", options_.api + route, nullptr, {}); }

Result<Json> Github::get_all(const std::string& route) {
  static const Pattern next(R"(<([^>]+)>; *rel="next")");
  Json all = Json::array();
  std::string url = options_.api + route + (contains(route, "?") ? "&" : "?") + "per_page=100";
  for (int page = 0; page < 1000; ++page) {
    for (const auto& item : KILN_TRY(call("GET", url, nullptr, {}))) all.push_back(item);
    const Strings link = next.groups(value_of(last_.headers, "link"));
    if (link.empty()) return all;
    url = link[1];
  }
  return fail("GET {}: more than 1000 pages", route);
}

Result<Json> Github::send(const std::string& method, const std::string& route, const Json& body) {
  return call(method, options_.api + route, body, {});
}

Result<Json> Github::create(const std::string& route, const Json& body,
                            const std::function<Result<Json>()>& find) {
  return call("POST", options_.api + route, body, find);
}

}  // namespace kiln::contribute
