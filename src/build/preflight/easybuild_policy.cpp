#include "build/preflight/easybuild_policy.hpp"

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

std::vector<fs::path> configuration_files(const Environment& environment) {
  const auto folder = [&](const char* name, const std::string& usual) {
    return value_of(environment, name).empty() ? usual : environment.at(name);
  };
  std::vector<fs::path> files{folder("XDG_CONFIG_HOME", value_of(environment, "HOME") + "/.config") +
                              "/easybuild/config.cfg"};
  for (const auto& dir : split(folder("XDG_CONFIG_DIRS", "/etc/xdg:/etc"), ":"))
    append(files, glob_paths(dir, "easybuild.d/*.cfg"));
  for (const auto& file : split(value_of(environment, "EASYBUILD_CONFIGFILES"), ","))
    files.emplace_back(file);
  return files;
}

}  // namespace

Strings easybuild_policy(const std::string& command, const Environment& environment) {
  StringMap files;
  for (const auto& file : configuration_files(environment)) files[file] = read_value(file);
  Strings found;
  for (const auto& setting :
       split("hooks module-naming-scheme hide-deps hide-toolchains include-easyblocks filter-env-vars")) {
    const auto note = [&](const std::string& value, const std::string& place) {
      // kiln follows both of these.
      if (!value.empty() && value != "EasyBuildMNS" && value != "HierarchicalMNS")
        found.push_back(setting + " in " + place);
    };
    const auto value_in = [](const std::string& pattern, const std::string& text) {
      const Strings groups = Pattern(pattern).groups(text);
      return groups.empty() ? "" : groups[1];
    };
    const std::string variable = "EASYBUILD_" + upper(replace_all(setting, "-", "_"));
    note(value_of(environment, variable), "$" + variable);
    note(value_in("--" + setting + R"([= ](\S+))", command), "--eb");
    for (const auto& [file, text] : files)
      note(value_in("(?m)^" + setting + R"([ \t]*[=:][ \t]*(\S+))", text), file);
  }
  return found;
}

}  // namespace kiln::build
