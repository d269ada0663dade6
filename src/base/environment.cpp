#include "base/environment.hpp"

namespace kiln {

void prepend_path(Environment& environment, const std::string& variable, const std::string& dir) {
  Strings dirs = split(environment[variable], ":");
  std::erase(dirs, dir);
  dirs.insert(dirs.begin(), dir);
  environment[variable] = join(dirs, ":");
}

std::string variable_stem(const std::string& name) {
  std::string stem = replace_all(replace_all(upper(name), "+", "PLUS"), "-", "MIN");
  std::erase_if(stem, [](unsigned char c) { return !std::isalnum(c) && c != '_'; });
  return stem;
}

fs::path root_of(const Environment& loaded, const std::string& software) {
  const fs::path root = value_of(loaded, "EBROOT" + variable_stem(software));
  return root.is_absolute() ? root : fs::path();  // allow_system_deps sets it to a name
}

}  // namespace kiln
