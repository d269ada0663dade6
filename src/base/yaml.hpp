#pragma once

#include "base/value.hpp"

namespace kiln {

// One YAML document, with aliases and merge keys expanded. Past 4 MiB, 64 levels, 200,000 nodes or 400,000
// marks of punctuation it is refused.
tl::expected<Value, Problem> parse_yaml(const std::string& text, const std::string& file);
tl::expected<Value, Problem> read_yaml(const fs::path& file);

// YAML that parse_yaml reads back as the same value.
std::string yaml_text(const Value& value);

}  // namespace kiln
