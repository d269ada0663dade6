#pragma once

#include "base/value.hpp"

namespace kiln::site {

// One module that a site wants.
struct SiteEntry {
  std::string recipe;  // as `kiln build` takes it
  Position where;
  Value options;  // those that hold for it alone, by kiln's names
  Value rules;    // files of rules, and rules
  bool is_default = false;
  bool wants_tests = false;  // even where the site runs none
};

// One tree of a site that builds for several kinds of node.
struct SiteTarget {
  std::string name;
  std::string cpu;  // a microarchitecture
  Value settings;
  Position where;

  Strings capabilities() const;
};

// kiln's site file, or EasyBuild's easystack file.
struct SiteFile {
  fs::path file;
  std::vector<SiteEntry> entries;
  Value settings;
  std::vector<SiteTarget> targets;
  Strings notes;  // on options that mean nothing to kiln

  fs::path folder() const { return file.parent_path(); }
  fs::path lock_file() const { return fs::path(file).replace_extension(".lock"); }
};

// It lists modules or easyconfigs, and has no version as a recipe must.
bool looks_like_site_file(const fs::path& file);

// `settings` are the names that it may have besides its own keys.
Result<SiteFile> read_site_file(const fs::path& file, const Strings& settings);

}  // namespace kiln::site
