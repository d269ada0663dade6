#include "base/files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <optional>
#include <random>

#include "base/permissions.hpp"

namespace kiln {
namespace {

Result<> checked(const std::error_code& error, std::string_view verb, const fs::path& path) {
  if (error) return fail("cannot {} {}: {}", verb, path.string(), error.message());
  return {};
}

// A dot-name, because module tools list any other file as a version.
fs::path draft_beside(const fs::path& file) { return file.parent_path() / (".draft-" + random_id()); }

// N for /proc/self/fd/N, under any name of that folder.
std::optional<int> own_descriptor(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored) || !fs::is_symlink(path, ignored))
    return std::nullopt;
  return std::stoi(path.filename());
}

// Where a chain of links ends, which need not exist. It stops at one of kiln's own descriptors.
fs::path end_of_links(fs::path path) {
  constexpr int kMostLinks = 40;  // as in the kernel
  for (int links = 0; links < kMostLinks && !own_descriptor(path); ++links) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

// These two leave the reason for a failure in errno.
bool overwrite_in_place(const fs::path& file, std::string_view data) {
  const Fd fd(open(file.c_str(), O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC));
  return fd && write_all(fd, data) && (!is_file(file) || fsync(fd.get()) == 0);
}

bool replace_with_its_like(const fs::path& file, const struct stat& old, std::string_view data) {
  const fs::path draft = draft_beside(file);
  const Fd fd(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!fd) return (errno == EACCES || errno == EROFS) && overwrite_in_place(file, data);
  // Only root can give a file away, but any member of a group can give it to that group.
  const bool same_group = fchown(fd.get(), -1, old.st_gid) == 0;
  const bool same_owner = fchown(fd.get(), old.st_uid, -1) == 0;
  bool in_place = !copy_permissions(file, old.st_mode, fd) || !same_group || !same_owner;
  in_place = in_place && access(file.c_str(), W_OK) == 0;
  if (!in_place && write_all(fd, data) && fsync(fd.get()) == 0 && rename(draft.c_str(), file.c_str()) == 0)
    return sync_path(file.parent_path()) || errno == EACCES;  // a folder need not be readable
  const int reason = errno;
  unlink(draft.c_str());
  errno = reason;
  // EBUSY: the file is a mount point, as when a container is given one file.
  return (in_place || reason == EBUSY) && overwrite_in_place(file, data);
}

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

Result<Pipe> Pipe::open() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

Result<ScratchDir> ScratchDir::create(const fs::path& parent, const std::string& stem) {
  KILN_TRY(make_dirs(parent));
  std::string name = parent / (stem + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) return fail_errno("cannot make a folder in " + parent.string());
  return ScratchDir(name);
}

ScratchDir::~ScratchDir() {
  if (!path_.empty()) (void)remove_tree(path_);
}

Result<Fd> open_file(const fs::path& file, int flags) {
  Fd fd(open(file.c_str(), flags | O_CLOEXEC, 0666));
  if (!fd) return fail_errno("cannot open " + file.string());
  return fd;
}

Result<> write_all(const Fd& fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd.get(), data.data(), data.size()));
    if (written < 0) return fail_errno("cannot write");
    data.remove_prefix(written);
  }
  return {};
}

Result<std::string> read_all(const Fd& fd, Bytes limit) {
  std::string text;
  if (struct stat file{}; fstat(fd.get(), &file) == 0 && file.st_size > 65536)
    text.reserve(std::min<Bytes>(file.st_size, limit));
  std::array<char, 65536> block;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(fd.get(), block.data(), block.size()))) {
    if (count < 0) return fail_errno("cannot read");
    text.append(block.data(), count);
    if (std::ssize(text) > limit) return fail("larger than the limit of {}", format_size(limit));
  }
  return text;
}

Result<std::string> read_file(const fs::path& file, Bytes limit) {
  auto text = read_all(KILN_TRY(open_file(file, O_RDONLY)), limit);
  if (!text) return fail("{}: {}", file.string(), text.error().message);
  return text;
}

std::string read_value(const fs::path& file) { return trim(read_file(file).value_or("")); }

std::string read_head(const fs::path& file, Bytes length) {
  const auto fd = open_file(file, O_RDONLY);
  std::string text(length, '\0');
  text.resize(fd ? std::max<Bytes>(read(fd->get(), text.data(), text.size()), 0) : 0);
  return text;
}

