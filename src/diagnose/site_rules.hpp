#pragma once

#include <deque>
#include <memory>

#include "base/files.hpp"
#include "diagnose/rules.hpp"

namespace kiln::diagnose {

// A site's own rules, which go before kiln's.
class SiteRules {
 public:
  // Each file has a list `patterns`.
  static Result<SiteRules> load(const std::vector<fs::path>& files);

  // A rule with no phrase is tried on every line.
  std::vector<Rule> rules;

 private:
  std::shared_ptr<std::deque<std::string>> texts_;  // which the rules point into
};

}  // namespace kiln::diagnose
