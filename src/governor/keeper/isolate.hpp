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
  bool read_only = false;
  const char** writable = nullptr;
  int writable_count = 0;
};

// Moves this process into the namespaces that it takes, or dies.
void isolate(const Isolation& isolation);

// Says "kiln: WHAT SUBJECT: " and the text of errno.
[[noreturn]] void die(const char* what, const char* subject);

}  // namespace kiln::governor::keeper
