#pragma once

#include <functional>

#include "base/value.hpp"

namespace kiln::recipes {

class Constants {
 public:
  // Later definitions override earlier ones, and may use them.
  void define(const Value& definitions, Problems& problems);
  Result<> load(const fs::path& file);

  // Replaces each unquoted value that names a constant.
  void resolve(Value& value, Problems& problems) const;

  // What only .eb files can name, such as ARCH: in YAML these words are text. Empty for an unknown name.
  std::function<std::string(const std::string& name)> of_host;
  // A constant of either kind as text.
  std::string text_of(const std::string& name) const;

  const Value* find(const std::string& name) const;
  Strings names() const;

 private:
  void resolve_in(Value& value, bool expected, Problems& problems) const;

  // Shared, so that a recipe can cheaply add its own to a copy.
  std::map<std::string, std::shared_ptr<const Value>> values_;
};

}  // namespace kiln::recipes
