#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "recipes/recipe/constants.hpp"
#include "recipes/recipe/revision.hpp"
#include "recipes/recipe/rules.hpp"

namespace kiln::recipes {

struct Easyblock;

// All that the rest of kiln knows of one easyblock.
struct EasyblockKind {
  std::string name;
  Easyblock (*make)(const Recipe& recipe);
  std::vector<const Parameter*> parameters;
  std::string part_easyblock;      // of its components and extensions, by default
  bool builds_extensions = false;  // it may be that of an extension
  void (*check)(const Recipe& recipe,
                Problems& problems) = nullptr;  // of what a parameter's shape does not say

  std::string usual_source_urls;  // the constant that an .eb file without `source_urls` means

  // What its steps take where a recipe is silent, for the parameters that a rule can add to.
  StringMap usual;

  Revisions revisions;  // with those of what it extends

  // Of one that is a file, with what it extends.
  fs::path file;
  std::vector<std::shared_ptr<const Rules>> rules;  // in the order in which they run
  Value defaults;
  Strings test_limits;      // the parameters that only decide whether the tests have passed
  std::string oldest;       // the oldest version of the software that it builds
  bool is_untried = false;  // it has never built anything
  // kiln's own files count by their revisions, and a site's by what they do. These two say what that is.
  std::size_t site_rule_count = 0;  // of `rules`, from the first: all that follow are kiln's own
  Value site_values;  // what a site gives to those: the easyblock that it `extends`, defaults and constants
  Problems problems;

  const Parameter* parameter(std::string_view key) const;
};

// The easyblocks that recipes may name, and so the keys that they may have; and the site's rules.
class EasyblockSet : public std::enable_shared_from_this<EasyblockSet> {
 public:
  // Earlier folders win, and the last is kiln's own. A file is read when a recipe first names it, from any
  // thread.
  explicit EasyblockSet(std::vector<EasyblockKind> kinds, const std::vector<fs::path>& folders = {},
                        Constants constants = {});
  EasyblockSet(const EasyblockSet&) = delete;

  // The same site's set, with other files in place of kiln's own.
  const EasyblockSet& with_own_files_from(const fs::path& folder) const;

  // By NAME, or by EasyBuild's EB_NAME for a software's own.
  const EasyblockKind* find(const std::string& easyblock) const;
  // From a file anywhere, as if its folder came first.
  const EasyblockKind& read(const fs::path& file) const;
  bool has_own(const std::string& software) const;
  // Those in C++, then the files.
  Strings names() const;

  // The general keys, then those of each easyblock in C++.
  const std::vector<const Parameter*>& parameters() const { return parameters_; }
  const Strings& parameter_names() const { return parameter_names_; }
  // Of any of those.
  const Parameter* parameter(std::string_view key) const;
  // Those that take it; empty for a general key.
  Strings easyblocks_with(std::string_view key) const;

  // EasyBuild is at hand, and is to go before an easyblock that is untried.
  bool has_easybuild = false;

  const Constants& constants() const { return constants_; }
  const BuiltInRevisions& built_in_revisions() const { return built_in_revisions_; }

  std::pair<Rules, Problems> read_site_rules(const fs::path& file) const;
  Problems add_site_rules(const fs::path& file);
  // A list of rules that stands in another file.
  Problems add_site_rules(Value list);
  const std::vector<Rules>& site_rules() const { return site_rules_; }

 private:
  struct File {
    fs::path path;
    bool is_generic = false;
  };
  Rules read_rules(Value list, Problems& problems) const;
  std::vector<const Parameter*> parameters_named(const std::string& key, const Choices& choices) const;
  void read_built_in_revisions();
  const EasyblockKind* find_below(const std::string& name, const fs::path& above) const;

  std::vector<EasyblockKind> kinds_;
  std::vector<fs::path> folders_;
  BuiltInRevisions built_in_revisions_;
  std::vector<const Parameter*> parameters_;
  Strings parameter_names_;
  std::unordered_map<std::string_view, const Parameter*> by_name_;
  Constants constants_;
  std::map<std::string, std::vector<File>> files_;  // by name
  std::vector<Rules> site_rules_;

  mutable std::recursive_mutex mutex_;  // for all below
  mutable std::map<fs::path, EasyblockKind> loaded_;
  mutable std::deque<OwnedParameter> owned_;
  mutable std::map<fs::path, std::shared_ptr<EasyblockSet>> variants_;
};

// A general key, or one of that easyblock; `kind` may be null.
const Parameter* parameter_for(const EasyblockKind* kind, std::string_view key);

}  // namespace kiln::recipes
