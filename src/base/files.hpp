#pragma once

#include <filesystem>

#include "base/result.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace kiln {

namespace fs = std::filesystem;

// An owned file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

struct Pipe {
  Fd read;
  Fd write;
  static Result<Pipe> open();
};

// A new folder that goes, with its contents, when this object does.
class ScratchDir {
 public:
  static Result<ScratchDir> create(const fs::path& parent, const std::string& stem);
  ScratchDir(ScratchDir&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~ScratchDir();
  const fs::path& path() const { return path_; }

 private:
  explicit ScratchDir(fs::path path) : path_(std::move(path)) {}
  fs::path path_;
};

// O_CLOEXEC is added to `flags`.
Result<Fd> open_file(const fs::path& file, int flags);
Result<> write_all(const Fd& fd, std::string_view data);
Result<std::string> read_all(const Fd& fd, Bytes limit);

Result<std::string> read_file(const fs::path& file, Bytes limit = 256 * kMiB);
// Trimmed, and empty when unreadable: for /proc and /sys.
std::string read_value(const fs::path& file);
std::string read_head(const fs::path& file, Bytes length);
std::string read_tail(const fs::path& file, Bytes length);

enum class Executable { no, yes };
// Whether it is on the disk, and survives a power cut, when the call returns.
enum class Durable { no, yes };
// For kiln's own files. Makes the parent folders, and replaces whatever has that name, even a link, in one
// step.
Result<> write_file(const fs::path& file, std::string_view data, Executable executable = Executable::no,
                    Durable durable = Durable::no);
// For a place that the user has named. Follows links, and writes into a device or a pipe. A regular file is
// replaced in one step, durably, and keeps its owner, group and permissions. Where no new file can take its
// place like that, as with a colleague's file, it is overwritten instead.
Result<> write_user_file(const fs::path& file, std::string_view data);
Result<> append_file(const fs::path& file, std::string_view data);

Result<> make_dirs(const fs::path& dir, Durable durable = Durable::no);
Result<> move_path(const fs::path& from, const fs::path& to);
// Keeps links and modification times; the copy is writable by its owner.
Result<> copy_tree(const fs::path& from, const fs::path& to);
// Also removes read-only folders. A missing path is no error.
Result<> remove_tree(const fs::path& path);

// Gets a folder out of the way. What another user's files keep from being removed is renamed to PATH.old-ID.
Result<> clear_away(const fs::path& path);
std::string random_id();

// Waits until a file, or the names in a folder, are on the disk.
Result<> sync_path(const fs::path& path);
// The same for a folder and all below it.
Result<> sync_tree(const fs::path& dir);

// These never throw: what cannot be read is not there.
bool path_exists(const fs::path& path);
bool is_dir(const fs::path& path);
bool is_file(const fs::path& path);
bool is_program(const fs::path& path);
std::vector<fs::path> list_dir(const fs::path& dir);   // sorted
std::vector<fs::path> list_tree(const fs::path& dir);  // sorted; links are not followed
std::vector<fs::path> glob_paths(const fs::path& dir, const std::string& glob);
// "PATH: why" for a folder that is there and cannot be listed; otherwise empty.
std::string unreadable_folder(const fs::path& dir);
// Empty when `name` is on no folder of the colon-separated `search_path`.
fs::path find_program(const std::string& name, const std::string& search_path);

// Absolute and normal, with no trailing slash; links are kept.
fs::path absolute_path(const fs::path& path);
// `path` itself or the closest ancestor that exists.
fs::path nearest_existing(fs::path path);
// Whether a relative path stays below the folder that it starts from.
bool stays_inside(const fs::path& relative);
// Whether `path` is `dir` or below it, going by their names.
bool is_within(const fs::path& path, const fs::path& dir);

}  // namespace kiln
