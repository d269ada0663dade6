#include "build/step/superseded.hpp"

#include <set>

#include "base/json.hpp"
#include "store/contents/package.hpp"

namespace kiln::build {
namespace {

bool is_of_perl(const fs::path& record) { return record.parent_path().filename() == ".meta"; }

std::string package_of(const fs::path& record) {
  if (!is_of_perl(record)) {
    // Some installers leave the hyphens of a name in that of its record. An egg's never has any.
    if (record.extension() == ".egg") return store::folded_name(split(record.stem().native(), "-")[0]);
    const fs::path file =
        is_file(record) ? record : record / (record.extension() == ".egg-info" ? "PKG-INFO" : "METADATA");
    const std::string name = field_of(read_head(file, 4 * kKiB), "Name", ':');
    return name.empty() ? record.native() : store::folded_name(name);
  }
  const Json meta = Json::parse(read_head(record / "MYMETA.json", 4 * kMiB), nullptr, false);
  return meta.is_object() && meta.contains("name") ? meta["name"].dump() : record.native();
}

std::set<fs::path> files_of(const fs::path& record) {
  std::set<fs::path> files;
  for (const auto& line : split(read_value(record / "RECORD"), "\r\n"))
    files.insert((record.parent_path() / line.substr(0, line.find(','))).lexically_normal());
  return files;
}

// Another package's record may list the same file, as with the __init__.py of a namespace.
Result<> remove_package(const fs::path& tree, const fs::path& record, const fs::path& successor) {
  std::set<fs::path> files = files_of(record);
  KILN_TRY(remove_tree(record));
  // Without a list of its files, any of these may now be the successor's. An egg has all inside itself.
  if (successor.extension() != ".egg" && files_of(successor).empty()) return {};
  for (const auto& other : glob_paths(record.parent_path(), "*.dist-info")) {
    for (const auto& file : files_of(other)) files.erase(file);
  }
  std::error_code ignored;
  const fs::path root = fs::weakly_canonical(tree, ignored);
  for (const auto& file : files) {
    if (!is_within(fs::weakly_canonical(file.parent_path(), ignored), root) || !is_file(file)) continue;
    KILN_TRY(remove_tree(file));
    // Python would import an empty folder.
    for (fs::path folder = file.parent_path(); folder != tree && is_within(folder, tree) &&
                                               !fs::is_symlink(folder, ignored) &&
                                               fs::remove(folder, ignored);)
      folder = folder.parent_path();
  }
  return {};
}

}  // namespace

std::vector<fs::path> package_records_in(const fs::path& tree) {
  std::vector<fs::path> records;
  for (const auto& file : glob_paths(tree, ".meta/*/MYMETA.json")) records.push_back(file.parent_path());
  for (const auto& entry : glob_paths(tree, "lib*/python*/site-packages/[A-Za-z0-9]*")) {
    if (has(Strings{".dist-info", ".egg-info", ".egg"}, entry.extension().native())) records.push_back(entry);
  }
  return records;
}

Result<> remove_superseded(const fs::path& tree, const std::vector<fs::path>& before) {
  for (const auto& record : package_records_in(tree)) {
    if (has(before, record)) continue;
    const std::string package = package_of(record);
    for (const auto& old : before) {
      if (old.parent_path() == record.parent_path() && package_of(old) == package)
        KILN_TRY(remove_package(tree, old, record));
    }
  }
  return {};
}

}  // namespace kiln::build
