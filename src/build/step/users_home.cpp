#include "build/step/users_home.hpp"

#include "base/pattern.hpp"
#include "recipes/recipe/document.hpp"

namespace kiln::build {
namespace {

// A name that starts with a dot is some tool's settings or cache, which a home of its own serves better.
const Pattern& path_in_home() {
  static const Pattern path(
      R"((^|[\s="':<>(]|-[IL])(~|\$HOME"?|\$\{HOME\}"?)/(\w[\w./+-]*)(["']?[$*?\[{%`])?)");
  return path;
}

// What is not there can only be meant to be written, and the build's own home takes that.
std::string home_path_in(std::string_view script, const BuildOptions& options) {
  if (options.keeps_home || (!contains(script, "~/") && !contains(script, "HOME"))) return "";
  const fs::path home = value_of(options.environment, "HOME");
  for (Strings found; !(found = path_in_home().groups(script)).empty();) {
    const fs::path named = home / found[3];
    const auto holds_it = [&](const fs::path& dir) { return is_within(named, dir); };
    // The shell completes a name that a variable or a wildcard follows, and a quoted one may hold a blank.
    const std::string rest = !found[4].empty() ? "*" : found[1] == "\"" ? " *" : "";
    if (path_exists(named) || !glob_paths(home, found[3] + rest).empty() || !options.wants_sandbox() ||
        std::any_of(options.writable.begin(), options.writable.end(), holds_it))
      return found[2] + "/" + found[3];
    script.remove_prefix(script.find(found[0]) + found[0].size());
  }
  return "";
}

std::string home_path_among(const Value& value, const BuildOptions& options) {
  std::string found = home_path_in(value.text, options);
  for (auto item = value.items.begin(); found.empty() && item != value.items.end(); ++item)
    found = home_path_among(*item, options);
  return found;
}

}  // namespace

std::string named_home_path(const recipes::Recipe& recipe, const BuildOptions& options) {
  for (const auto& key : recipe.document.items) {
    const recipes::Parameter* parameter = recipes::parameter_for(recipe.kind, key.key);
    if (parameter == nullptr || parameter->stage == recipes::Stage::environment ||
        parameter->stage == recipes::Stage::description)
      continue;
    if (std::string found = home_path_among(key, options); !found.empty()) return found;
  }
  return "";
}

Environment with_home_for(const std::string& script, Environment environment, const BuildOptions& options) {
  const fs::path own = value_of(environment, "HOME");
  const std::string users = value_of(options.environment, "HOME");
  if (options.sandbox >= Sandbox::strict || users.empty() || own == users ||
      home_path_in(script, options).empty())
    return environment;
  environment["HOME"] = users;
  if (options.wants_sandbox())
    environment.insert(
        {{"XDG_CACHE_HOME", own / ".cache"}, {"CARGO_HOME", own / ".cargo"}, {"GOPATH", own / "go"}});
  return environment;
}

std::string with_home_spelt_out(const std::string& script, const BuildOptions& options) {
  if (!contains(script, "~/") && !contains(script, "HOME")) return script;
  return path_in_home().replace(script, R"(\1)" + value_of(options.environment, "HOME") + R"(/\3\4)");
}

}  // namespace kiln::build
