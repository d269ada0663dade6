#include "store/verify/checks.hpp"

#include "base/pattern.hpp"
#include "store/contents/package.hpp"
#include "store/verify/loader.hpp"
#include "store/verify/runnable.hpp"
#include "store/verify/wrappers.hpp"

namespace kiln::store {
namespace {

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

// A build node often has no desktop, while the nodes that run a vendor's program do.
bool is_of_a_desktop(const std::string& library) {
  static const Pattern of_desktop(
      R"(^lib(X[\w-]+|xcb|xkb|GL|EGL|OpenGL|glut|gbm|drm|vulkan|wayland|SM\.|ICE\.|Qt|gtk|gdk|glib|gobject|gio|gthread|)"
      R"(atk|atspi|pango|cairo|fontconfig|freetype|asound|pulse|cups|dbus|nss|nspr|smime))");
  return of_desktop.found_in(library);
}

// Whether what that file lacks is a fault. `lacking` is empty where another folder to search would not help.
bool must_load(const std::string& name, const std::string& lacking, const InstallView& install,
               const Programs& programs, Rigour rigour) {
  const Binaries& binaries = install.tree.binaries;
  if (!binaries.contains(name)) return rigour == Rigour::every_file;
  const ElfFile& elf = binaries.at(name);
  // Its host may have loaded that already, as java has libjvm.so.
  if (rigour == Rigour::every_file)
    return elf.is_program || lacking.empty() || !holds_library(binaries, lacking);
  const bool is_main = is_main_file(name) || (programs.names.contains(name) && !elf.interpreter.empty());
  return has_run_path_into(elf, install.build_dir) ||
         (is_main &&
          (rigour == Rigour::main_files || (install.vital.contains(name) && !is_of_a_desktop(lacking))) &&
          (lacking.empty() || !may_be_told(name, lacking, binaries, programs)));
}

probes::Finding judge_libraries(const InstallView& install, const Programs& programs,
                                const LoaderTrace& trace, Rigour rigour) {
  Strings faults;
  Strings doubts;
  for (const auto& lack : trace.lacks) {
    const bool may_lack = lack.is_of_driver() || is_excused(install.excused, lack.library) ||
                          is_excused(install.excused, lack.file);
    const bool matters =
        !may_lack && must_load(lack.file, lack.is_a_version ? "" : lack.library, install, programs, rigour);
    (matters ? faults : doubts).push_back(lack.text());
  }
  probes::Finding finding =
      finding_of("libraries", "all found", faults, doubts, "all, for " + counted(trace.files, "file"),
                 "install what is lacking, or add it to the recipe's dependencies");
  finding.lacks.assign(trace.lacks.begin(), trace.lacks.end());
  return probes::about(probes::Subject::libraries, std::move(finding));
}

// A library may get a symbol from whatever loads it. Only the time of its build tells that from one that is
// lost.
probes::Finding judge_symbols(const InstallView& install, const Programs& programs, const LoaderTrace& trace,
                              Rigour rigour, const std::string& rebuild) {
  Strings faults;
  Strings doubts;
  const auto& before = install.unbound_when_built;
  for (const auto& [file, owner, symbol] : trace.unbound) {
    const bool is_program = install.tree.binaries.at(file).is_program;
    const bool is_own = !owner.starts_with("/");
    if ((!is_program && (!before || !is_own)) || is_excused(install.excused, file) ||
        is_excused(install.excused, owner) || has(install.excused, symbol))
      continue;
    const bool was_so = before && before->contains(symbol_entry(install.tree.binaries.at(file), symbol));
    if (was_so && !(is_program && owner == file)) continue;
    const bool matters = before ? !was_so
                         : rigour == Rigour::every_file
                             ? is_own
                             : owner == file && must_load(file, symbol, install, programs, rigour);
    (matters ? faults : doubts).push_back(printable(owner + " lacks the symbol " + symbol));
  }
  return finding_of("symbols", "all defined", faults, doubts, "all",
                    rebuild + "  # against the libraries that it runs with");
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

bool is_main_file(const fs::path& name) {
  static const Strings folders{"bin", "sbin", "lib", "lib64"};
  return has(folders, name.parent_path().string());
}

bool is_named_like(const std::string& module, const fs::path& file) {
  return lower(file.filename().native()) == lower(fs::path(module).parent_path().native());
}

bool has_run_path_into(const ElfFile& elf, const fs::path& dir) {
  return std::any_of(elf.run_path.begin(), elf.run_path.end(),
                     [&](const std::string& entry) { return is_within(entry, dir); });
}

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
                                const Strings& capabilities, Rigour rigour,
                                std::optional<std::string>* unbound) {
  const Binaries& binaries = install.tree.binaries;
  const std::string rebuild = "kiln build --rebuild " + install.module;
  probes::Findings findings;
  const Strings program_path = loaded ? split(value_of(*loaded, "PATH"), ":") : Strings{};
  Programs programs{programs_in(install.tree, install.dir, program_path)};
  programs.scripts = scripts_reached_from(programs.names, install.tree);
  const auto add_unless_passed = [&](probes::Finding finding) {
    if (finding.status != probes::Status::passed) findings.push_back(std::move(finding));
  };
  if (loaded) {
    if (const auto trace = trace_loader(install, *loaded)) {
      findings.push_back(judge_libraries(install, programs, *trace, rigour));
      add_unless_passed(judge_symbols(install, programs, *trace, rigour, rebuild));
      if (unbound != nullptr) *unbound = join({trace->entries.begin(), trace->entries.end()}, "\n");
    } else {
      findings.push_back(probes::about(probes::Subject::libraries, {"libraries", probes::Status::unknown,
                                                                    "all found", trace.error().message}));
    }
  }
  findings.push_back(judge_run_paths(binaries, rigour, rebuild));
  append(findings, judge_files_needed(install, programs, loaded.value_or(Environment{}), rigour));
  findings.push_back(judge_links(install, rigour));
  add_unless_passed(judge_interpreters(install, programs.names, program_path, rigour));
  if (!capabilities.empty()) findings.push_back(judge_gpu_code(binaries, capabilities, rigour, rebuild));
  return findings;
}

}  // namespace kiln::store
