#include "build/options.hpp"

#include "base/pattern.hpp"
#include "base/secrets.hpp"

namespace kiln {

Environment clean_environment(const Environment& user, const Strings& keep, const Strings& tool_dirs) {
  Strings path = tool_dirs;
  path.emplace_back("/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin");
  Environment clean{{"PATH", join(path, ":")}, {"LANG", "C.UTF-8"}, {"PYTHONNOUSERSITE", "1"}};
  Strings kept{"HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};
  append(kept, keep);
  for (const auto& variable : user) {
    const auto matches = [&](const std::string& glob) { return glob_matches(glob, variable.first); };
    if (std::any_of(kept.begin(), kept.end(), matches)) clean[variable.first] = variable.second;
  }
  for (const auto& name : kTokenVariables) clean.erase(name);  // whatever `keep` says
  return clean;
}

}  // namespace kiln
