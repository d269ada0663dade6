#include "recipes/plan/filter.hpp"

#include "base/pattern.hpp"
#include "base/version.hpp"

namespace kiln::recipes {

Result<DependencyFilter> DependencyFilter::parse(const std::string& text) {
  static const Pattern form(R"(^([^=/:<>! ]+)(?:=([\[\]]?)([^=:\[\]]*)(:?)([^=:\[\]]*)([\[\]]?))?$)");
  const Strings parts = form.groups(text);
  if (parts.empty() || text.ends_with("="))
    return fail("'{}' is not like zlib, zlib=1.3 or zlib=[1.2:1.3[", text);
  return DependencyFilter{parts[1], parts[3], parts[4].empty() ? parts[3] : parts[5], parts[2] != "]",
                          parts[6] != "["};
}

bool DependencyFilter::covers(const Dependency& dependency) const {
  return dependency.name == name &&
         (lowest.empty() || compare_versions(dependency.version, lowest) >= (with_lowest ? 0 : 1)) &&
         (highest.empty() || compare_versions(dependency.version, highest) <= (with_highest ? 0 : -1));
}

}  // namespace kiln::recipes
