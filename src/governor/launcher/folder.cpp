#include "governor/launcher/folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <initializer_list>

namespace kiln::governor::launcher {
namespace {
char folder[96];  // with its last slash; short enough for a socket's address
}

bool set_folder_of(std::string_view entry) {
  entry.remove_suffix(base_name(entry).size());
  if (entry.size() >= sizeof folder) return false;
  std::memcpy(folder, entry.data(), entry.size());
  return has_folder();
}

bool has_folder() { return folder[0] != '\0'; }

Entry::Entry(std::string_view name, std::string_view suffix) {
  std::size_t length = 0;
  for (const std::string_view part : {std::string_view(folder), name, suffix}) {
    const std::size_t count = std::min(part.size(), sizeof path_ - 1 - length);
    std::memcpy(path_ + length, part.data(), count);
    length += count;
  }
  path_[length] = '\0';
}

bool Entry::exists() const { return access(path_, R_OK) == 0; }

}  // namespace kiln::governor::launcher
