#pragma once

#include "base/process.hpp"

namespace kiln {

// The variables that may hold the GitHub token. No step, job or git command inherits them.
inline const Strings kTokenVariables{"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN",
                                     "GITHUB_ENTERPRISE_TOKEN"};

// Less those variables, and any other that holds the value of one of them, or `token`.
Environment without_token(Environment environment, const std::string& token = "");

bool names_a_secret(const std::string& variable);

// Masks each URL's login, and those values of its query that may be keys.
std::string without_url_secrets(std::string text);
// What that masks, less what is too short to be told from other text.
Strings url_secrets_in(const std::string& text);

// Masks the values of secret variables, and whatever has the shape of a token or of a password in a URL.
class Secrets {
 public:
  explicit Secrets(const Environment& environment);
  void add(const std::string& value);
  std::string mask(std::string text) const;

 private:
  Strings values_;  // longest first, in case one holds another
};

}  // namespace kiln
