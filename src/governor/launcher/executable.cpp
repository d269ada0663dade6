#include "governor/launcher/executable.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <span>

#include "governor/launcher/folder.hpp"
#include "governor/launcher/protocol.hpp"

namespace kiln::governor::launcher {
namespace {

// A 32-bit program has another loader, and so has one in a container or with a C library of its own.
bool has_our_loader(int fd, const ElfW(Phdr) & segment) {
  char text[256] = {};
  struct stat loader {};
  if (pread(fd, text, sizeof text - 1, static_cast<off_t>(segment.p_offset)) <= 0 || stat(text, &loader) != 0)
    return false;
  char* end = std::to_chars(text, text + 32, loader.st_dev).ptr;
  *end++ = '-';
  end = std::to_chars(end, end + 32, loader.st_ino).ptr;
  return Entry(kLoaderMark, {text, static_cast<std::size_t>(end - text)}).exists();
}

// A sanitizer's runtime must be the first library. A program that was compiled for one starts it from a
// preinit array. One that was only linked with it, as by -lasan, names it among its libraries.
bool is_sanitized(int fd, std::span<const ElfW(Phdr)> segments, const ElfW(Phdr) & dynamic) {
  ElfW(Dyn) block[256];
  const ssize_t length = pread(fd, block, std::min<std::size_t>(sizeof block, dynamic.p_filesz),
                               static_cast<off_t>(dynamic.p_offset));
  if (length <= 0 || dynamic.p_filesz > sizeof block) return true;
  const std::span entries(block, length / sizeof *block);
  ElfW(Off) names = 0;
  for (const auto& entry : entries) {
    if (entry.d_tag == DT_PREINIT_ARRAY) return true;
    for (const auto& segment : segments) {
      const ElfW(Off) within = entry.d_un.d_ptr - segment.p_vaddr;
      if (entry.d_tag == DT_STRTAB && segment.p_type == PT_LOAD && within < segment.p_filesz)
        names = segment.p_offset + within;
    }
  }
  return std::any_of(entries.begin(), entries.end(), [&](const ElfW(Dyn) & entry) {
    char name[256] = {};
    return entry.d_tag == DT_NEEDED &&
           pread(fd, name, sizeof name - 1, static_cast<off_t>(names + entry.d_un.d_val)) > 0 &&
           (std::strstr(name, "san.so") != nullptr || std::strstr(name, "libclang_rt.") != nullptr);
  });
}

bool can_preload(int fd, const ElfW(Ehdr) & header) {
  ElfW(Phdr) segments[24];
  const std::size_t size = header.e_phnum * sizeof *segments;
  if (header.e_phentsize != sizeof *segments || size > sizeof segments ||
      pread(fd, segments, size, static_cast<off_t>(header.e_phoff)) != static_cast<ssize_t>(size))
    return false;
  bool fits = false;
  for (int i = 0; i < header.e_phnum; ++i) {
    if (segments[i].p_type == PT_INTERP) fits = has_our_loader(fd, segments[i]);
    if (segments[i].p_type == PT_DYNAMIC && is_sanitized(fd, {segments, header.e_phnum}, segments[i]))
      return false;
  }
  return fits && Entry(kLibraryName).exists();
}

Executable inspect_file(const char* path, int scripts_left) {
  struct stat file {};
  if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || (file.st_mode & (S_ISUID | S_ISGID)) != 0)
    return {};
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return {};
  char start[257] = {};
  Executable found;
  if (read(fd, start, sizeof start - 1) > 0 && std::memcmp(start, ELFMAG, SELFMAG) == 0) {
    ElfW(Ehdr) header;
    std::memcpy(&header, start, sizeof header);
    found = {.is_binary = access(path, X_OK) == 0, .takes_library = can_preload(fd, header)};
  }
  close(fd);
  if (std::memcmp(start, "#!", 2) != 0 || scripts_left == 0) return found;
  char* interpreter = start + 2 + std::strspn(start + 2, " \t");
  interpreter[std::strcspn(interpreter, " \t\n")] = '\0';
  return {.takes_library = inspect_file(interpreter, scripts_left - 1).takes_library};
}

}  // namespace

Executable inspect(const char* path) { return inspect_file(path, 2); }

bool find_on_path(const char* name, char (&found)[PATH_MAX]) {
  const char* folders = std::getenv("PATH");
  if (folders == nullptr) folders = "/bin:/usr/bin";
  if (std::strchr(name, '/') != nullptr) folders = "";
  for (const std::size_t size = std::strlen(name) + 1;; ++folders) {
    const std::size_t length = std::strcspn(folders, ":");
    if (length + 1 + size > sizeof found) return false;
    char* end = std::copy_n(folders, length, found);
    if (length > 0) *end++ = '/';
    std::memcpy(end, name, size);
    if (struct stat file{}; stat(found, &file) == 0 && S_ISREG(file.st_mode) && access(found, X_OK) == 0)
      return true;
    folders += length;
    if (*folders == '\0') return false;
  }
}

}  // namespace kiln::governor::launcher
