#include "store/install_record.hpp"

#include "base/json.hpp"

namespace kiln {

KILN_JSON(Adopted, version, vars, paths)
KILN_JSON(InstallRecord, module, transaction, installed_at, kiln_version, host, microarchitecture,
          recipe_file, recipe_digest, python, build_dependencies, cuda_compute_capabilities, adopted,
          module_class, spec, foreign_module, tests)

fs::path record_file(const fs::path& tree) { return tree / ".kiln/install.json"; }

Result<InstallRecord> load_record(const fs::path& tree) {
  return load_document<InstallRecord>(record_file(tree));
}

Result<> save_record(const fs::path& tree, const InstallRecord& record) {
  // A recipe may have made its install read-only.
  std::error_code ignored;
  const fs::perms mode = fs::status(tree, ignored).permissions();
  fs::permissions(tree, fs::perms::owner_write, fs::perm_options::add, ignored);
  Result<> saved = save_document(record_file(tree), record);
  fs::permissions(tree, mode, ignored);
  return saved;
}

}  // namespace kiln
