#pragma once

#include "build/workspace.hpp"

namespace kiln {

// How far a build got. It lives in the build folder, and goes with it.
struct Checkpoint {
  Strings stages;  // "NAME DIGEST-OF-INPUTS" for each that is done, in order
  std::string start_dir;
  std::string source_dir;
  Adopted adopted;
  std::string unpatched;  // digest_without_patches() of what was unpacked
  Strings patched;        // the files that its patches touched

  static fs::path file_in(const fs::path& build_dir) { return build_dir / ".kiln-checkpoint.json"; }
  static bool exists(const fs::path& build_dir) { return path_exists(file_in(build_dir)); }
  // Empty when there is none.
  static Result<Checkpoint> load(const fs::path& build_dir);
  Result<> save(const fs::path& build_dir) const;

  // Drops the first stage of that name, and all after it.
  void forget_from(const std::string& name);
};

// All that a stage depends on, as text. When it differs, a resumed build starts again at that stage.
std::string inputs_of(const std::string& stage, const Workspace& workspace);
// The same for the patches of a component or an extension; `files` are its sources and then its patches.
std::string identity_of_patches(const Recipe& part, const std::vector<fs::path>& files);
// Of the unpack stage's inputs. While it stays the same, changed patches do not cost the build its objects.
std::string digest_without_patches(const Workspace& workspace);

}  // namespace kiln
