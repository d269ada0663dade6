#include "store/lock.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include <array>

#include "base/interrupt.hpp"

namespace kiln {
namespace {

// Never deleted: a waiter may have it open, and would then lock a file that nobody else sees.
fs::path lock_file(const Store& store, const std::string& module) { return store.state() / "locks" / module; }

std::string describe_self() {
  passwd entry{};
  passwd* user = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &user);
  return fmt::format("{} on {}, process {}, since {}\n",
                     user != nullptr ? user->pw_name : std::to_string(geteuid()),
                     read_value("/proc/sys/kernel/hostname"), getpid(), timestamp_now());
}

}  // namespace

Result<std::optional<ModuleLock>> ModuleLock::try_take(const Store& store, const std::string& module) {
  const fs::path path = lock_file(store, module);
  KILN_TRY(make_dirs(path.parent_path()));
  Fd file = KILN_TRY(open_file(path, O_RDWR | O_CREAT));
  struct flock whole {};
  whole.l_type = F_WRLCK;
  if (fcntl(file.get(), F_OFD_SETLK, &whole) != 0) {
    if (errno == EAGAIN || errno == EACCES) return std::nullopt;
    return fail_errno(fmt::format("cannot lock {} (Lustre needs the flock mount option)", path.string()));
  }
  if (ftruncate(file.get(), 0) == 0)
    (void)write_all(file, describe_self());  // on a full disk, the lock still holds
  return ModuleLock(std::move(file));
}

Result<ModuleLock> ModuleLock::take(const Store& store, const std::string& module,
                                    const std::function<void(const std::string&)>& waiting) {
  for (int attempt = 0;; ++attempt) {
    if (auto lock = KILN_TRY(try_take(store, module))) return *std::move(lock);
    // Not at once: the holder may not have written its name yet.
    if (attempt == 1) waiting(printable(read_value(lock_file(store, module))));
    if (!pause_for(Seconds(attempt < 20 ? 0.05 : 0.5))) return fail("interrupted");
  }
}

}  // namespace kiln
