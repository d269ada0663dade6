#include "store/verify/wrappers.hpp"

#include <sys/stat.h>

#include "base/pattern.hpp"
#include "store/contents/store_paths.hpp"
#include "store/verify/outside.hpp"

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

bool is_data(const fs::path& path) {
  static const Pattern built(R"(\.so(\.\d+)*$)");
  const std::vector<fs::path> files = is_dir(path) ? list_tree(path) : std::vector{path};
  return std::ranges::any_of(files, is_file) && std::ranges::none_of(files, [](const fs::path& file) {
           return is_compiler_file(file.native()) || built.found_in(file.native());
         });
}

// The paths in code, settings and constants. Returns whether one only records where it was built.
bool note_named_paths(const InstallView& install, const Programs& programs, Strings& faults,
                      Strings& doubts) {
  static const Pattern of_sources(R"(^[^/]*/?$|(^|/)(src|source|include|_?build|obj|easybuild_obj)/?$)");
  static const Pattern suffix(R"(\.[a-z]+$)");
  static const Pattern shell(R"((.*/)?(ba|da|k|z|t?c)?sh)");
  bool has_record = false;
  for (const auto& [name, named] : install.tree.build_paths) {
    const auto script = install.tree.scripts.find(name);
    // What a shell script does with a path is known better.
    if (is_excused(install.excused, name) || name.ends_with(".sh") ||
        (script != install.tree.scripts.end() && shell.matches(interpreter_of(script->second))))
      continue;
    // One that knows its install too may look in the build folder only while it is not installed.
    const bool is_main = programs.names.contains(name) && !named.installs.contains(install.dir) &&
                         (programs.names.size() == 1 || is_named_like(install.module, name));
    for (const auto& path : named.paths) {
      const fs::path whole = (fs::path(install.tree.builds[0]) / path).lexically_normal();
      if (install.build_dir.empty() || !is_within(whole, install.build_dir)) continue;
      const std::string below = whole.lexically_relative(install.build_dir);
      const bool is_needed =
          below != "." && !install.hidden_build_dir.empty() && is_data(install.hidden_build_dir / below);
      const bool is_top = of_sources.found_in(below) && !suffix.found_in(below);
      if (is_top && !is_needed)
        has_record = true;
      else
        (is_needed && is_main && (!is_top || is_file(install.hidden_build_dir / below)) ? faults : doubts)
            .push_back(printable(name + " names " + below + " there"));
    }
  }
  return has_record;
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
  const bool has_record = note_named_paths(install, programs, faults, doubts);
  return finding_of("build folder", "an install that does not need it", faults, doubts,
                    has_record ? "a file names only a folder of its sources" : "it needs none",
                    "install what these files need from there, and have them name the installed copy; or add "
                    "one that only names it to the recipe's `excused`");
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
  if (install.readers == Readers::owner) return findings;
  std::vector<OutsideNeed> needs;
  needs.reserve(runs.size());
  for (const ScriptRun& one : runs)
    needs.push_back({one.script, one.run.path, !one.program.empty() && one.run.as != PathRun::As::argument});
  if (auto finding = judge_outside(install, programs, loaded, std::move(needs));
      finding.status != probes::Status::passed)
    findings.push_back(std::move(finding));
  return findings;
}

}  // namespace kiln::store
