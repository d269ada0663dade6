#include "store/install_record.hpp"

#include "base/json.hpp"
#include "store/kept_files.hpp"

namespace kiln::store {

KILN_JSON(InstallRecord, module, transaction, installed_at, kiln_version, host, microarchitecture,
          recipe_file, site_file, recipe_digest, files_digest, inputs, inputs_for_dependents,
          inputs_algorithm, install_dir, optarch, python, build_dependencies, cuda_compute_capabilities,
          adopted, module_class, place, hidden, spec, foreign_module, tests, contents, excused, built_on)

fs::path record_file(const fs::path& tree) { return tree / ".kiln/install.json"; }

Result<InstallRecord> load_record(const fs::path& tree) {
  auto record = load_document<InstallRecord>(record_file(tree));
  if (record && record->module.empty()) record = fail("{}: it names no module", record_file(tree).string());
  if (record || is_newer_document(record_file(tree))) return record;
  return fail("{}; `kiln build --rebuild` replaces that install", record.error().message);
}

Result<> save_record(const fs::path& tree, const InstallRecord& record,
                     const std::optional<Manifest>& manifest, const StringMap& kept,
                     const fs::path& to_sync) {
  const fs::path own = record_file(tree).parent_path();
  // A recipe or an admin may have made the install read-only.
  std::error_code ignored;
  const fs::path folder = nearest_existing(own);
  const fs::perms mode = fs::status(folder, ignored).permissions();
  const bool closed = (mode & fs::perms::owner_write) == fs::perms::none;
  if (closed) fs::permissions(folder, fs::perms::owner_write, fs::perm_options::add, ignored);
  const auto save = [&]() -> Result<> {
    if (manifest) KILN_TRY(save_manifest(tree, *manifest));
    for (const auto& [name, text] : kept) KILN_TRY(write_kept(own, name, text));
    KILN_TRY(save_document(own / ".next", record));
    KILN_TRY(sync_tree(to_sync));
    KILN_TRY(move_path(own / ".next", record_file(tree)));
    return sync_path(own);
  };
  Result<> saved = save();
  if (closed) fs::permissions(folder, mode, ignored);
  return saved;
}

Result<recipes::Inputs> load_inputs(const fs::path& tree) {
  return load_document<recipes::Inputs>(record_file(tree).replace_filename(kInputsFile));
}

std::string moved_from(const InstallRecord& record, const fs::path& tree) {
  Strings named{record.install_dir};
  // Older records show it only in their modules.
  if (record.install_dir.empty()) {
    const auto stated = record.spec.paths.find("CMAKE_PREFIX_PATH");
    named = stated == record.spec.paths.end() ? Strings{} : stated->second;
    for (const auto& file : record.foreign_module) append(named, split(file.second, "\"\n\t "));
    std::erase_if(named, [&](const std::string& dir) {
      return !dir.starts_with("/") || !dir.ends_with("/" + record.module);
    });
  }
  const auto is_it = [&](const fs::path& dir) {
    std::error_code gone;
    return fs::equivalent(dir, tree, gone);
  };
  return named.empty() || std::any_of(named.begin(), named.end(), is_it) ? "" : named[0];
}

}  // namespace kiln::store
