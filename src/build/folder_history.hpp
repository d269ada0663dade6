#pragma once

#include <unordered_map>

#include "base/files.hpp"

namespace kiln::build {

// A build tool changes such a file on every run, and copes with whatever an earlier run has left in it.
bool is_note_of_a_tool(const std::string& path);

// Which step made each file of a build folder, and which steps then changed it. kiln learns that by listing
// the folder between steps. Paths are relative to the folder.
class FolderHistory {
 public:
  // What is in the folder now counts as its sources.
  explicit FolderHistory(fs::path dir) : dir_(std::move(dir)) {}

  static fs::path file_in(const fs::path& dir) { return dir / ".kiln-history"; }
  // Up to date: what has changed since it was saved is the work of the step that was running.
  static std::optional<FolderHistory> load(const fs::path& dir);

  // Notes what the step before has done, and saves the history.
  Result<> begin(const std::string& step);
  // Until the next begin(), what changes is a source again, as if no step had touched it.
  void renew_sources();

  // What one step has done. `changed` has the files that were there before it, and those that it removed.
  // Logs and the notes of build tools are in no list but `made`.
  struct Work {
    Strings made;
    Strings made_text;
    Strings changed;
    Strings changed_text;
    Strings changed_sources;
  };
  // By step.
  std::map<std::string, Work> work() const;

  // Deletes these files and folders, and forgets them.
  Result<> remove(const Strings& paths);

  // Notices a step that runs again, and edits what it had edited before.
  class RepeatWatch {
   public:
    // The first such file; empty if there is none.
    std::string edited_twice() const;

   private:
    friend class FolderHistory;
    fs::path dir_;
    StringMap digests_;  // of the files that it had changed
    StringMap texts_;    // of small files that it had made, perhaps by appending
  };
  RepeatWatch watch(const std::string& step) const;

 private:
  struct File {
    std::string stamp;    // empty once it is gone
    std::string digest;   // of a small file that a step has written, since many are written again unchanged
    std::string made_by;  // empty for a source
    Strings changed_by;
    bool is_text = false;  // known only of what a step has written
  };

  void look();
  void note(const std::string& path, File& file, bool is_new);

  fs::path dir_;
  std::string running_;  // empty while the sources are laid out
  std::unordered_map<std::string, File> files_;
};

}  // namespace kiln::build
