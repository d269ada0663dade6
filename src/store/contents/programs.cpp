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

std::vector<PathRun> paths_run_by(const Tree& tree, const fs::path& dir, const std::string& name,
                                  const std::string& script, const StringMap& variables) {
  static const Pattern shell(R"((.*/)?(ba|da|k|z|t?c)?sh)");
  const std::string head = read_head(tree.root / name, 8 * kKiB);
  if (head.starts_with("#!") && !shell.matches(interpreter_of(head))) return paths_run_by_code(script);
  StringMap known;
  // The others may be the caller's own.
  for (const auto& [variable, value] : variables) {
    const auto is_in = [&value = value](const std::string& store) { return value.starts_with(store); };
    if (!contains(value, ":") && std::any_of(tree.stores.begin(), tree.stores.end(), is_in))
      known[variable] = value;
  }
  const Strings parts = split(name, "/");
  const auto may_lead_to_it = [&](const auto& link) {
    return has(parts, link.second.substr(link.second.rfind('/') + 1));
  };
  if (tree.scripts.contains(name) && std::none_of(tree.links.begin(), tree.links.end(), may_lead_to_it))
    known["0"] = dir / name;
  return paths_run_by_shell(script, dir / name, known);
}

}  // namespace kiln::store
