#pragma once

// What a store knows of its installs besides their records. It changes while they do not, and they may be
// read-only.

#include "store/store.hpp"

namespace kiln::store {

// Nobody has asked for it by name: it came with another module.
bool came_as_dependency(const Store& store, const std::string& module);
Result<> note_as_dependency(const Store& store, const std::string& module, bool only_that);

struct LastTest {
  std::string transaction;  // of the install that was tested
  std::string at;
  std::string host;
  int passed = 0;
  int failed = 0;
  int skipped = 0;
};

Result<> note_last_test(const Store& store, const std::string& module, const LastTest& test);
// Empty if that install's tests have not run here.
std::optional<LastTest> last_test_of(const Store& store, const InstallRecord& record);

// The Contents of an install whose record has none.
struct NotedContents {
  std::string state;  // of the install, before it was read
  Contents contents;
};

// It changes when either tool installs that module again.
std::string state_of_install(const Store& store, const std::string& module);
// Does nothing in a store that is not this user's to change.
void note_contents(const Store& store, const std::string& module, const NotedContents& note);
std::optional<Contents> noted_contents(const Store& store, const std::string& module);

// Each --installpath-modules that the store has been built with.
Strings module_folders_of(const Store& store);
Result<> note_module_folder(const Store& store);

Result<> forget_notes(const Store& store, const std::string& module);

}  // namespace kiln::store
