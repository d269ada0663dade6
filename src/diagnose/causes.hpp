#pragma once

#include <string_view>

namespace kiln {

struct Cause {
  std::string_view name;
  std::string_view blame;
  std::string_view title;
  std::string_view explained_by;  // the causes, separated by spaces, of which this one may be a mere effect
  std::string_view advice;
};

// "unknown" for a name that is not in the table.
const Cause& cause_named(std::string_view name);

}  // namespace kiln
