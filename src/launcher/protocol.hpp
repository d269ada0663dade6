#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

// What a launcher and the governor say to each other, over an abstract SOCK_SEQPACKET socket.

#include <cstdint>

namespace kiln::launcher {

inline constexpr const char* kLibraryName = "libkiln-launcher.so";
inline constexpr const char* kSocketVariable = "KILN_GOVERNOR_SOCKET";
inline constexpr const char* kWaiterVariable = "KILN_GOVERNOR_WAITER";
inline constexpr const char* kCommandVariable = "KILN_GOVERNOR_COMMAND";  // which watched command this is in
inline constexpr const char* kProgramsVariable = "KILN_GOVERNOR_PROGRAMS";  // more names, separated by spaces
inline constexpr const char* kInsideVariable = "KILN_GOVERNOR_INSIDE";      // 0, and 1 below a job

struct Request {
  enum class Kind : std::int32_t { ready, ended };
  Kind kind;
  std::int32_t command;
  bool succeeded;
  bool killed;  // it, or by its own account a process below it, got SIGKILL
  std::int64_t largest_process_bytes;
};

// `go` answers `ready`; the other two answer `ended`.
enum class Reply : char { go, finish, again };

// A path, or else an abstract name.
inline sockaddr_un address_of(const char* name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path + (name[0] == '/' ? 0 : 1), name, sizeof address.sun_path - 2);
  return address;
}

}  // namespace kiln::launcher
