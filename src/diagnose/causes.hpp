#pragma once

#include <vector>

#include "base/cause.hpp"

namespace kiln::diagnose {

enum class Blame { unclear, node, recipe };
KILN_NAMES(Blame, "unclear", "node", "recipe")

struct CauseFacts {
  Cause cause;
  Blame blame;
  std::string_view title;
  std::vector<Cause> explained_by;  // those of which this one may be a mere effect
  std::string_view advice;
};

const CauseFacts& about(Cause cause);

}  // namespace kiln::diagnose
