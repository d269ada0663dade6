#include "store/transaction.hpp"

#include <fcntl.h>

#include <cstdio>

#include "base/json.hpp"
#include "store/lock.hpp"

namespace kiln {

KILN_JSON(Journal, module, id, software, modules, tcl, had_tree, dependencies)

namespace {

fs::path journal_file(const Store& store, const std::string& module) {
  return store.state() / "journal" / (module + ".json");
}

fs::path hidden_module(const fs::path& file) {
  return file.parent_path() / ("." + file.filename().string() + ".aside");
}

enum class Visibility { hidden, shown };
Result<> set_modules(const Store& store, const std::string& module, Visibility visibility) {
  for (const auto syntax : {ModuleSyntax::lua, ModuleSyntax::tcl}) {
    fs::path from = store.module_file(module, syntax);
    fs::path to = hidden_module(from);
    if (visibility == Visibility::shown) std::swap(from, to);
    if (is_file(from)) KILN_TRY(move_path(from, to));
  }
  return {};
}

// Whether the transaction happened is decided by one fact: its record is in the tree at the final path. From
// any state that a death can leave, this finishes or undoes it, and may itself be cut short and run again.
Result<> settle(Store store, const Journal& journal) {
  store.software = journal.software;
  store.modules = journal.modules;
  store.syntax = journal.tcl ? ModuleSyntax::tcl : ModuleSyntax::lua;
  const fs::path tree = store.tree(journal.module);
  const fs::path staged = store.beside_tree(journal.module, "new");
  const fs::path retired = store.beside_tree(journal.module, "old-" + journal.id);
  const auto record = load_record(tree);
  const bool committed = record && record->transaction == journal.id;
  if (committed) {
    if (path_exists(staged)) KILN_TRY(move_path(staged, retired));  // after an exchange it is the old tree
  } else if (path_exists(retired) || !journal.had_tree) {
    if (path_exists(tree)) {
      KILN_TRY(clear_away(staged));
      KILN_TRY(move_path(tree, staged));
    }
    if (journal.had_tree) KILN_TRY(move_path(retired, tree));
  }
  KILN_TRY(set_modules(store, journal.module, Visibility::shown));
  if (committed) KILN_TRY(store.write_module(*record));
  return remove_tree(journal_file(store, journal.module));
}

}  // namespace

Result<std::unique_ptr<Transaction>> Transaction::begin(const Store& store, const std::string& module,
                                                        const Strings& dependencies, Start start,
                                                        Namespaces namespaces) {
  const fs::path tree = store.tree(module);
  const fs::path staged = store.beside_tree(module, "new");
  if (start == Start::empty) KILN_TRY(clear_away(staged));
  KILN_TRY(make_dirs(staged));
  const Journal journal{module,
                        random_id(),
                        store.software,
                        store.modules,
                        store.syntax == ModuleSyntax::tcl,
                        path_exists(tree),
                        dependencies};
  KILN_TRY(save_document(journal_file(store, module), journal));
  auto transaction = std::make_unique<Transaction>(store, journal);
  if (!journal.had_tree) {
    KILN_TRY(transaction->open_tree());  // nothing to protect, and no module to lead anyone here
  } else if (const BindMount bind{staged, tree};
             namespaces == Namespaces::if_allowed &&
             output_of({.argv = {"/bin/sh", "-c", ":"}, .timeout = Seconds(30), .bind = bind})) {
    transaction->bind_ = bind;
  }
  return transaction;
}

// After a commit the journal is gone. If undoing fails, the journal stays for the next kiln.
Transaction::~Transaction() { (void)recover_module(store_, journal_.module); }

fs::path Transaction::new_tree() const {
  return in_place_ ? store_.tree(journal_.module) : store_.beside_tree(journal_.module, "new");
}

Result<> Transaction::open_tree() {
  if (bind_ || in_place_) return {};
  const fs::path tree = store_.tree(journal_.module);
  KILN_TRY(set_modules(store_, journal_.module, Visibility::hidden));
  if (journal_.had_tree) KILN_TRY(move_path(tree, store_.beside_tree(journal_.module, "old-" + journal_.id)));
  KILN_TRY(move_path(new_tree(), tree));
  in_place_ = true;
  return {};
}

Result<> Transaction::commit(InstallRecord record) {
  record.transaction = journal_.id;
  KILN_TRY(render_module(record.spec, store_.syntax));  // refuse now what could not be written afterwards
  KILN_TRY(store_.sharing.apply_to(new_tree()));
  KILN_TRY(save_record(new_tree(), record, manifest_of(new_tree())));
  const fs::path tree = store_.tree(journal_.module);
  // NFS cannot exchange two names at once; there the tree is missing between two renames.
  if (!in_place_ && renameat2(AT_FDCWD, new_tree().c_str(), AT_FDCWD, tree.c_str(), RENAME_EXCHANGE) != 0) {
    bind_.reset();
    KILN_TRY(open_tree());
  }
  return settle(store_, journal_);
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
  if (!path_exists(file)) return {};
  return settle(store, KILN_TRY(load_document<Journal>(file)));
}

Strings recover_store(const Store& store) {
  Strings recovered;
  const fs::path journals = store.state() / "journal";
  for (const auto& file : glob_paths(journals, "*/*.json")) {
    const std::string module = file.lexically_relative(journals).replace_extension();
    const auto lock = ModuleLock::take_from_dead(store, module);
    if (lock && *lock && path_exists(file) && recover_module(store, module)) recovered.push_back(module);
  }
  return recovered;
}

}  // namespace kiln