std::string read_tail(const fs::path& file, Bytes length) {
  const auto fd = open_file(file, O_RDONLY);
  if (!fd) return {};
  const Bytes size = std::max<Bytes>(lseek(fd->get(), 0, SEEK_END), 0);
  std::string text(std::min(size, length), '\0');
  text.resize(std::max<Bytes>(pread(fd->get(), text.data(), text.size(), size - std::ssize(text)), 0));
  return text;
}

Result<> write_file(const fs::path& file, std::string_view data, Executable executable, Durable durable) {
  KILN_TRY(make_dirs(file.parent_path(), durable));
  const fs::path draft = draft_beside(file);
  const Fd fd(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                   executable == Executable::yes ? 0777 : 0666));
  if (fd && write_all(fd, data) && (durable == Durable::no || fsync(fd.get()) == 0) &&
      rename(draft.c_str(), file.c_str()) == 0)
    return durable == Durable::yes ? sync_path(absolute_path(file).parent_path()) : Result<>();
  auto error = fail_errno("cannot write " + file.string());
  unlink(draft.c_str());
  return error;
}

Result<> write_user_file(const fs::path& file, std::string_view data) {
  // The kernel follows the links first, so that its refusal of a stranger's link in /tmp holds.
  struct stat old {};
  const bool exists = stat(file.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return fail_errno("cannot write " + file.string());
  std::error_code ignored;
  const fs::path target = end_of_links(fs::absolute(file, ignored));
  if (!exists) return write_file(target, data, Executable::no, Durable::yes);

  bool written = false;
  if (const auto descriptor = own_descriptor(target)) {
    // Such as /dev/stdout. To open it again would lose the position in a file, and fail for a socket.
    std::fflush(nullptr);
    written = write_all(Fd(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0)), data).has_value();
  } else {
    written =
        S_ISREG(old.st_mode) ? replace_with_its_like(target, old, data) : overwrite_in_place(file, data);
  }
  if (!written) return fail_errno("cannot write " + file.string());
  return {};
}

Result<> append_file(const fs::path& file, std::string_view data) {
  if (write_all(KILN_TRY(open_file(file, O_WRONLY | O_CREAT | O_APPEND)), data)) return {};
  return fail_errno("cannot write " + file.string());
}

Result<> make_dirs(const fs::path& dir, Durable durable) {
  if (durable == Durable::yes && dir.is_absolute() && !is_dir(dir)) {
    KILN_TRY(make_dirs(dir.parent_path(), durable));
    KILN_TRY(make_dirs(dir));
    return sync_path(dir.parent_path());
  }
  std::error_code error;
  if (!dir.empty()) fs::create_directories(dir, error);
  return checked(error, "create", dir);
}

Result<> move_path(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return {};
  return fail_errno(fmt::format("cannot move {} to {}", from.string(), to.string()));
}

Result<> copy_tree(const fs::path& from, const fs::path& to) {
  std::error_code error;
  const auto status = fs::symlink_status(from, error);
  if (fs::is_directory(status)) {
    KILN_TRY(make_dirs(to));
    for (const auto& entry : fs::directory_iterator(from, error)) {
      KILN_TRY(copy_tree(entry.path(), to / entry.path().filename()));
    }
  } else if (fs::is_symlink(status)) {
    fs::remove(to, error);
    fs::copy_symlink(from, to, error);
  } else if (fs::copy_file(from, to, fs::copy_options::overwrite_existing, error)) {
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add, error);
    fs::last_write_time(to, fs::last_write_time(from, error), error);
  }
  return checked(error, "copy", from);
}

std::string random_id() {
  // Making one asks the CPU what it has, which is slow in a virtual machine.
  thread_local std::random_device device;
  return fmt::format("{:08x}{:08x}", device(), device());
}

Result<> clear_away(const fs::path& path) {
  Result<> removed = remove_tree(path);
  return removed || !move_path(path, path.native() + ".old-" + random_id()) ? removed : Result<>();
}

Result<> remove_tree(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(fs::symlink_status(path, error))) {
    if (access(path.c_str(), R_OK | W_OK | X_OK) != 0) chmod(path.c_str(), S_IRWXU);
    for (const auto& entry : list_dir(path)) KILN_TRY(remove_tree(entry));
  }
  fs::remove(path, error);
  return checked(error, "remove", path);
}

