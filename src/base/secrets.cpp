#include "base/secrets.hpp"

#include <array>

#include "base/pattern.hpp"

namespace kiln {
namespace {
constexpr std::size_t kShortestSecret = 6;  // masking "1" or "true" would ruin a report

// The first group of each is what comes before the secret. A login that is one word may be a token, or a
// name.
const std::array<Pattern, 3>& url_secret_shapes() {
  static const std::array shapes{
      Pattern(R"((://[^/\s:@'"]*:)([^/\s'"]+)(@))"), Pattern(R"(((?i:https?|ftp)://)([^/\s:@'"]+)(@))"),
      Pattern(R"(((?i:[?&][\w.-]*(?:token|secret|passw|credential|signature|key|auth|licen[cs]e|jwt)[\w.-]*|)"
              R"([?&](?:sig|pass|pw|pwd|code))=)([^\s&#'",\]}\\]+)())")};
  return shapes;
}

}  // namespace

std::string without_url_secrets(std::string text) {
  if (!contains(text, "://") && !contains(text, "?")) return text;
  for (const Pattern& shape : url_secret_shapes()) text = shape.replace(std::move(text), R"(\1***\3)");
  return text;
}

Strings url_secrets_in(const std::string& text) {
  constexpr std::size_t kShortestUnlikeAName = 12;
  Strings secrets;
  for (const Pattern& shape : url_secret_shapes()) {
    for (std::string_view rest = text;;) {
      const Strings found = shape.groups(rest);
      if (found.empty()) break;
      if (found[2].size() >= (found[1].ends_with("//") ? kShortestUnlikeAName : kShortestSecret))
        add_once(secrets, found[2]);
      rest.remove_prefix(rest.find(found[0]) + found[0].size());
    }
  }
  return secrets;
}

Environment without_token(Environment environment, const std::string& token) {
  Strings tokens{token};
  for (const auto& name : kTokenVariables) tokens.push_back(trim(value_of(environment, name)));
  std::erase_if(environment, [&](const auto& variable) {
    return has(kTokenVariables, variable.first) ||
           std::any_of(tokens.begin(), tokens.end(), [&](const std::string& one) {
             return one.size() >= kShortestSecret && contains(variable.second, one);
           });
  });
  return environment;
}

bool names_a_secret(const std::string& variable) {
  const std::string name = upper(variable);
  const Strings words = split(name, "_");
  const auto holds = [&](const char* part) { return contains(name, part); };
  return !name.starts_with("EBROOT") && !name.starts_with("EBVERSION") && !name.ends_with("_FILE") &&
         !holds("TOKENIZER") &&
         (holds("TOKEN") || holds("SECRET") || holds("PASSW") || holds("CREDENTIAL") || holds("APIKEY") ||
          has(words, "KEY") || has(words, "PASS") || has(words, "PAT") || has(words, "JWT"));
}

Secrets::Secrets(const Environment& environment) {
  for (const auto& [name, value] : environment) {
    if (!names_a_secret(name)) continue;
    for (const auto& line : split(value, "\r\n")) add(line);  // excerpts go by lines
  }
}

void Secrets::add(const std::string& value) {
  if (value.size() < kShortestSecret) return;
  std::string in_a_url;
  for (const unsigned char c : value) {
    in_a_url += std::isalnum(c) || has(std::string_view("-._~"), c) ? std::string(1, static_cast<char>(c))
                                                                    : fmt::format("%{:02X}", c);
  }
  for (const auto& form : {value, in_a_url}) add_once(values_, form);
  std::sort(values_.begin(), values_.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
}

std::string Secrets::mask(std::string text) const {
  for (const auto& value : values_) {
    text = replace_all(std::move(text), value, "***");
    // A long line is cut, with "...", wherever the limit falls.
    for (std::size_t length = value.size() - 1; length >= kShortestSecret && contains(text, "...");
         --length) {
      text = replace_all(std::move(text), value.substr(0, length) + "...", "***...");
    }
  }
  // Compiling the expression costs more than all the rest of a small build's report.
  const std::string folded = lower(text);
  const Strings signs{"gh",  "github_pat_", "glpat-", "hf_",    "xox",          "akia",
                      "eyj", "://",         "=",      "bearer", "authorization"};
  if (std::none_of(signs.begin(), signs.end(),
                   [&](const std::string& sign) { return contains(folded, sign); }))
    return text;
  static const Pattern shapes(
      R"(gh[pousr]_\w{8,}|github_pat_\w{8,}|glpat-[\w-]{8,}|\bhf_[A-Za-z0-9]{30,}|xox[a-z]-[\w-]{8,}|AKIA[0-9A-Z]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
      R"(|(://)[^/\s@]+(@)|(?i:((?:token|secret|password|passwd|signature|sig|api_?key)=|bearer |authorization: (?:token|basic) )[^\s&'"]{4,}))");
  return shapes.replace(without_url_secrets(std::move(text)), R"(\1\3***\2)");
}

}  // namespace kiln
