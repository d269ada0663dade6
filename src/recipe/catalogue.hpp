#pragma once

#include <unordered_map>

#include "recipe/recipe.hpp"

namespace kiln {

struct Easyblock;

// All that the rest of kiln knows of one easyblock.
struct EasyblockKind {
  std::string_view name;
  Easyblock (*make)(const Recipe& recipe);
  std::vector<const Parameter*> parameters;
  std::string_view part_easyblock;  // of its components and extensions, by default
  bool builds_extensions = false;   // it may be that of an extension
  void (*check)(const Recipe& recipe,
                Problems& problems) = nullptr;  // of what a parameter's shape does not say

  const Parameter* parameter(std::string_view key) const;
};

// The easyblocks that recipes may name, and so the keys that they may have.
class Catalogue {
 public:
  explicit Catalogue(std::vector<EasyblockKind> kinds);
  Catalogue(const Catalogue&) = delete;

  const EasyblockKind* find(std::string_view easyblock) const;
  const Strings& names() const { return names_; }

  // The general keys, then those of each easyblock.
  const std::vector<const Parameter*>& parameters() const { return parameters_; }
  const Strings& parameter_names() const { return parameter_names_; }
  // Of any easyblock.
  const Parameter* parameter(std::string_view key) const;
  // Those that take it; empty for a general key.
  Strings easyblocks_with(std::string_view key) const;

 private:
  std::vector<EasyblockKind> kinds_;
  Strings names_;
  std::vector<const Parameter*> parameters_;
  Strings parameter_names_;
  std::unordered_map<std::string_view, const Parameter*> by_name_;
};

// A general key, or one of that easyblock; `kind` may be null.
const Parameter* parameter_for(const EasyblockKind* kind, std::string_view key);

}  // namespace kiln
