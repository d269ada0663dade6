#include "store/journal.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/json.hpp"
#include "store/lock.hpp"

namespace kiln::store {

KILN_JSON(Journal, module, id, software, modules, tcl, had_tree, dependencies, tree_id, by_easybuild,
          hierarchical)

namespace {

fs::path journal_file(const Store& store, const std::string& module) {
  return store.state() / "journal" / (module + ".json");
}

fs::path aside(const fs::path& file) {
  return file.parent_path() / ("." + file.filename().string() + ".aside");
}

bool any_module(const Store& store, const std::string& module, Visibility visibility) {
  const std::vector<fs::path> files = store.module_files(module);
  return std::any_of(files.begin(), files.end(), [&](const fs::path& file) {
    return is_file(visibility == Visibility::shown ? file : aside(file));
  });
}

enum class Owner { kiln, another, not_known };

// Of the tree at the final path, where kiln had put an unfinished one and set any module aside.
Owner owner_of_tree(const Store& store, const Journal& journal) {
  const fs::path tree = store.tree(journal.module);
  if (any_module(store, journal.module, Visibility::shown)) return Owner::another;
  if (journal.by_easybuild) return Owner::kiln;
  if (!glob_paths(tree, "easybuild/*.eb").empty()) return Owner::another;
  if (journal.tree_id == identity_of_folder(tree)) return Owner::kiln;
  if (store.has_tree(journal.module)) return Owner::another;
  return journal.tree_id.empty() ? Owner::kiln : Owner::not_known;
}

// Takes the unfinished tree away, and puts the old one back. False if another install stands there by now.
Result<bool> undo(const Store& store, const Journal& journal, AtFinalPath what) {
  const fs::path tree = store.tree(journal.module);
  const fs::path retired = store.beside_tree(journal.module, "old-" + journal.id);
  if (journal.had_tree && !path_exists(retired)) return true;  // it never stepped aside
  if (path_exists(tree)) {
    const Owner owner = what == AtFinalPath::our_tree ? Owner::kiln : owner_of_tree(store, journal);
    if (owner == Owner::another || (owner == Owner::not_known && !journal.had_tree)) return false;
    // `kiln clean` leaves a tree of that name alone.
    const fs::path aside =
        store.beside_tree(journal.module, owner == Owner::kiln ? "new" : "unknown-" + journal.id);
    KILN_TRY(clear_away(aside));
    KILN_TRY(move_path(tree, aside));
  }
  if (journal.had_tree) KILN_TRY(move_path(retired, tree));
  return true;
}

// What the files beside a damaged journal show that it said.
Journal journal_from_traces(const Store& store, const std::string& module) {
  Journal journal{module, "lost", store.software, store.modules, store.syntax == ModuleSyntax::tcl, true};
  journal.tree_id = "lost";
  journal.hierarchical = store.hierarchical;
  if (const auto record = load_record(store.tree(module))) {
    // The install is whole, and only its module may lag behind.
    if (!store.has_foreign(module)) journal.id = record->transaction;
    return journal;
  }
  if (!any_module(store, module, Visibility::aside)) return journal;
  const fs::path pattern = store.beside_tree(module, "old-*");
  std::string newest;
  for (const auto& retired : glob_paths(pattern.parent_path(), pattern.filename())) {
    const auto record = load_record(retired);
    if (!record || record->installed_at < newest) continue;
    newest = record->installed_at;
    journal.id = retired.native().substr(pattern.native().size() - 1);
  }
  return journal;
}

}  // namespace

Result<> Journal::save(const Store& store) const {
  return save_document(journal_file(store, module), *this, Durable::yes);
}

std::string identity_of_folder(const fs::path& dir) {
  struct statx status {};
  if (statx(AT_FDCWD, dir.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) return "none";
  // A filesystem gives a freed inode to the next folder, with another time of birth.
  return fmt::format("{} {}.{}", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

Result<> set_modules(const Store& store, const std::string& module, Visibility visibility) {
  for (fs::path from : store.module_files(module)) {
    fs::path to = aside(from);
    if (visibility == Visibility::shown) std::swap(from, to);
    if (!is_file(from)) continue;
    KILN_TRY(visibility == Visibility::shown && is_file(to) ? remove_tree(from) : move_path(from, to));
    KILN_TRY(sync_path(to.parent_path()));
  }
  return {};
}

Result<> leave_view(const Store& store, const std::string& module) {
  const fs::path view = store.beside_tree(module, "view");
  const fs::path inside = view / store.tree(module).filename();
  if (is_dir(inside)) {
    // A folder must be writable to move into another.
    std::error_code ignored;
    const fs::path staged = store.beside_tree(module, "new");
    const fs::perms mode = fs::status(inside, ignored).permissions();
    fs::permissions(inside, fs::perms::owner_write, fs::perm_options::add, ignored);
    KILN_TRY(clear_away(staged));
    KILN_TRY(move_path(inside, staged));
    fs::permissions(staged, mode, ignored);
  }
  return clear_away(view);
}

// Whether the transaction happened is decided by one fact: its record is in the tree at the final path.
Result<> settle(Store store, const Journal& journal, AtFinalPath what) {
  store.software = journal.software;
  store.modules = journal.modules;
  store.hierarchical = journal.hierarchical;
  store.syntax = journal.tcl ? ModuleSyntax::tcl : ModuleSyntax::lua;
  const std::string& module = journal.module;
  KILN_TRY(leave_view(store, module));
  const auto record = load_record(store.tree(module));
  const bool committed = record && record->transaction == journal.id;
  // After an exchange that is the old tree.
  if (const fs::path staged = store.beside_tree(module, "new"); committed && path_exists(staged))
    KILN_TRY(move_path(staged, store.beside_tree(module, "old-" + random_id())));
  if (!committed && !KILN_TRY(undo(store, journal, what))) {
    for (const auto& file : store.module_files(module)) KILN_TRY(remove_tree(aside(file)));
  }
  if (const fs::path dir = store.tree(module).parent_path(); is_dir(dir)) KILN_TRY(sync_path(dir));
  KILN_TRY(set_modules(store, module, Visibility::shown));
  if (committed) KILN_TRY(store.write_module(*record));
  return remove_tree(journal_file(store, module));
}

bool is_being_installed(const Store& store, const std::string& module) {
  return path_exists(journal_file(store, module));
}

std::vector<Journal> open_journals(const Store& store) {
  std::vector<Journal> journals;
  for (const auto& file : glob_paths(store.state() / "journal", "*/*.json")) {
    if (auto journal = load_document<Journal>(file)) journals.push_back(*std::move(journal));
  }
  return journals;
}

Result<> recover_module(const Store& store, const std::string& module) {
  const fs::path file = journal_file(store, module);
  // A module that is aside shows that there was a journal.
  if (!path_exists(file))
    return any_module(store, module, Visibility::aside) && !any_module(store, module, Visibility::shown)
               ? settle(store, journal_from_traces(store, module), AtFinalPath::not_known)
               : Result<>();
  KILN_TRY(read_file(file));  // one that this user may not read is not damaged
  const auto journal = load_document<Journal>(file);
  if (!journal && is_newer_document(file)) return tl::unexpected(journal.error());
  const bool whole = journal && journal->module == module && !journal->id.empty() &&
                     !journal->software.empty() && !journal->modules.empty();
  return settle(store, whole ? *journal : journal_from_traces(store, module), AtFinalPath::not_known);
}

Strings recover_store(const Store& store) {
  Strings notes;
  const fs::path journals = store.state() / "journal";
  for (const auto& file : glob_paths(journals, "*/*.json")) {
    const std::string module = file.lexically_relative(journals).replace_extension();
    const auto lock = ModuleLock::take_from_dead(store, module);
    if (!lock || !*lock || !path_exists(file)) continue;
    const auto settled = recover_module(store, module);
    notes.push_back(settled ? "settled an interrupted install of " + module
                            : fmt::format("warning: cannot settle an interrupted install of {}: {}", module,
                                          settled.error().message));
  }
  return notes;
}

}  // namespace kiln::store
