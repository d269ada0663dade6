#include "build/cache/pack.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "base/interrupt.hpp"
#include "base/libarchive.hpp"
#include "store/install_record.hpp"
#include "store/kept_files.hpp"

namespace kiln::build {
namespace {

class Packer {
 public:
  Result<> open(const Fd& out) {
    const bool ok = lib_.archive_write_add_filter_zstd(writer_.get()) >= ARCHIVE_WARN &&
                    // Unlike pax, this format takes any bytes as a name.
                    lib_.archive_write_set_format_gnutar(writer_.get()) == ARCHIVE_OK &&
                    lib_.archive_write_open_fd(writer_.get(), out.get()) == ARCHIVE_OK;
    return checked(ok);
  }

  Result<> add(const fs::path& path, const std::string& name) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0) return fail_errno("cannot read " + path.string());
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode)) return {};
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(lib_.archive_entry_new(),
                                                                         lib_.archive_entry_free);
    lib_.archive_entry_copy_stat(entry.get(), &status);
    lib_.archive_entry_copy_pathname(entry.get(), name.c_str());
    bool has_data = S_ISREG(status.st_mode);
    if (std::error_code gone; S_ISLNK(status.st_mode))
      lib_.archive_entry_copy_symlink(entry.get(), fs::read_symlink(path, gone).c_str());
    if (has_data && status.st_nlink > 1) {
      const auto [first, added] = names_of_inodes_.emplace(status.st_ino, name);
      if (!added) lib_.archive_entry_copy_hardlink(entry.get(), first->second.c_str());
      has_data = added;
    }
    if (!has_data) lib_.archive_entry_set_size(entry.get(), 0);
    KILN_TRY(checked(lib_.archive_write_header(writer_.get(), entry.get()) >= ARCHIVE_WARN));
    return has_data ? add_data(path) : Result<>();
  }

  Result<> close() { return checked(lib_.archive_write_close(writer_.get()) == ARCHIVE_OK); }

 private:
  Result<> add_data(const fs::path& path) {
    const Fd file = KILN_TRY(open_file(path, O_RDONLY));
    std::array<char, 65536> block;
    while (const ssize_t count = read(file.get(), block.data(), block.size())) {
      if (count < 0) return fail_errno("cannot read " + path.string());
      if (interrupted()) return fail("interrupted");
      KILN_TRY(checked(lib_.archive_write_data(writer_.get(), block.data(), count) == count));
    }
    return {};
  }

  Result<> checked(bool ok) const {
    if (ok) return {};
    const char* why = lib_.archive_error_string(writer_.get());
    return fail("cannot write the archive: {}", why == nullptr ? "a file has changed meanwhile" : why);
  }

  const Libarchive& lib_ = libarchive();
  std::unique_ptr<archive, int (*)(archive*)> writer_{lib_.archive_write_new(), lib_.archive_write_free};
  std::map<ino_t, std::string> names_of_inodes_;
};

}  // namespace

Result<> pack_tree(const fs::path& tree, const fs::path& file) {
  if (!libarchive().library.error().empty()) return fail("{}", libarchive().library.error());
  const Fd out = KILN_TRY(open_file(file, O_WRONLY | O_CREAT | O_TRUNC));
  Packer packer;
  KILN_TRY(packer.open(out));
  const fs::path closed = store::record_file(tree).replace_filename(store::kClosedCopies);
  for (const auto& path : list_tree(tree)) {
    if (!is_within(path, closed)) KILN_TRY(packer.add(path, path.native().substr(tree.native().size() + 1)));
  }
  KILN_TRY(packer.close());
  return sync_path(file);
}

}  // namespace kiln::build
