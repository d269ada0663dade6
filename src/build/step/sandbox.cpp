#include "build/step/sandbox.hpp"

namespace kiln::build {
namespace {

using Folders = std::vector<fs::path>;

fs::path resolved(const fs::path& path) {
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical(path, unreadable);
  return absolute_path(unreadable ? path : real);
}

// These stay read-only inside a writable folder, as when the prefix is in the user's home.
Folders guarded_parts(const store::Store& store) {
  Folders parts;
  for (const fs::path& dir :
       {store.prefix, store.software, store.modules, store.state(), store.site_software}) {
    if (is_dir(dir)) parts.push_back(resolved(dir));
  }
  return parts;
}

bool holds_one_of(const fs::path& dir, const Folders& parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](const fs::path& part) { return part != dir && is_within(part, dir); });
}

// Landlock knows no exceptions, so a folder that holds the store gives way to its other entries.
void add_around(const fs::path& dir, const Folders& parts, Folders& writable) {
  if (!holds_one_of(dir, parts)) return writable.push_back(dir);
  for (const auto& entry : list_dir(dir)) {
    if (std::error_code gone; !has(parts, entry) && !fs::is_symlink(entry, gone))
      add_around(entry, parts, writable);
  }
}

// The installs beside this one, with the old one that still stands at its path.
Folders other_installs(const fs::path& new_tree) {
  Folders others = glob_paths(new_tree.parent_path(), "*");
  std::erase(others, new_tree);
  return others;
}

Isolation by_landlock(const Folders& wanted, const Folders& parts, const fs::path& tree,
                      const store::Transaction* transaction) {
  Isolation isolation{.guard = Isolation::Guard::landlock};
  for (const auto& dir : wanted) add_around(dir, parts, isolation.writable);
  // Without mounts, a command cannot have these to itself.
  for (const char* shared : {"/tmp", "/var/tmp", "/dev/shm"}) {
    if (!holds_one_of(resolved(shared), parts)) isolation.writable.emplace_back(shared);
  }
  if (transaction == nullptr) return isolation;
  // Only a right to the folder above lets an installer remove the install's folder and make it again.
  const fs::path new_tree = transaction->new_tree();
  isolation.writable.push_back(other_installs(new_tree).empty() ? tree.parent_path() : new_tree);
  return isolation;
}

Isolation by_mounts(const Folders& wanted, const Folders& parts, const fs::path& tree,
                    const Surroundings& surroundings) {
  Isolation isolation{.guard = Isolation::Guard::mounts, .writable = wanted};
  // A mount of its own makes a folder read-only, whatever holds it.
  for (const auto& part : parts) {
    if (std::any_of(wanted.begin(), wanted.end(),
                    [&](const fs::path& dir) { return holds_one_of(dir, {part}); }))
      isolation.binds.push_back({part, part});
  }
  if (surroundings.for_easybuild) {
    for (const auto& other : other_installs(tree)) {
      if (!fs::is_symlink(other)) isolation.binds.push_back({other, other});
    }
    isolation.writable.push_back(tree.parent_path());
  } else if (surroundings.transaction != nullptr) {
    isolation.writable.push_back(surroundings.transaction->new_tree() == tree ? tree : tree.parent_path());
  }
  return isolation;
}

}  // namespace

Isolation isolation_of(const Session& session, const std::string& module, const Surroundings& surroundings,
                       const Environment& environment, const fs::path& own_tmp) {
  Folders wanted = surroundings.writable;
  append(wanted, session.options.writable);
  if (const std::string dir = value_of(environment, "TMPDIR"); !dir.empty()) wanted.emplace_back(dir);
  std::transform(wanted.begin(), wanted.end(), wanted.begin(), resolved);

  const fs::path tree = session.store.tree(module);
  Isolation isolation;
  if (session.options.guard == Isolation::Guard::mounts) {
    isolation = by_mounts(wanted, guarded_parts(session.store), tree, surroundings);
    isolation.own_tmp = own_tmp;
  } else if (session.options.guard == Isolation::Guard::landlock && !surroundings.for_easybuild) {
    isolation = by_landlock(wanted, guarded_parts(session.store), tree, surroundings.transaction);
  }
  if (surroundings.transaction != nullptr) append(isolation.binds, surroundings.transaction->view());
  isolation.no_network = surroundings.no_network;
  return isolation;
}

std::vector<fs::path> kept_caches(const BuildOptions& options) {
  Strings names = split(
      "XDG_CACHE_HOME CCACHE_DIR SCCACHE_DIR CARGO_HOME GOCACHE GOMODCACHE GOPATH PIP_CACHE_DIR "
      "UV_CACHE_DIR");
  if (options.keeps_home) names.emplace_back("HOME");
  Folders folders;
  for (const auto& name : names) {
    if (const fs::path dir = value_of(options.environment, name); dir.is_absolute()) folders.push_back(dir);
  }
  return folders;
}

Neighbours::Neighbours(const store::Transaction* transaction)
    : tree_(transaction != nullptr && !transaction->view().empty() ? transaction->new_tree() : ""),
      before_(look()) {}

StringMap Neighbours::look() const {
  StringMap targets;
  for (const auto& entry : tree_.empty() ? Folders{} : list_dir(tree_.parent_path())) {
    std::error_code no_link;
    if (entry != tree_) targets[entry.filename()] = fs::read_symlink(entry, no_link);
  }
  return targets;
}

Strings Neighbours::changed() const {
  const StringMap now = look();
  std::vector<std::pair<std::string, std::string>> different;
  std::set_symmetric_difference(before_.begin(), before_.end(), now.begin(), now.end(),
                                std::back_inserter(different));
  Strings names;
  for (const auto& entry : different) add_once(names, entry.first);
  return names;
}

}  // namespace kiln::build
