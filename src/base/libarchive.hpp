#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/shared_library.hpp"

namespace kiln {

// Loaded on first use: with libxml2 and ICU behind it, it would double the time that kiln takes to start.
struct Libarchive {
  SharedLibrary library{"libarchive.so.13"};
  KILN_LOAD(library, archive_entry_filetype);
  KILN_LOAD(library, archive_entry_hardlink);
  KILN_LOAD(library, archive_entry_mtime);
  KILN_LOAD(library, archive_entry_mtime_is_set);
  KILN_LOAD(library, archive_entry_mtime_nsec);
  KILN_LOAD(library, archive_entry_pathname);
  KILN_LOAD(library, archive_entry_perm);
  KILN_LOAD(library, archive_entry_size);
  KILN_LOAD(library, archive_entry_symlink);
  KILN_LOAD(library, archive_error_string);
  KILN_LOAD(library, archive_read_data);
  KILN_LOAD(library, archive_read_free);
  KILN_LOAD(library, archive_read_new);
  KILN_LOAD(library, archive_read_next_header);
  KILN_LOAD(library, archive_read_open_filename);
  KILN_LOAD(library, archive_read_support_filter_all);
  KILN_LOAD(library, archive_read_support_format_all);
  KILN_LOAD(library, archive_read_support_format_raw);
  KILN_LOAD(library, archive_read_support_format_zip_seekable);
  KILN_LOAD(library, archive_entry_copy_stat);
  KILN_LOAD(library, archive_entry_free);
  KILN_LOAD(library, archive_entry_new);
  KILN_LOAD(library, archive_entry_copy_hardlink);
  KILN_LOAD(library, archive_entry_copy_pathname);
  KILN_LOAD(library, archive_entry_set_size);
  KILN_LOAD(library, archive_entry_copy_symlink);
  KILN_LOAD(library, archive_write_add_filter_zstd);
  KILN_LOAD(library, archive_write_close);
  KILN_LOAD(library, archive_write_data);
  KILN_LOAD(library, archive_write_free);
  KILN_LOAD(library, archive_write_header);
  KILN_LOAD(library, archive_write_new);
  KILN_LOAD(library, archive_write_open_fd);
  KILN_LOAD(library, archive_write_set_format_gnutar);
};

inline const Libarchive& libarchive() {
  static const Libarchive loaded;
  return loaded;
}

}  // namespace kiln
