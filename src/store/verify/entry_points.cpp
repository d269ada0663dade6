#include "store/verify/entry_points.hpp"

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

// Takes the folder of the scripts, and then PROGRAM=MODULE:FUNCTION. Prints "broken PROGRAM MESSAGE", with
// tabs. For Python 2 as well. An import may end its process or upset the next, so each has its own.
const std::string kImportEntryPoints = R"(import os, signal, sys
sys.path[:1] = [sys.argv[1]] if sys.path[0] == "" else sys.path[:1]
for entry in sys.argv[2:]:
    if os.fork() == 0:
        answer, nothing = os.dup(1), os.open(os.devnull, os.O_RDWR)
        for stream in 0, 1:
            os.dup2(nothing, stream)
        signal.alarm(120)
        program, target = entry.split("=")
        module, function = target.split(":")
        sys.argv = [program, "--help"]
        try:
            __import__(module)
            if not hasattr(sys.modules[module], function.split(".")[0]):
                __import__(module + "." + function.split(".")[0])
        except (ImportError, SyntaxError) as error:
            os.write(answer, ("\nbroken\t%s\t%s\n" % (program, " ".join(str(error).split()))).encode())
        finally:
            os._exit(0)
    os.wait()
)";

struct EntryPoint {
  std::string target;
  std::string python;
  bool may_be_optional = false;  // its package has extras, of which it may need one
};
using EntryPoints = std::map<std::string, EntryPoint>;  // by program

bool has_extras_for_users(const fs::path& info) {
  static const Pattern extra(R"(^Provides-Extra: *(\S+))");
  static const Pattern for_developers("(?i)test|dev|doc|lint|typ|cov|build|bench");
  const Strings lines =
      split(read_head(info / "METADATA", 64 * kKiB) + read_head(info / "PKG-INFO", 64 * kKiB), "\n");
  return std::any_of(lines.begin(), lines.end(), [](const std::string& line) {
    const Strings found = extra.groups(line);
    return !found.empty() && !for_developers.found_in(found[1]);
  });
}

// One that names an extra does not match.
void add_entry_points(const fs::path& file, const InstallView& install, EntryPoints& entries) {
  static const Pattern form(R"(^\s*([\w.+-]+)\s*=\s*([\w.]+)\s*:\s*([\w.]+)\s*$)");
  const Tree& tree = install.tree;
  std::string section;
  for (const auto& line : split(read_value(file), "\n")) {
    if (line.starts_with("[")) section = trim(line);
    const Strings found = form.groups(line);
    if (found.empty() || section != "[console_scripts]") continue;
    const std::string program = "bin/" + found[1];
    if (!tree.scripts.contains(program) || is_excused(install.excused, program)) continue;
    const std::string python = interpreter_of(tree.scripts.at(program));
    // The recipe may have replaced or edited it.
    const std::string text = read_head(tree.root / program, 8 * kKiB);
    if (fs::path(python).filename().native().starts_with("python") && !contains(text, "sys.path") &&
        !contains(text, "addsitedir") && !contains(tree.scripts.at(program), "PYTHONPATH") &&
        (contains(text, "from " + found[2] + " import") || contains(text, "load_entry_point")))
      entries[program] = {found[2] + ":" + found[3], python, has_extras_for_users(file.parent_path())};
  }
}

probes::Finding judge_entry_points(const InstallView& install, const EntryPoints& entries,
                                   const Strings& lines) {
  // Any other error, such as a missing library, may be this node's.
  static const Pattern on_every_node("^(No module named|cannot import name|invalid syntax|Missing paren)");
  StringMap broken;
  for (const auto& line : lines) {
    const Strings words = split(line, "\t");
    if (words.size() == 3 && words[0] == "broken" && entries.contains(words[1])) broken[words[1]] = words[2];
  }
  const std::set<std::string> programs = programs_in(install.tree, install.dir, {});
  const bool offers_more =
      programs.size() > broken.size() ||
      std::count_if(install.tree.names.begin(), install.tree.names.end(), [](const std::string& name) {
        return name.ends_with("-info/METADATA") || name.ends_with("-info/PKG-INFO");
      }) > 1;
  Strings faults;
  Strings doubts;
  for (const auto& [program, why] : broken) {
    const bool matters = on_every_node.found_in(why) && !entries.at(program).may_be_optional &&
                         (!offers_more || is_named_like(install.module, program));
    (matters ? faults : doubts).push_back(printable(program + " cannot start: " + why));
  }
  return finding_of("entry points", "scripts that can import what they call", faults, doubts, "all",
                    "add what it imports to the recipe's dependencies; or add the script to its `excused`");
}

}  // namespace

Questions entry_points(const InstallView& install) {
  static const Pattern listing(R"(^(?:[^/]+/)*?[^/]*-packages/([^/-]+)[^/]*-info/entry_points\.txt$)");
  EntryPoints entries;
  for (const auto& name : install.tree.names) {
    const Strings found = name.ends_with("/entry_points.txt") ? listing.groups(name) : Strings{};
    if (!found.empty() && !is_excused(install.excused, found[1]))
      add_entry_points(install.tree.root / name, install, entries);
  }
  if (entries.empty()) return {};
  std::map<std::string, Strings> by_python;
  for (const auto& [program, entry] : entries)
    by_python[entry.python].push_back(program + "=" + entry.target);
  // A Python that is missing is for the finding `interpreters`.
  std::string script;
  for (const auto& [python, words] : by_python)
    script += shell_join({python, "-c", kImportEntryPoints, install.dir / "bin"}) + " " + shell_join(words) +
              " || true\n";
  return {{script, [entries, &install](const Strings& lines, bool /*ended_well*/) {
             return judge_entry_points(install, entries, lines);
           }}};
}

}  // namespace kiln::store
