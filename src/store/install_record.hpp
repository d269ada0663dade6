#pragma once

#include "recipes/easyblock/action.hpp"
#include "recipes/plan/first_algorithm.hpp"
#include "recipes/plan/placement.hpp"
#include "recipes/recipe/test_spec.hpp"
#include "store/contents/contents.hpp"
#include "store/manifest.hpp"
#include "store/modulefile.hpp"

namespace kiln::store {

// Every module that was below a build, however deep. One that may hold more than its name tells has a mark
// for each of its installs that took part.
using BuiltOn = std::map<std::string, Strings>;

// Kept inside the install, so that the two are swapped in together. A tree with a record is complete.
struct InstallRecord {
  std::string module;
  std::string transaction;
  std::string installed_at;
  std::string kiln_version;
  std::string host;
  std::string microarchitecture;
  std::string recipe_file;
  std::string site_file;  // if a sync made it
  // These two are all that an install without Inputs has to compare.
  std::string recipe_digest;
  std::string files_digest;  // of its local folders and of files without a checksum
  std::string inputs;        // their digest; empty for an install from before Inputs
  std::string inputs_for_dependents;
  int inputs_algorithm = recipes::kFirstAlgorithm;  // whose records do not name it
  std::string install_dir;                          // that its module leads to
  std::string optarch;                              // if its toolchain took one
  std::string python;                               // the host's, if the build used it
  Strings build_dependencies;
  Strings cuda_compute_capabilities;
  recipes::Adopted adopted;
  std::string module_class;  // a folder beside all/ that links to its module, as in EasyBuild's trees
  bool hidden = false;       // its module is NAME/.VERSION
  recipes::Placement place;  // in a hierarchical tree
  ModuleSpec spec;
  // The module as EasyBuild wrote it, by the extension of its file. `spec` then has only the dependencies.
  StringMap foreign_module;
  std::vector<recipes::TestSpec> tests;  // with all templates but %(parallel)s resolved
  std::optional<Contents> contents;      // absent in an older record, and where EasyBuild made the files
  Strings excused;                       // by its recipe
  std::optional<BuiltOn> built_on;       // absent in an older record
};
KILN_DECLARE_JSON(InstallRecord)

fs::path record_file(const fs::path& tree);
Result<InstallRecord> load_record(const fs::path& tree);
// `kept` has more files for the record's folder. The record comes last, once all below `to_sync` is on the
// disk.
Result<> save_record(const fs::path& tree, const InstallRecord& record,
                     const std::optional<Manifest>& manifest, const StringMap& kept, const fs::path& to_sync);
// The Inputs that it was built from.
Result<recipes::Inputs> load_inputs(const fs::path& tree);
inline const std::string kInputsFile = "inputs.json";

// Where its module leads, if that is not `tree`; otherwise empty.
std::string moved_from(const InstallRecord& record, const fs::path& tree);

}  // namespace kiln::store
