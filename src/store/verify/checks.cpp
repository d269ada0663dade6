#include "store/verify/checks.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "base/pattern.hpp"
#include "store/contents/package.hpp"
#include "store/contents/programs.hpp"
#include "store/verify/runnable.hpp"

namespace kiln::store {
namespace {

// It lies directly in a folder that the module puts on a search path.
bool is_main_file(const fs::path& name) {
  static const Strings folders{"bin", "sbin", "lib", "lib64"};
  return has(folders, name.parent_path().string());
}

Strings run_path_into(const ElfFile& elf, const fs::path& dir) {
  Strings inside = elf.run_path;
  std::erase_if(inside, [&](const std::string& entry) { return !is_within(entry, dir); });
  return inside;
}

// What users can run, and the scripts that this reaches.
struct Programs {
  std::set<std::string> names;
  StringMap scripts;
};

bool holds_library(const Binaries& binaries, const std::string& library) {
  return std::any_of(binaries.begin(), binaries.end(), [&](const auto& other) {
    return fs::path(other.first).filename().native().starts_with(library);
  });
}

// Whether a script or another file's RPATH may tell that file where the library is.
bool may_be_told(const std::string& name, const std::string& lacking, const Binaries& binaries,
                 const Programs& programs) {
  static const Pattern starts_any(R"(\$\{?0|BASH_SOURCE|exec "?\$[@1])");
  const bool is_held = holds_library(binaries, lacking);
  const bool is_library = !programs.names.contains(name);
  return (is_library && is_held) ||
         std::any_of(programs.scripts.begin(), programs.scripts.end(), [&](const auto& script) {
           return contains(script.second, "LD_LIBRARY_PATH") &&
                  (is_held || is_library || starts_any.found_in(script.second) ||
                   file_names_in(script.second).contains(fs::path(name).filename()));
         });
}

// What ldd prints, from one process a file in place of its five.
Strings loader_trace() {
  Dl_info loader{};
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader);  // NOLINT(performance-no-int-to-ptr)
  return {
      "/bin/sh", "-c",
      R"(test -x "$0" || exit; for f; do echo "$f:"; LD_TRACE_LOADED_OBJECTS=1 "$0" "$f" 2>&1; done; true)",
      loader.dli_fname == nullptr ? "" : loader.dli_fname};
}

probes::Finding judge_libraries(const InstallView& install, const Programs& programs,
                                const Environment& loaded, Rigour rigour) {
  const Binaries& binaries = install.tree.binaries;
  constexpr std::size_t kFilesAtOnce = 200;
  Strings files;
  for (const auto& [name, elf] : binaries) {
    if (!elf.libraries.empty()) files.push_back("./" + name);
  }
  const auto is_main = [&](const std::string& name) {
    return is_main_file(name) || (programs.names.contains(name) && binaries.contains(name) &&
                                  !binaries.at(name).interpreter.empty());
  };
  const auto must_load = [&](const std::string& name, const std::string& lacking) {
    return rigour == Rigour::every_file ||
           (rigour == Rigour::main_files && is_main(name) &&
            (lacking.empty() || !may_be_told(name, lacking, binaries, programs))) ||
           (binaries.contains(name) && !run_path_into(binaries.at(name), install.build_dir).empty());
  };
  Strings faults;
  Strings doubts;
  std::vector<probes::Lack> lacks;
  for (std::size_t start = 0; start < files.size(); start += kFilesAtOnce) {
    Command trace{.argv = loader_trace(),
                  .environment = loaded,
                  .working_dir = install.dir,
                  .timeout = std::chrono::minutes(10),
                  .isolation = install.isolation};
    for (std::size_t i = start; i < std::min(start + kFilesAtOnce, files.size()); ++i)
      trace.argv.push_back(files[i]);
    const auto answer = capture(trace);
    if (!answer || !answer->outcome.ok())
      return probes::about(probes::Subject::libraries,
                           {"libraries", probes::Status::unknown, "all found",
                            "the loader " + (answer ? answer->complaint() : answer.error().message)});
    std::string file = files[start];
    for (const auto& line : contains(answer->out, "not found") ? split(answer->out, "\n") : Strings{}) {
      static const Pattern lacking(R"(^\s+(\S+) => not found|version `([^']+)' not found)");
      if (line.starts_with("./") && line.ends_with(":")) file = line.substr(0, line.size() - 1);
      const Strings found = lacking.groups(line);
      if (found.empty()) continue;
      const probes::Lack lack{file.substr(2), found[1] + found[2]};
      if (has(lacks, lack)) continue;
      lacks.push_back(lack);
      const bool may_lack = lack.is_of_driver() || is_excused(install.excused, lack.library) ||
                            is_excused(install.excused, lack.file);
      (!may_lack && must_load(lack.file, found[1]) ? faults : doubts).push_back(lack.text());
    }
  }
  probes::Finding finding =
      finding_of("libraries", "all found", faults, doubts, "all, for " + counted(files.size(), "file"),
                 "install what is lacking, or add it to the recipe's dependencies");
  finding.lacks = std::move(lacks);
  return probes::about(probes::Subject::libraries, std::move(finding));
}

probes::Finding judge_run_paths(const Binaries& binaries, Rigour rigour, const std::string& rebuild) {
  Strings faults;
  Strings doubts;
  for (const auto& [name, elf] : binaries) {
    for (const auto& dir : elf.run_path) {
      if (contains(dir + "/", "/stubs/"))
        (rigour == Rigour::prebuilt ? doubts : faults).push_back(fmt::format("{} has {}", name, dir));
    }
  }
  return finding_of("rpath", "no stubs folder, whose libcuda would hide the driver's", faults, doubts, "none",
                    rebuild + "  # with that folder only in -L");
}

// Each attempt has a TMPDIR of its own, so only its name tells.
bool is_in_a_builds_tmpdir(const std::string& path) {
  static const Pattern tmpdir(R"(/kiln-[0-9a-f]{8}[A-Za-z0-9]{6}/)");
  return tmpdir.found_in(path) && !path_exists(path);
}

probes::Finding judge_ties_to_build(const InstallView& install, const Programs& programs) {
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
  for (const auto& [name, script] : programs.scripts) {
    for (const PathRun& run : contains(script, install.build_dir.native()) || contains(script, "/kiln-")
                                  ? paths_run_by(script)
                                  : std::vector<PathRun>{}) {
      const bool is_there = is_within(run.path, install.build_dir);
      if ((!is_there && !is_in_a_builds_tmpdir(run.path)) || is_excused(install.excused, name)) continue;
      const bool matters =
          run.is_certain && programs.names.contains(name) && install.tree.scripts.contains(name);
      add_once(matters ? faults : doubts,
               name + (is_there ? " runs a file there" : " runs a file in the build's TMPDIR"));
    }
  }
  for (const auto& [name, elf] : install.tree.binaries) {
    if (!run_path_into(elf, install.build_dir).empty()) doubts.push_back(name + " has it in its RPATH");
  }
  return finding_of("build folder", "an install that does not need it", faults, doubts, "it needs none",
                    "install what these files need from there, and have them name the installed copy");
}

// Such a file may be there on the nodes that run the software, and not on this one.
bool is_of_the_node(const std::string& destination) {
  static const Pattern of_node(
      R"(^/(dev|etc|proc|run|sys|var/(run|log|lib))/|^/.*/lib(cuda|nvcuvid|nvoptix|nvidia-[\w-]+)\.so)");
  return of_node.found_in(destination);
}

probes::Finding judge_links(const InstallView& install, Rigour rigour) {
  static const Pattern on_a_search_path("^(s?bin|lib|lib64)/[^/]+$|^include(/|$)");
  Strings faults;
  Strings doubts;
  for (const auto& [name, destination] : install.tree.links) {
    if (path_exists(as_installed(name, install.tree.root, install.dir)) || errno == EACCES ||
        is_excused(install.excused, name))
      continue;
    // A vendor's archive often has such links among its examples. `verify` cannot tell what is a vendor's.
    const bool matters =
        !is_of_the_node(destination) && (rigour == Rigour::main_files || on_a_search_path.found_in(name));
    (matters ? faults : doubts).push_back(printable(name + " -> " + destination));
  }
  return finding_of("links", "none that leads nowhere", faults, doubts, "none",
                    "install what they lead to, as `keepsymlinks: false` does for a copy; or add them to the "
                    "recipe's `excused`");
}

probes::Finding judge_gpu_code(const Binaries& binaries, const Strings& capabilities, Rigour rigour,
                               const std::string& rebuild) {
  Strings faults;
  Strings doubts;
  std::size_t count = 0;
  for (const auto& [name, elf] : binaries) {
    if (elf.gpu_images.empty()) continue;
    ++count;
    for (const auto& capability : capabilities) {
      const auto wanted = parse_integer(join(split(capability, ".af"), "")).value_or(0);
      std::vector<GpuImage> fitting = elf.gpu_images;
      std::erase_if(fitting, [&](const GpuImage& image) { return !image.runs_on(static_cast<int>(wanted)); });
      if (!std::all_of(fitting.begin(), fitting.end(), std::mem_fn(&GpuImage::is_ptx))) continue;
      const bool has_ptx = !fitting.empty();
      (has_ptx || rigour != Rigour::every_file ? doubts : faults)
          .push_back(fmt::format("{} has {} for {}", name, has_ptx ? "only PTX" : "none", capability));
    }
  }
  return finding_of("gpu code", "for " + join(capabilities, ", "), faults, doubts,
                    count == 0 ? "no file has any" : "in " + counted(count, "file"),
                    fmt::format("{} --cuda-compute-capabilities {}", rebuild, join(capabilities, ",")));
}

}  // namespace

