#include "build/dependency_state.hpp"

#include <sys/stat.h>

#include <ctime>

#include "base/json.hpp"
#include "build/source/stamps.hpp"
#include "store/manifest.hpp"

namespace kiln::build {
namespace {

std::string stamp_of_install(const fs::path& tree) {
  struct stat status {};
  if (stat(store::manifest_file(tree).c_str(), &status) != 0) return "";
  return fmt::format("{} {}", status.st_size, nanoseconds(status.st_mtim));
}

// Empty if none was written, made or removed.
std::string file_changed_since(const fs::path& tree, std::int64_t time) {
  const store::Manifest manifest = store::load_manifest(tree).value_or(store::Manifest{});
  struct stat status {};
  for (const auto& path : list_tree(tree)) {
    if (lstat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode) || nanoseconds(status.st_ctim) <= time)
      continue;
    std::string name = path.lexically_relative(tree);
    if (name.starts_with(".kiln/") || contains(name, "__pycache__/")) continue;
    // A new hard link moves only the time of change. Julia touches each cache that it reads.
    const bool is_written = nanoseconds(status.st_mtim) > time && !contains("/" + name, "/compiled/");
    if (is_written || value_of(manifest, name) != store::fingerprint_of(path)) return name;
  }
  for (const auto& entry : manifest) {
    const fs::path path = tree / entry.first;
    if (lstat(path.c_str(), &status) != 0 && stat(nearest_existing(path).c_str(), &status) == 0 &&
        nanoseconds(status.st_mtim) > time)
      return entry.first;
  }
  return "";
}

}  // namespace

KILN_JSON(DependencyState, installs, taken)

DependencyState DependencyState::of(const store::Store& store, const Strings& dependencies) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  DependencyState state{.taken = nanoseconds(now)};
  for (Strings pending = dependencies; !pending.empty();) {
    const std::string module = std::move(pending.back());
    pending.pop_back();
    if (state.installs.emplace(module, stamp_of_install(store.usable_tree(module))).second)
      append(pending, store.loads_of(module));
  }
  return state;
}

std::string DependencyState::first_change(const store::Store& store) const {
  for (const auto& [module, stamp] : installs) {
    if (stamp_of_install(store.usable_tree(module)) != stamp) return module + " was installed again";
  }
  for (const auto& entry : installs) {
    if (const std::string file = file_changed_since(store.usable_tree(entry.first), taken); !file.empty())
      return fmt::format("{} of {} has changed", printable(file), entry.first);
  }
  return "";
}

}  // namespace kiln::build
