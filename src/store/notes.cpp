#include "store/notes.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/json.hpp"

namespace kiln::store {

KILN_JSON(LastTest, transaction, at, host, passed, failed, skipped)
KILN_JSON(NotedContents, state, contents)

namespace {

fs::path dependency_mark(const Store& store, const std::string& module) {
  return store.state() / "dependencies" / module;
}
fs::path last_test_file(const Store& store, const std::string& module) {
  return store.state() / "tests" / (module + ".json");
}
fs::path contents_note(const Store& store, const std::string& module) {
  return store.state() / "contents" / (module + ".json");
}

}  // namespace

bool came_as_dependency(const Store& store, const std::string& module) {
  return path_exists(dependency_mark(store, module));
}

Result<> note_as_dependency(const Store& store, const std::string& module, bool only_that) {
  if (came_as_dependency(store, module) == only_that) return {};
  return only_that ? write_file(dependency_mark(store, module), "")
                   : remove_tree(dependency_mark(store, module));
}

Result<> note_last_test(const Store& store, const std::string& module, const LastTest& test) {
  return save_document(last_test_file(store, module), test);
}

std::optional<LastTest> last_test_of(const Store& store, const InstallRecord& record) {
  const auto test = load_document<LastTest>(last_test_file(store, record.module));
  return test && test->transaction == record.transaction ? std::optional(*test) : std::nullopt;
}

std::string state_of_install(const Store& store, const std::string& module) {
  const fs::path tree = store.tree(module);
  std::string state;
  for (const auto& path : {tree, record_file(tree), tree / "easybuild"}) {
    if (struct stat status{}; stat(path.c_str(), &status) == 0)
      state += fmt::format("{}.{} ", status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return state;
}

void note_contents(const Store& store, const std::string& module, const NotedContents& note) {
  // What root wrote in another's store would be in its owner's way.
  if (struct stat status{};
      stat(store.state().c_str(), &status) == 0 && (status.st_uid == geteuid() || store.sharing.group))
    (void)save_document(contents_note(store, module), note);
}

std::optional<Contents> noted_contents(const Store& store, const std::string& module) {
  const auto note = load_document<NotedContents>(contents_note(store, module));
  return note && note->state == state_of_install(store, module) ? std::optional(note->contents)
                                                                : std::nullopt;
}

Strings module_folders_of(const Store& store) {
  Strings folders = split(read_value(store.state() / "module-folders"), "\n");
  add_once(folders, Store::under(store.prefix).modules);
  return folders;
}

Result<> note_module_folder(const Store& store) {
  if (has(module_folders_of(store), store.modules.string())) return {};
  return append_file(store.state() / "module-folders", store.modules.string() + "\n");
}

Result<> forget_notes(const Store& store, const std::string& module) {
  KILN_TRY(note_as_dependency(store, module, false));
  KILN_TRY(remove_tree(contents_note(store, module)));
  return remove_tree(last_test_file(store, module));
}

}  // namespace kiln::store