probes::Finding finding_of(const std::string& name, const std::string& expected, const Strings& faults,
                           const Strings& doubts, const std::string& fine, const std::string& advice) {
  if (faults.empty() && doubts.empty()) return {name, probes::Status::passed, expected, fine};
  return {name, faults.empty() ? probes::Status::warning : probes::Status::failed, expected,
          first_few(faults.empty() ? doubts : faults, 10), advice};
}

bool is_excused(const Strings& excused, const std::string& name) {
  return !name.empty() && std::any_of(excused.begin(), excused.end(), [&](const std::string& entry) {
    return glob_matches(entry, name) || glob_matches(fs::path(entry) / "*", name) ||
           (!contains(name, "/") && folded_name(entry) == folded_name(name));
  });
}

probes::Findings judge_contents(const InstallView& install, const std::optional<Environment>& loaded,
                                const Strings& capabilities, Rigour rigour) {
  const Binaries& binaries = install.tree.binaries;
  const std::string rebuild = "kiln build --rebuild " + install.module;
  probes::Findings findings;
  const Strings program_path = loaded ? split(value_of(*loaded, "PATH"), ":") : Strings{};
  Programs programs{programs_in(install.tree, install.dir, program_path)};
  programs.scripts = scripts_reached_from(programs.names, install.tree);
  if (loaded) findings.push_back(judge_libraries(install, programs, *loaded, rigour));
  findings.push_back(judge_run_paths(binaries, rigour, rebuild));
  findings.push_back(judge_ties_to_build(install, programs));
  findings.push_back(judge_links(install, rigour));
  if (auto finding = judge_interpreters(install, programs.names, program_path, rigour);
      finding.status != probes::Status::passed)
    findings.push_back(std::move(finding));
  if (!capabilities.empty()) findings.push_back(judge_gpu_code(binaries, capabilities, rigour, rebuild));
  return findings;
}

}  // namespace kiln::store
