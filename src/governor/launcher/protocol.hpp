#pragma once

// What launchers and the governor share: a private folder, and the messages on the SOCK_SEQPACKET socket in
// it.

#include <cstddef>
#include <cstdint>

namespace kiln::governor::launcher {

// The folder's entries. A launcher finds the folder from the path that it was preloaded by.
inline constexpr const char* kLibraryName = "libkiln-launcher.so";
inline constexpr const char* kWaiterName = "kiln-waiter";
inline constexpr const char* kSocketName = "socket";
inline constexpr const char* kNamedMark = "named-";    // and a program's name, for --govern
inline constexpr const char* kHeavyMark = "heavy-";    // and a process's name, once one has grown large
inline constexpr const char* kLoaderMark = "loader-";  // and DEVICE-INODE of the loader that the library fits
inline constexpr std::size_t kProcessNameLength = 15;  // where the kernel cuts it

// A function of the library, by which a kiln knows that another governs it.
inline constexpr const char* kPresenceSymbol = "kiln_launcher_is_active";

inline constexpr std::size_t kMostHeldOutput = 64 << 10;

// Why a program asks for admission.
enum class Role : std::int32_t { none, compiler, named, heavy };

struct Request {
  // `commit` asks leave to release the held output, after which the job cannot run again.
  // `merged` says that the launcher has become the job, and will not report on it.
  enum class Kind : std::int32_t { ready, commit, merged, ended };
  Kind kind;
  Role role;
  bool is_known;  // a compiler or linker itself, and no script or wrapper of that name
  bool repeatable;
  bool succeeded;
  bool killed;  // it, or by its own account a process below it, got SIGKILL
  std::int64_t largest_resident_bytes;
  std::int64_t page_faults;
};  // What a failed job printed follows `ended`, in the same message.

// `again` says that this run is over and another will follow.
// `later` says that the queue is long: the launcher is to leave, and come back.
// `narrowly` admits a job into so little memory that it should keep to one thread.
enum class Reply : char { go, again, later, narrowly };

}  // namespace kiln::governor::launcher
