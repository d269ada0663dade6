#pragma once

#include "base/value.hpp"

namespace kiln {

// One YAML document, with aliases and merge keys expanded. Past 4 MiB, 64 levels or 200,000 nodes it is
// refused.
tl::expected<Value, Problem> parse_yaml(const std::string& text, const std::string& file);
tl::expected<Value, Problem> read_yaml(const fs::path& file);

// YAML that parse_yaml reads back as the same value.
std::string yaml_text(const Value& value);

}  // namespace kiln
