#include "store/notes.hpp"

#include "base/json.hpp"

namespace kiln::store {

KILN_JSON(LastTest, transaction, at, host, passed, failed, skipped)

namespace {

fs::path dependency_mark(const Store& store, const std::string& module) {
  return store.state() / "dependencies" / module;
}
fs::path last_test_file(const Store& store, const std::string& module) {
  return store.state() / "tests" / (module + ".json");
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
  return remove_tree(last_test_file(store, module));
}

}  // namespace kiln::store
