#include "build/source/unpack.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <memory>

#include "base/interrupt.hpp"
#include "base/libarchive.hpp"
#include "base/pattern.hpp"

namespace kiln::build {
namespace {

// Writes the entries itself: libarchive's writer changes the umask of the whole process for a moment, and
// other threads are starting builds.
class Extraction {
 public:
  Extraction(const fs::path& dir, Bytes limit) : dir_(fs::canonical(dir)), left_(limit), limit_(limit) {}

  Result<> add(archive* reader, archive_entry* entry, const fs::path& name) {
    if (!stays_inside(name)) return escapes(name);
    const fs::path path = (dir_ / name).lexically_normal();
    const auto type = libarchive().archive_entry_filetype(entry);
    const char* original = libarchive().archive_entry_hardlink(entry);
    if (keeps_modes && type == AE_IFDIR) folder_modes_[path] = libarchive().archive_entry_perm(entry) & 0777;
    if (type == AE_IFDIR) return inside(path) ? make_dirs(path) : escapes(name);
    if (fs::path folder = path.parent_path(); folder.native() != checked_folder_) {
      if (!inside(folder)) return escapes(name);
      KILN_TRY(make_dirs(folder));
      checked_folder_ = folder;
    }
    if (unlink(path.c_str()) == 0 || type != AE_IFREG || original != nullptr) checked_folder_.clear();
    if (original != nullptr) {
      if (!inside(dir_ / original)) return escapes(name);
      if (linkat(AT_FDCWD, (dir_ / original).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0)
        return fail_errno("cannot link " + name.string());
    } else if (type == AE_IFLNK) {
      if (symlink(libarchive().archive_entry_symlink(entry), path.c_str()) != 0)
        return fail_errno("cannot link " + name.string());
      links_.push_back(path);
    } else if (type == AE_IFREG) {
      return write_entry(reader, entry, path);
    }
    return {};
  }

  bool keeps_modes = false;

  // At the end, because some take no files then. The deepest go first.
  Result<> set_folder_modes() const {
    for (auto folder = folder_modes_.rbegin(); folder != folder_modes_.rend(); ++folder) {
      if (!inside(folder->first)) return escapes(folder->first.lexically_relative(dir_));
      if (chmod(folder->first.c_str(), folder->second) != 0)
        return fail_errno("cannot change " + folder->first.string());
    }
    return {};
  }

  // At the end, because a link may lead out only by way of a later one.
  Result<> check_links() const {
    for (const auto& link : links_) {
      std::error_code replaced;
      const fs::path target = fs::read_symlink(link, replaced);
      if (replaced || inside(link.parent_path() / target)) continue;
      unlink(link.c_str());
      return fail("{}; if you trust that link, unpack it with an extract_cmd of 'tar xf %s'",
                  escapes(link.lexically_relative(dir_)).value().message);
    }
    return {};
  }

 private:
  bool inside(const fs::path& path) const {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(path, error);
    return !error && is_within(real, dir_);
  }

  static tl::unexpected<Error> escapes(const fs::path& name) {
    return fail("the entry '{}' leads outside the build folder", printable(name.string()));
  }

  Result<> write_entry(archive* reader, archive_entry* entry, const fs::path& path) {
    const auto too_large = [&] {
      return fail("it unpacks to more than the limit of {} (--max-unpacked)", format_size(limit_));
    };
    if (libarchive().archive_entry_size(entry) > left_) return too_large();
    const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       (libarchive().archive_entry_perm(entry) & 0777) | 0600));
    if (!file) return fail_errno("cannot write " + path.string());
    std::array<char, 65536> block;
    while (const la_ssize_t count = libarchive().archive_read_data(reader, block.data(), block.size())) {
      if (count < 0) return fail("{}", libarchive().archive_error_string(reader));
      if (interrupted()) return fail("interrupted");
      if ((left_ -= count) < 0) return too_large();
      if (!write_all(file, {block.data(), static_cast<std::size_t>(count)}))
        return fail_errno("cannot write " + path.string());
    }
    if (keeps_modes) fchmod(file.get(), libarchive().archive_entry_perm(entry) & 0777);
    // Without their times, autotools would try to regenerate their files.
    const timespec time{libarchive().archive_entry_mtime(entry),
                        libarchive().archive_entry_mtime_nsec(entry)};
    if (libarchive().archive_entry_mtime_is_set(entry) != 0)
      futimens(file.get(), std::array{time, time}.data());
    return {};
  }

