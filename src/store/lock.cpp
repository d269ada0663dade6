#include "store/lock.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"

namespace kiln::store {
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

bool has_died_here(const std::string& holder) {
  static const Pattern form(R"( on (\S+), process (\d+),)");
  const Strings parts = form.groups(holder);
  if (parts.empty() || parts[1] != read_value("/proc/sys/kernel/hostname")) return false;
  const std::string state = field_of(read_value("/proc/" + parts[2] + "/status"), "State", ':');
  return state.starts_with("Z") || (kill(std::stoi(parts[2]), 0) != 0 && errno == ESRCH);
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

Result<std::optional<ModuleLock>> ModuleLock::take_from_dead(const Store& store, const std::string& module) {
  for (int attempt = 0;; ++attempt) {
    auto lock = KILN_TRY(try_take(store, module));
    if (lock || attempt == 500 || !has_died_here(read_value(lock_file(store, module))) ||
        !pause_for(Seconds(0.02)))
      return lock;
  }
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

}  // namespace kiln::store