bool path_exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

bool is_dir(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_program(const fs::path& path) { return access(path.c_str(), X_OK) == 0 && is_file(path); }

template <typename Iterator>
static std::vector<fs::path> sorted_entries(const fs::path& dir) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (Iterator entry(dir, fs::directory_options::skip_permission_denied, error);
       !error && entry != Iterator(); entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::sort(paths.begin(), paths.end(), [](const auto& a, const auto& b) { return a.native() < b.native(); });
  return paths;
}

std::vector<fs::path> list_dir(const fs::path& dir) { return sorted_entries<fs::directory_iterator>(dir); }

std::vector<fs::path> list_tree(const fs::path& dir) {
  return sorted_entries<fs::recursive_directory_iterator>(dir);
}

std::vector<fs::path> glob_paths(const fs::path& dir, const std::string& glob) {
  std::string literal = dir;
  for (const std::string special : {"\\", "*", "?", "["})
    literal = replace_all(literal, special, "\\" + special);
  glob_t found{};
  ::glob((fs::path(literal) / glob).c_str(), 0, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

fs::path find_program(const std::string& name, const std::string& search_path) {
  if (contains(name, "/")) return is_program(name) ? absolute_path(name) : fs::path();
  for (const fs::path dir : split(search_path, ":")) {
    if (is_program(dir / name)) return dir / name;
  }
  return {};
}

fs::path absolute_path(const fs::path& path) {
  std::error_code ignored;
  fs::path walked;
  for (const fs::path& name : fs::absolute(path.empty() ? "." : path, ignored)) {
    // As for the kernel, LINK/.. is the folder above where the link leads.
    if (name == ".." && fs::is_symlink(walked, ignored) && is_dir(walked))
      walked = fs::canonical(walked, ignored);
    if (name == "..") {
      walked = walked.parent_path();
    } else if (!name.empty() && name != ".") {
      walked /= name;
    }
  }
  return walked;
}

fs::path nearest_existing(fs::path path) {
  while (!path_exists(path) && path.has_relative_path()) path = path.parent_path();
  return path;
}

bool stays_inside(const fs::path& relative) {
  const fs::path normal = relative.lexically_normal();
  return relative.is_relative() && (normal.empty() || *normal.begin() != "..");
}

bool is_within(const fs::path& path, const fs::path& dir) {
  const fs::path relative = path.lexically_normal().lexically_relative(dir);
  return !relative.empty() && stays_inside(relative);
}

std::string unreadable_folder(const fs::path& dir) {
  const Fd opened(open((dir / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return opened || errno == ENOENT || errno == ENOTDIR ? "" : fail_errno(dir).value().message;
}

Result<> sync_path(const fs::path& path) {
  const Fd fd = KILN_TRY(open_file(path, O_RDONLY));
  // Some network filesystems have nothing to sync in a folder, and say so with EINVAL.
  if (fsync(fd.get()) != 0 && errno != EINVAL) return fail_errno("cannot write " + path.string());
  return {};
}

Result<> sync_tree(const fs::path& dir) {
  // syncfs also waits for what others have written, so it pays only for many files.
  constexpr std::size_t kMostOneByOne = 64;
  std::vector<Fd> files;
  files.push_back(KILN_TRY(open_file(dir, O_RDONLY)));
  std::error_code error;
  bool one_by_one = true;
  for (fs::recursive_directory_iterator entry(dir, error), end; one_by_one && !error && entry != end;
       entry.increment(error)) {
    if (entry->is_symlink(error) || (!entry->is_regular_file(error) && !entry->is_directory(error))) continue;
    const Fd& file = files.emplace_back(open(entry->path().c_str(), O_RDONLY | O_CLOEXEC));
    sync_file_range(file.get(), 0, 0,
                    SYNC_FILE_RANGE_WRITE);  // so that one commit of the journal takes them all
    one_by_one = file && files.size() <= kMostOneByOne;
  }
  const auto synced = [](const Fd& file) { return fsync(file.get()) == 0 || errno == EINVAL; };
  if (one_by_one && !error ? std::all_of(files.begin(), files.end(), synced) : syncfs(files[0].get()) == 0)
    return {};
  return fail_errno("cannot write " + dir.string());
}

}  // namespace kiln
