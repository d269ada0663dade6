#pragma once

#include "base/process.hpp"
#include "probes/check/finding.hpp"
#include "store/contents/programs.hpp"
#include "store/verify/barrier.hpp"

namespace kiln::store {

// The files of one install, finished or about to be.
struct InstallView {
  std::string module;
  const Tree& tree;
  fs::path dir;         // where commands see them
  fs::path build_dir;   // which is gone by the time that anyone uses them
  Isolation isolation;  // for those commands
  Strings excused;
  std::set<std::string> vital;  // these files need their libraries at any rigour
  // What the loader could not bind when it was built, such as a plugin's calls of its host.
  std::optional<std::set<std::string>> unbound_when_built;
  Readers readers = Readers::owner;
  fs::path hidden_build_dir;  // where the files of `build_dir` are while a build checks it
};
// That list, beside the install's record. An older install has none.
inline const std::string kUnboundSymbolsFile = "unbound-symbols";

// What users can run, and the scripts that this reaches.
struct Programs {
  std::set<std::string> names;
  StringMap scripts;
};

// It lies directly in a folder that the module puts on a search path.
bool is_main_file(const fs::path& name);
bool is_named_like(const std::string& module, const fs::path& file);
bool has_run_path_into(const ElfFile& elf, const fs::path& dir);

// Whether one of a recipe's `excused` names that package, in any spelling, or that path or a folder above it.
bool is_excused(const Strings& excused, const std::string& name);

// A build is not failed for what may be an optional plugin, or for what was linked elsewhere; it gets a
// warning.
enum class Rigour { every_file, main_files, prebuilt };

// The checks that a build and `kiln verify` share. `loaded` has its module loaded, if that loads.
// `unbound` gets the text of kUnboundSymbolsFile, if the loader has answered.
probes::Findings judge_contents(const InstallView& install, const std::optional<Environment>& loaded,
                                const Strings& capabilities, Rigour rigour,
                                std::optional<std::string>* unbound = nullptr);

// `faults` fail it; without any, `doubts` make it a warning.
probes::Finding finding_of(const std::string& name, const std::string& expected, const Strings& faults,
                           const Strings& doubts, const std::string& fine, const std::string& advice);

}  // namespace kiln::store
