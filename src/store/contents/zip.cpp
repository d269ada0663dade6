#include "store/contents/zip.hpp"

#include <array>
#include <memory>

#include "base/libarchive.hpp"

namespace kiln::store {

StringMap zip_members(const fs::path& file, const Pattern& wanted, Bytes longest) {
  const Libarchive& library = libarchive();
  if (!library.library.error().empty()) return {};
  const std::unique_ptr<archive, int (*)(archive*)> reader(library.archive_read_new(),
                                                           library.archive_read_free);
  library.archive_read_support_format_zip_seekable(reader.get());
  if (library.archive_read_open_filename(reader.get(), file.c_str(), 64 * kKiB) != ARCHIVE_OK) return {};
  StringMap members;
  archive_entry* entry = nullptr;
  while (has(std::array{ARCHIVE_OK, ARCHIVE_WARN}, library.archive_read_next_header(reader.get(), &entry))) {
    const char* name = library.archive_entry_pathname(entry);
    if (name == nullptr || !wanted.found_in(name)) continue;
    std::string text(longest, '\0');
    text.resize(std::max<la_ssize_t>(0, library.archive_read_data(reader.get(), text.data(), text.size())));
    members[name] = std::move(text);
  }
  return members;
}

}  // namespace kiln::store
