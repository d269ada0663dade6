#pragma once

#include <string_view>

namespace kiln::governor::launcher {

inline std::string_view base_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

// Takes the governor's folder from the path of one of its entries.
bool set_folder_of(std::string_view entry);
bool has_folder();

// The path of an entry. It needs no heap, so it serves in the child of a vfork.
class Entry {
 public:
  explicit Entry(std::string_view name, std::string_view suffix = "");
  const char* path() const { return path_; }
  bool exists() const;

 private:
  char path_[384];
};

}  // namespace kiln::governor::launcher
