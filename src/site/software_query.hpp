#pragma once

#include "base/result.hpp"
#include "store/contents/package.hpp"

namespace kiln::site {

// What `--depends-on` asks for: a name, and perhaps some of its versions.
class SoftwareQuery {
 public:
  // Anything that it does not understand is an error, since it would match nothing.
  static Result<SoftwareQuery> parse(const std::string& text);

  bool has_name(const std::string& name) const;
  // A version that cannot be ordered, such as a commit, is within every range. `kind` is empty for software
  // of no index.
  bool covers(const std::string& name, const std::string& version,
              std::optional<store::Package::Kind> kind = std::nullopt) const;
  // NAME/VERSION, with its toolchain and suffix.
  bool covers_module(const std::string& module) const;

 private:
  // It holds for a version that is before `version`, equal to it or after it, as these say.
  struct Bound {
    std::string version;
    bool before = false;
    bool equal = false;
    bool after = false;
  };

  Result<> take_comparisons(const std::string& text);
  Result<> take_interval(const std::string& text);

  std::string name_;      // folded; may have wildcards
  std::string spelling_;  // of the version, after a slash; may have wildcards
  std::vector<Bound> bounds_;
};

}  // namespace kiln::site
