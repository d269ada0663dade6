#pragma once

#include <nlohmann/json_fwd.hpp>

namespace kiln {
using Json = nlohmann::ordered_json;
}

// For a header; KILN_JSON in base/json.hpp defines the pair.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KILN_DECLARE_JSON(Type)                \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value);
// NOLINTEND(bugprone-macro-parentheses)
