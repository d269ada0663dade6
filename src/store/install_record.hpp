#pragma once

#include "recipe/test_spec.hpp"
#include "store/manifest.hpp"
#include "store/modulefile.hpp"

namespace kiln {

// What an Adopt recipe found on the system.
struct Adopted {
  std::string version;
  StringMap vars;
  std::map<std::string, Strings> paths;
};
KILN_DECLARE_JSON(Adopted)

// Kept inside the install, so that the two are swapped in together. A tree with a record is complete.
struct InstallRecord {
  std::string module;
  std::string transaction;
  std::string installed_at;
  std::string kiln_version;
  std::string host;
  std::string microarchitecture;
  std::string recipe_file;
  std::string recipe_digest;
  std::string files_digest;  // of its local folders and of files without a checksum
  std::string optarch;       // if its toolchain took one
  std::string python;        // the host's, if the build used it
  Strings build_dependencies;
  Strings cuda_compute_capabilities;
  Adopted adopted;
  std::string module_class;  // a folder beside all/ that links to its module, as in EasyBuild's trees
  ModuleSpec spec;
  // The module as EasyBuild wrote it, by the extension of its file. `spec` then has only the dependencies.
  StringMap foreign_module;
  std::vector<TestSpec> tests;  // with all templates but %(parallel)s resolved
};
KILN_DECLARE_JSON(InstallRecord)

fs::path record_file(const fs::path& tree);
Result<InstallRecord> load_record(const fs::path& tree);
// The manifest, if there is a new one, is written first.
Result<> save_record(const fs::path& tree, const InstallRecord& record,
                     const std::optional<Manifest>& manifest);

}  // namespace kiln
