#pragma once

namespace kiln::governor::keeper {

struct Isolation {
  struct Bind {
    const char* source;
    const char* target;
  };
  Bind* binds = nullptr;
  int bind_count = 0;
  bool no_network = false;
  bool read_only = false;  // through mounts
  bool landlock = false;   // the same without them
  const char** writable = nullptr;
  int writable_count = 0;
  const char* own_tmp = nullptr;  // it gets a folder each for /tmp and /var/tmp
};

// Set for a command that has mounts of its own; see crossing.cpp. Colons part its fields. The first is a path
// to the root folder outside. Then come two for each folder that is mounted elsewhere: where it is seen, and
// where it is.
inline constexpr const char* kOwnMountsVariable = "KILN_OWN_MOUNTS";
// A link with the same text, for a process that has lost its environment. It is in the command's own
// /dev/shm.
inline constexpr const char* kOwnMountsLink = "/dev/shm/.kiln-own-mounts";
// Set for a command whose writes are confined; see java_home.cpp.
inline constexpr const char* kSandboxVariable = "KILN_IN_SANDBOX";

// Moves this process into the namespaces that it takes, or dies.
void isolate(const Isolation& isolation);
// Lets this process and its descendants write only to devices and to the writable paths, or dies.
void restrict_by_landlock(const Isolation& isolation);

// Says "kiln: WHAT SUBJECT: " and the text of errno.
[[noreturn]] void die(const char* what, const char* subject);

}  // namespace kiln::governor::keeper
