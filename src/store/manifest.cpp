#include "store/manifest.hpp"

#include "base/parallel.hpp"
#include "base/sha256.hpp"
#include "store/contents/tree.hpp"

namespace kiln::store {
namespace {

// Fields end in NUL, because a file's name may hold anything else, and need not be UTF-8 as JSON must.
constexpr std::string_view kManifestHeader = "kiln manifest 1";

}  // namespace

std::string fingerprint_of(const fs::path& file) {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(file, error);
  if (fs::is_symlink(status)) return "-> " + fs::read_symlink(file, error).native();
  if (fs::is_directory(status) && !unreadable_folder(file).empty()) return kUnreadable;
  if (!fs::is_regular_file(status)) return "";
  const auto digest = sha256_of_file(file);
  return digest ? *digest + ((status.permissions() & fs::perms::owner_exec) != fs::perms::none ? " x" : "")
                : kUnreadable;
}

Manifest manifest_of(const fs::path& tree) { return manifest_of(tree, names_in(tree)); }

Manifest manifest_of(const fs::path& tree, const Strings& names) {
  Strings fingerprints(names.size());
  in_parallel(names.size(), [&](std::size_t i) {
    if (!contains(names[i], "__pycache__/")) fingerprints[i] = fingerprint_of(tree / names[i]);
  });
  Manifest manifest;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!fingerprints[i].empty()) manifest.emplace_hint(manifest.end(), names[i], std::move(fingerprints[i]));
  }
  return manifest;
}

fs::path manifest_file(const fs::path& tree) { return tree / ".kiln/manifest"; }

Result<> save_manifest(const fs::path& tree, const Manifest& manifest) {
  std::string text = std::string(kManifestHeader) + '\0';
  for (const auto& [name, fingerprint] : manifest) text += fingerprint + '\0' + name + '\0';
  return write_file(manifest_file(tree), text);
}

Result<Manifest> load_manifest(const fs::path& tree) {
  const fs::path file = manifest_file(tree);
  const Strings fields = split(KILN_TRY(read_file(file, kGiB)), std::string_view("\0", 1));
  if (fields.size() % 2 == 0 || !fields[0].starts_with("kiln manifest "))
    return fail("{}: it is damaged", file.string());
  if (fields[0] != kManifestHeader) return fail("{}: a newer kiln wrote it; upgrade this one", file.string());
  Manifest manifest;
  for (std::size_t i = 1; i < fields.size(); i += 2) manifest[fields[i + 1]] = fields[i];
  return manifest;
}

}  // namespace kiln::store
