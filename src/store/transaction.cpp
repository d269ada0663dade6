#include "store/transaction.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "store/verify/audience.hpp"

namespace kiln::store {

Result<std::unique_ptr<Transaction>> Transaction::begin(const Store& store, const std::string& module,
                                                        const Strings& dependencies, Start start, Way way) {
  const fs::path tree = store.tree(module);
  const fs::path staged = store.beside_tree(module, "new");
  const fs::path view = store.beside_tree(module, "view");
  if (start == Start::empty) KILN_TRY(clear_away(staged));
  KILN_TRY(make_dirs(tree.parent_path(), Durable::yes));
  KILN_TRY(make_dirs(staged));
  const Journal journal{module,
                        random_id(),
                        store.software,
                        store.modules,
                        store.syntax == ModuleSyntax::tcl,
                        path_exists(tree),
                        dependencies,
                        identity_of_folder(staged),
                        way == Way::in_place_for_easybuild,
                        store.hierarchical};
  KILN_TRY(journal.save(store));
  auto transaction = std::make_unique<Transaction>(store, journal);
  if (way == Way::view ||
      (way == Way::view_if_rebuilding && journal.had_tree && Isolation{{{staged, tree}}}.probe())) {
    KILN_TRY(clear_away(view));
    KILN_TRY(make_dirs(view));
    std::error_code ignored;
    fs::permissions(staged, fs::perms::owner_write, fs::perm_options::add, ignored);
    KILN_TRY(move_path(staged, view / tree.filename()));
    transaction->place_ = Place::in_view;
  } else if (!journal.had_tree) {
    KILN_TRY(transaction->open_tree());  // nothing to protect, and no module to lead anyone here
  }
  return transaction;
}

// After a commit the journal is gone. If undoing fails, the journal stays for the next kiln.
Transaction::~Transaction() {
  if (is_being_installed(store_, journal_.module))
    (void)settle(store_, journal_,
                 place_ == Place::in_place ? AtFinalPath::our_tree : AtFinalPath::not_known);
}

// The folder above the tree is the mount point, and not the tree, because some installers remove that and
// make it again.
std::vector<BindMount> Transaction::view() const {
  const fs::path tree = store_.tree(journal_.module);
  if (place_ != Place::in_view) return {};
  const fs::path view = store_.beside_tree(journal_.module, "view");
  std::vector<BindMount> binds;
  for (const auto& other : glob_paths(tree.parent_path(), "*")) {
    const fs::path shown = view / other.filename();
    std::error_code there_already;
    if (other.filename() == tree.filename()) continue;
    if (fs::is_symlink(other, there_already)) {
      fs::copy_symlink(other, shown, there_already);
    } else if (is_dir(other) && make_dirs(shown)) {
      binds.push_back({other, shown});
    }
  }
  binds.push_back({view, tree.parent_path()});
  return binds;
}

fs::path Transaction::new_tree() const {
  const fs::path tree = store_.tree(journal_.module);
  if (place_ == Place::in_view) return store_.beside_tree(journal_.module, "view") / tree.filename();
  return place_ == Place::in_place ? tree : store_.beside_tree(journal_.module, "new");
}

Result<> Transaction::open_tree() {
  if (place_ != Place::staged) return make_dirs(new_tree());  // a step may have removed it
  const fs::path tree = store_.tree(journal_.module);
  KILN_TRY(set_modules(store_, journal_.module, Visibility::aside));
  if (journal_.had_tree) KILN_TRY(move_path(tree, store_.beside_tree(journal_.module, "old-" + journal_.id)));
  KILN_TRY(move_path(new_tree(), tree));
  place_ = Place::in_place;
  return sync_path(tree.parent_path());
}

Result<> Transaction::place_first_install() {
  if (place_ != Place::in_view || journal_.had_tree) return {};
  KILN_TRY(leave_view(store_, journal_.module));
  place_ = Place::staged;
  return open_tree();
}

Result<> Transaction::commit(InstallRecord record, const Strings& names, const StringMap& kept,
                             const std::string& only_group) {
  record.transaction = journal_.id;
  KILN_TRY(render_module(record.spec, store_.syntax));  // refuse now what could not be written afterwards
  if (place_ == Place::in_view) {
    KILN_TRY(leave_view(store_, journal_.module));
    place_ = Place::staged;
  }
  Sharing sharing = store_.sharing;
  if (!only_group.empty()) {
    sharing = KILN_TRY(sharing.only_for(only_group));
    // The old tree stays for running jobs, and may be from before the recipe had a group.
    const fs::path old = place_ == Place::in_place ? store_.beside_tree(journal_.module, "old-" + journal_.id)
                                                   : store_.tree(journal_.module);
    std::error_code not_ours;
    if (journal_.had_tree && chown(old.c_str(), -1, sharing.group.value_or(-1)) == 0)
      fs::permissions(old, fs::perms(*sharing.umask & 0027), fs::perm_options::remove, not_ours);
  }
  KILN_TRY(sharing.apply_to(new_tree()));
  if (store_.read_only) KILN_TRY(take_write_rights(new_tree()));
  StringMap all = kept;
  if (!only_group.empty()) all[kGroupFile] = only_group;
  KILN_TRY(save_record(new_tree(), record, manifest_of(new_tree(), names), all, new_tree()));
  KILN_TRY(store_.sharing.close_record(record_file(new_tree()).parent_path(), only_group));
  const fs::path tree = store_.tree(journal_.module);
  // NFS cannot exchange two names at once; there the tree is missing between two renames.
  if (place_ == Place::staged && (!journal_.had_tree || renameat2(AT_FDCWD, new_tree().c_str(), AT_FDCWD,
                                                                  tree.c_str(), RENAME_EXCHANGE) != 0))
    KILN_TRY(open_tree());
  return settle(store_, journal_, AtFinalPath::our_tree);
}

}  // namespace kiln::store
