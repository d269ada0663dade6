#include "store/contents/programs.hpp"

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

// Empty for a file that is no text.
std::string code_of(const fs::path& file) {
  if (!is_file(file) || read_head(file, 256).find('\0') != std::string::npos) return "";
  static const Pattern comment(R"((?m)^[ \t]*#.*$)");
  return comment.replace(read_head(file, 4 * kMiB), "");
}

std::string with_values(const std::string& word, const StringMap& variables) {
  static const Pattern variable(R"(^\$\{?(\w+)\}?(/.*)?$)");
  const Strings found = word.starts_with("$") ? variable.groups(word) : Strings{};
  return found.empty() || !variables.contains(found[1]) ? word : variables.at(found[1]) + found[2];
}

}  // namespace

std::set<std::string> programs_in(const Tree& tree, const fs::path& dir, const Strings& program_path) {
  std::set<fs::path> folders{"bin", "sbin"};
  for (const fs::path folder : program_path) {
    if (is_within(folder, dir)) folders.insert(folder.lexically_relative(dir));
  }
  std::error_code ignored;
  const fs::path root = fs::weakly_canonical(tree.root, ignored);
  const auto real = [&](const fs::path& name) {
    return fs::weakly_canonical(as_installed(name, tree.root, dir), ignored);
  };
  std::set<std::string> programs;
  for (const auto& folder : folders) {
    for (fs::path file : list_dir(real(folder))) {
      if (fs::is_symlink(file, ignored)) file = real(folder / file.filename());
      if (is_within(file, root) && is_file(file)) programs.insert(file.lexically_relative(root));
    }
  }
  return programs;
}

std::set<std::string> file_names_in(const std::string& script) {
  const Strings words = split(script, " \t\r\n/\"'`=:;,(){}<>|&");
  return {words.begin(), words.end()};
}

StringMap scripts_reached_from(const std::set<std::string>& programs, const Tree& tree) {
  std::map<std::string, Strings> unreached;  // by the last part of their names
  for (const auto& name : tree.names) {
    if (name.ends_with(".sh") || tree.scripts.contains(name))
      unreached[fs::path(name).filename()].push_back(name);
  }
  StringMap scripts;
  for (Strings left(programs.begin(), programs.end()); !left.empty();) {
    const std::string name = std::move(left.back());
    left.pop_back();
    if (tree.binaries.contains(name) || scripts.contains(name)) continue;
    for (const auto& word : file_names_in(scripts[name] = code_of(tree.root / name))) {
      if (const auto named = unreached.extract(word)) append(left, named.mapped());
    }
  }
  return scripts;
}

std::vector<PathRun> paths_run_by(const std::string& script) {
  static const Pattern assignment(R"(^(\s*)(?:export )?(\w+)=(\S*)\s*$)");
  static const Pattern hands_over(R"(^\s*(exec|source|\.)\s|^\s*[\w/$][^\s=]*\s[^;&|]*\$[@*]\s*$)");
  static const Pattern only_tells(R"(^\s*(echo|printf|if|test|for|case)\s)");
  std::vector<PathRun> paths;
  StringMap variables;
  for (const auto& line : split(replace_all(replace_all(script, "\"", ""), "'", ""), "\n")) {
    if (const Strings found = contains(line, "=") ? assignment.groups(line) : Strings{}; !found.empty()) {
      variables[found[2]] = found[1].empty() ? with_values(found[3], variables) : "";
      if (variables[found[2]].empty()) variables.erase(found[2]);
      continue;
    }
    const bool runs = hands_over.found_in(line) && !only_tells.found_in(line);
    for (const auto& word : runs || trim(line).starts_with("/") ? split(line) : Strings{}) {
      if (const std::string path = with_values(word, variables); path.starts_with("/"))
        paths.push_back({path, runs && line[0] != ' ' && line[0] != '\t' && !contains(line, "||")});
      if (!runs) break;
    }
  }
  return paths;
}

}  // namespace kiln::store
