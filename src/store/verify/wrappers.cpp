#include "store/verify/wrappers.hpp"

#include <sys/stat.h>

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

// Each attempt has a TMPDIR of its own, so only its name tells.
bool is_in_a_builds_tmpdir(const std::string& path) {
  static const Pattern tmpdir(R"(/kiln-[0-9a-f]{8}[A-Za-z0-9]{6}(/|$))");
  return tmpdir.found_in(path) && !path_exists(path);
}

struct ScriptRun {
  std::string script;
  PathRun run;
  fs::path file;        // where kiln can read what it leads to
  std::string program;  // that is sure to come to it; empty if none is
};

std::vector<ScriptRun> runs_of(const InstallView& install, const Programs& programs,
                               const Environment& loaded) {
  const Tree& tree = install.tree;
  std::vector<ScriptRun> runs;
  std::multimap<std::string, std::size_t> by_script;
  for (const auto& [name, text] : programs.scripts) {
    if (is_excused(install.excused, name)) continue;
    for (const PathRun& run : paths_run_by(tree, install.dir, name, text, loaded)) {
      if (!run.path.starts_with("/")) continue;
      by_script.emplace(name, runs.size());
      runs.push_back({name, run, as_installed(run.path, tree.root, install.dir)});
    }
  }
  std::error_code ignored;
  const fs::path root = fs::weakly_canonical(tree.root, ignored);
  for (const auto& program : programs.names) {
    // A file that is sourced gets its $0 and its variables from elsewhere, so those are not followed.
    for (Strings left(tree.scripts.count(program), program); !left.empty();) {
      auto [at, end] = by_script.equal_range(left.back());
      for (left.pop_back(); at != end; ++at) {
        ScriptRun& one = runs[at->second];
        if (!one.run.is_certain || !one.program.empty()) continue;
        one.program = program;
        if (one.run.as == PathRun::As::command)
          left.push_back(fs::weakly_canonical(one.file, ignored).lexically_relative(root));
      }
    }
  }
  return runs;
}

probes::Finding judge_ties_to_build(const InstallView& install, const Programs& programs,
                                    const std::vector<ScriptRun>& runs) {
  Strings faults;
  Strings doubts;
  const auto note = [&](const std::string& name, const char* how) {
    if (!is_excused(install.excused, name))
      (is_main_file(name) || programs.names.contains(name) ? faults : doubts).push_back(name + how);
  };
  for (const auto& [name, destination] : install.tree.links) {
    if (is_within((install.dir / name).parent_path() / destination, install.build_dir))
      note(name, " links into it");
  }
  for (const auto& [name, lines] : install.tree.scripts) {
    const std::string called = lines.substr(0, lines.find('\n')) + " " + interpreter_of(lines);
    if (contains(called, install.build_dir.native() + "/")) note(name, " has its interpreter there");
  }
  for (const ScriptRun& one : runs) {
    const bool is_there = is_within(one.run.path, install.build_dir);
    if (is_there || is_in_a_builds_tmpdir(one.run.path))
      add_once(
          one.program.empty() ? doubts : faults,
          fmt::format("{} {} {}", one.script, one.run.as == PathRun::As::folder ? "works" : "runs a file",
                      is_there ? "there" : "in the build's TMPDIR"));
  }
  for (const auto& [name, elf] : install.tree.binaries) {
    if (has_run_path_into(elf, install.build_dir)) doubts.push_back(name + " has it in its RPATH");
  }
  return finding_of("build folder", "an install that does not need it", faults, doubts, "it needs none",
                    "install what these files need from there, and have them name the installed copy");
}

probes::Finding judge_wrappers(const InstallView& install, const Programs& programs,
                               const std::vector<ScriptRun>& runs, Rigour rigour) {
  Strings faults;
  Strings doubts;
  const fs::path software = install.dir.parent_path().parent_path();
  for (const ScriptRun& one : runs) {
    const fs::path path = fs::path(one.run.path).lexically_normal();
    const std::string name = is_within(path, install.dir) ? path.lexically_relative(install.dir) : path;
    if (one.run.as == PathRun::As::argument || !is_within(path, software) ||
        is_within(path, install.build_dir) || is_excused(install.excused, name))
      continue;
    struct stat status {};
    const bool exists = stat(one.file.c_str(), &status) == 0;
    if (exists ? one.run.as != PathRun::As::command || (status.st_mode & 0111) != 0 : errno == EACCES)
      continue;
    // A vendor's archive may have wrappers for parts that are sold apart. Those cannot know the install's
    // path.
    const std::string& text = programs.scripts.at(one.script);
    const bool matters =
        !one.program.empty() &&
        (rigour == Rigour::main_files || contains(text, software.native()) || contains(text, "EBROOT") ||
         programs.names.size() == 1 || is_named_like(install.module, one.program));
    add_once(matters ? faults : doubts,
             printable(fmt::format("{} needs {}, which {}", one.script, name,
                                   exists ? "has no execute bit" : "is not installed")));
  }
  return finding_of("wrappers", "scripts that find what they run", faults, doubts, "all",
                    "install that file, or mend the script; or add either to the recipe's `excused`");
}

}  // namespace

probes::Findings judge_files_needed(const InstallView& install, const Programs& programs,
                                    const Environment& loaded, Rigour rigour) {
  const std::vector<ScriptRun> runs = runs_of(install, programs, loaded);
  probes::Findings findings{judge_ties_to_build(install, programs, runs)};
  if (auto finding = judge_wrappers(install, programs, runs, rigour);
      finding.status != probes::Status::passed)
    findings.push_back(std::move(finding));
  return findings;
}

}  // namespace kiln::store