  fs::path dir_;
  Bytes left_;
  Bytes limit_;
  std::vector<fs::path> links_;
  std::map<fs::path, mode_t> folder_modes_;
  std::string checked_folder_;  // that of the last file, until a link comes or goes
};

enum class Packing { archive, compressed_file };

// Calls `take` for each entry, with the reader at its data.
Result<> read_entries(const fs::path& file, Packing packing,
                      const std::function<Result<>(archive*, archive_entry*)>& take) {
  if (!libarchive().library.error().empty()) return fail("{}", libarchive().library.error());
  const std::unique_ptr<archive, int (*)(archive*)> reader(libarchive().archive_read_new(),
                                                           libarchive().archive_read_free);
  libarchive().archive_read_support_filter_all(reader.get());
  packing == Packing::archive ? libarchive().archive_read_support_format_all(reader.get())
                              : libarchive().archive_read_support_format_raw(reader.get());
  const auto broken = [&] {
    const char* why = libarchive().archive_error_string(reader.get());
    return fail("{}", why == nullptr ? "it is damaged" : why);
  };
  if (libarchive().archive_read_open_filename(reader.get(), file.c_str(), 65536) != ARCHIVE_OK)
    return broken();

  archive_entry* entry = nullptr;
  for (int status = 0;
       (status = libarchive().archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY ||
        libarchive().archive_entry_pathname(entry) == nullptr)
      return broken();
    KILN_TRY(take(reader.get(), entry));
  }
  return {};
}

Result<> extract(const fs::path& file, Packing packing, const fs::path& dir, Bytes limit) {
  Extraction extraction(dir, limit);
  KILN_TRY(read_entries(file, packing, [&](archive* reader, archive_entry* entry) {
    return extraction.add(
        reader, entry,
        packing == Packing::archive ? libarchive().archive_entry_pathname(entry) : file.stem());
  }));
  return extraction.check_links();
}

}  // namespace

Result<> unpack(const fs::path& file, const fs::path& dir, Bytes limit) {
  static const Pattern archives(R"((?i)\.(tar(\.\w+)?|g?tgz|txz|tbz2?|tb2|tzst|zip|7z|iso|crate)$)");
  static const Pattern compressed(R"((?i)\.(gz|bz2|xz|zst|z)$)");
  KILN_TRY(make_dirs(dir));
  const bool is_archive = archives.found_in(file.native());
  if (!is_archive && !compressed.found_in(file.native()))
    return copy_tree(fs::canonical(file), dir / file.filename());
  const auto done = extract(file, is_archive ? Packing::archive : Packing::compressed_file, dir, limit);
  if (!done) return fail("cannot unpack {}: {}", file.string(), done.error().message);
  return {};
}

Result<> unpack_install(const fs::path& file, const fs::path& dir, Bytes limit) {
  Extraction extraction(dir, limit);
  extraction.keeps_modes = true;
  KILN_TRY(read_entries(file, Packing::archive, [&](archive* reader, archive_entry* entry) {
    return extraction.add(reader, entry, libarchive().archive_entry_pathname(entry));
  }));
  return extraction.set_folder_modes();
}

Result<Strings> names_in_archive(const fs::path& file) {
  Strings names;
  KILN_TRY(read_entries(file, Packing::archive, [&](archive* /*reader*/, archive_entry* entry) -> Result<> {
    const fs::path name = libarchive().archive_entry_pathname(entry);
    names.push_back(libarchive().archive_entry_filetype(entry) == AE_IFDIR ? name / "" : name);
    return {};
  }));
  return names;
}

std::optional<std::string> read_from_source(const fs::path& source, const std::string& name) {
  std::optional<std::string> text;
  if (is_dir(source))
    return is_file(source / name) ? std::optional(read_head(source / name, 64 * kKiB)) : text;
  (void)read_entries(source, Packing::archive, [&](archive* reader, archive_entry* entry) -> Result<> {
    const Strings parts =
        split(fs::path(libarchive().archive_entry_pathname(entry)).lexically_normal().string(), "/");
    if (parts.empty() || parts.size() > 2 || parts.back() != name) return {};
    std::string& head = text.emplace(64 * kKiB, '\0');
    head.resize(std::max<la_ssize_t>(libarchive().archive_read_data(reader, head.data(), head.size()), 0));
    return fail("found");
  });
  return text;
}

}  // namespace kiln::build
