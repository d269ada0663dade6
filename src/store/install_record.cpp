#include "store/install_record.hpp"

#include "base/json.hpp"

namespace kiln {

KILN_JSON(Adopted, version, vars, paths)
KILN_JSON(InstallRecord, module, transaction, installed_at, kiln_version, host, microarchitecture,
          recipe_file, recipe_digest, files_digest, optarch, python, build_dependencies,
          cuda_compute_capabilities, adopted, module_class, spec, foreign_module, tests)

fs::path record_file(const fs::path& tree) { return tree / ".kiln/install.json"; }

Result<InstallRecord> load_record(const fs::path& tree) {
  auto record = load_document<InstallRecord>(record_file(tree));
  if (record || contains(record.error().message, "newer kiln")) return record;
  return fail("{}; `kiln build --rebuild` replaces that install", record.error().message);
}

Result<> save_record(const fs::path& tree, const InstallRecord& record,
                     const std::optional<Manifest>& manifest) {
  // A recipe or an admin may have made the install read-only.
  std::error_code ignored;
  const fs::path folder = nearest_existing(record_file(tree).parent_path());
  const fs::perms mode = fs::status(folder, ignored).permissions();
  fs::permissions(folder, fs::perms::owner_write, fs::perm_options::add, ignored);
  Result<> saved = manifest ? save_manifest(tree, *manifest) : Result<>();
  if (saved) saved = save_document(record_file(tree), record);
  fs::permissions(folder, mode, ignored);
  return saved;
}

}  // namespace kiln
