#include "build/step/dependency_watch.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <set>

#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "store/journal.hpp"

namespace kiln::build {
namespace {

struct Entry {
  std::string name;
  struct stat status;
  std::size_t timeless;  // Julia touches each cache that it reads
  std::size_t plain;     // of all but the time of change, which a new hard link moves too
  std::size_t exact;
};

// Python writes its caches wherever it imports from, and kiln may write a record again.
bool is_ignored(const fs::path& path) {
  return path.filename() == "__pycache__" || path.filename() == ".kiln";
}

void walk_entries(const fs::path& tree, const std::string& name,
                  const std::function<void(const Entry&)>& visit) {
  Entry entry{name};
  const struct stat& status = entry.status;
  if (lstat((tree / (name.empty() ? "." : name)).c_str(), &entry.status) != 0) entry.status = {};
  std::string stamp = fmt::format("{}/{}/", name, status.st_mode);
  entry.timeless = ~std::hash<std::string>()(stamp);  // never that of an empty folder
  if (S_ISDIR(status.st_mode)) {
    for (const auto& child : list_dir(tree / name)) {
      if (is_ignored(child)) continue;
      stamp += child.filename().native() + "/";
      walk_entries(tree, fs::path(name) / child.filename(), visit);
    }
  } else {
    stamp += fmt::format("{}/{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  entry.plain = entry.exact = std::hash<std::string>()(stamp);
  if (!S_ISDIR(status.st_mode))
    entry.exact = std::hash<std::string>()(
        fmt::format("{}/{}.{}", stamp, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  visit(entry);
}

bool is_on_read_only_mount(const fs::path& dir) {
  struct statvfs space {};
  return statvfs(dir.c_str(), &space) == 0 && (space.f_flag & ST_RDONLY) != 0;
}

std::string module_text_of(const store::Store& store, const std::string& module) {
  return read_file(store.module_file(store.name_to_load(module), store.syntax)).value_or("");
}

// Of `newer`, the files that were written after the manifest.
Strings differing_from_manifest(const fs::path& tree, Strings newer) {
  if (newer.empty()) return {};
  const auto manifest = store::load_manifest(tree);
  if (!manifest) return {};
  std::erase_if(newer, [&](const std::string& name) {
    return value_of(*manifest, name) == store::fingerprint_of(tree / name);
  });
  return newer;
}

std::string transaction_of(const fs::path& tree) {
  return store::load_record(tree).value_or(store::InstallRecord{}).transaction;
}

}  // namespace

DependencyWatch::DependencyWatch(const Session& session, const recipes::PlannedModule& planned,
                                 Isolation::Guard guard, const Environment& loaded)
    : store_(session.store) {
  if (guard == Isolation::Guard::mounts) return;
  const store::Store& store = store_;
  std::set<std::string> seen;
  for (Strings pending = planned.all_dependencies(); !pending.empty();) {
    const std::string module = pending.back();
    pending.pop_back();
    if (!seen.insert(module).second) continue;
    append(pending, store.loads_of(module));
    fs::path tree = store.usable_tree(module);
    // A site's module may give /usr as its root, so only a folder that is named for the version counts.
    if (const fs::path root = root_of(loaded, fs::path(module).parent_path());
        !is_dir(tree) && root.filename() == fs::path(module).filename())
      tree = root;
    if (is_dir(tree) && !is_on_read_only_mount(tree))
      watched_.push_back({module, tree, transaction_of(tree), module_text_of(store, module)});
  }
  std::vector<fs::path> others;
  if (guard == Isolation::Guard::landlock) {
    others = glob_paths(store.tree(planned.module).parent_path(), "*");
  } else if (session.options.wants_sandbox()) {
    others = glob_paths(store.software, "*/*");
  }
  for (const auto& tree : others) {
    const std::string module = tree.lexically_relative(store.software);
    // A tree with no module is one that some tool is still installing.
    if (module != planned.module && !seen.contains(module) && !fs::is_symlink(tree) &&
        (store.has_tree(module) || store.has_module_file(module)) &&
        !store::is_being_installed(store, module))
      watched_.push_back({module, tree, transaction_of(tree), module_text_of(store, module), false});
  }
  take_stamps();
}

void DependencyWatch::take_stamps() {
  in_parallel(watched_.size(), [&](std::size_t i) {
    Stamps& stamps = watched_[i].stamps;
    struct stat installed {};
    const bool has_manifest =
        watched_[i].is_dependency && stat(store::manifest_file(watched_[i].tree).c_str(), &installed) == 0;
    Strings newer;
    walk_entries(watched_[i].tree, "", [&](const Entry& entry) {
      append(stamps, {entry.timeless, entry.plain, entry.exact});
      if (has_manifest && !S_ISDIR(entry.status.st_mode) &&
          std::tie(entry.status.st_mtim.tv_sec, entry.status.st_mtim.tv_nsec) >
              std::tie(installed.st_mtim.tv_sec, installed.st_mtim.tv_nsec))
        newer.push_back(entry.name);
    });
    watched_[i].edited = differing_from_manifest(watched_[i].tree, std::move(newer));
    std::sort(stamps.begin(), stamps.end());
  });
}

// Another kiln may hide it, or write it again from its record.
bool DependencyWatch::module_was_edited(const Watched& watched) const {
  const std::string text = module_text_of(store_, watched.module);
  if (text == watched.module_text || store::is_being_installed(store_, watched.module)) return false;
  const auto record = store::load_record(watched.tree);
  return !record || (record->transaction == watched.transaction &&
                     text != store_.module_text(*record, store_.syntax).value_or(""));
}

Strings DependencyWatch::changes_in(const Watched& watched) const {
  // Others may remove or rebuild what this build does not need.
  if (!watched.is_dependency && (store::is_being_installed(store_, watched.module) ||
                                 (!store_.has_module_file(watched.module) && !is_dir(watched.tree))))
    return {};
  if (module_was_edited(watched)) return {"its module file"};

  const auto known = [&](std::size_t stamp) {
    return std::binary_search(watched.stamps.begin(), watched.stamps.end(), stamp);
  };
  std::vector<Entry> different;
  walk_entries(watched.tree, "", [&](const Entry& entry) {
    if (!known(entry.exact)) different.push_back(entry);
  });
  // Another kiln may replace it meanwhile, as is its right.
  if (const std::string now = different.empty() ? "" : transaction_of(watched.tree);
      different.empty() || (now != watched.transaction && !now.empty()))
    return {};
  const store::Manifest manifest = store::load_manifest(watched.tree).value_or(store::Manifest{});
  Strings files;
  Strings folders;
  for (const auto& entry : different) {
    if (S_ISDIR(entry.status.st_mode) || entry.name.empty()) {
      folders.push_back(entry.name.empty() ? "its top folder" : entry.name + "/");
      continue;
    }
    const bool same = manifest.contains(entry.name)
                          ? known(entry.timeless) &&
                                manifest.at(entry.name) == store::fingerprint_of(watched.tree / entry.name)
                          : known(entry.plain) && entry.status.st_nlink > 1;
    if (!same) files.push_back(entry.name);
  }
  for (const auto& entry : folders.empty() ? store::Manifest{} : manifest) {
    if (std::error_code none; !fs::exists(fs::symlink_status(watched.tree / entry.first, none)))
      files.push_back(entry.first);
  }
  return files.empty() ? folders : files;
}

Result<> DependencyWatch::check(StepRunner& runner) const {
  std::vector<Strings> changes(watched_.size());
  in_parallel(watched_.size(), [&](std::size_t i) { changes[i] = changes_in(watched_[i]); });
  Strings faults;
  Strings modules;
  const char* what = "another install";
  for (std::size_t i = 0; i < watched_.size(); ++i) {
    if (!watched_[i].edited.empty())
      runner.warn({"files of " + watched_[i].module, probes::Status::warning, "those that were installed",
                   "edits to " + first_few(watched_[i].edited, 5),
                   "kiln build --rebuild " + watched_[i].module});
    if (changes[i].empty()) continue;
    if (store::is_being_installed(store_, watched_[i].module)) {
      const Fault fault{Cause::missing_dependency,
                        fmt::format("another kiln took {} away to rebuild it", watched_[i].module),
                        "build again when it has finished"};
      return runner.failing_step(report::Step::dependencies, fault);
    }
    if (watched_[i].is_dependency) what = "a dependency";
    modules.push_back(watched_[i].module);
    faults.push_back(fmt::format("{} ({})", modules.back(), first_few(changes[i], 5)));
  }
  if (faults.empty()) return {};
  const Fault fault{
      Cause::permission, fmt::format("{} was changed during this build: {}", what, first_few(faults, 3)),
      fmt::format("keep the recipe from writing there; then `kiln build --rebuild {}`", join(modules, " "))};
  // An earlier failure, or an interrupt, would hide it.
  if (runner.result().failure || interrupted())
    runner.warn({"dependencies", probes::Status::warning, "unchanged ones", fault.summary, fault.advice});
  return runner.failing_step(report::Step::dependencies, fault);
}

}  // namespace kiln::build
