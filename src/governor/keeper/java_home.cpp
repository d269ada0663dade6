// Java takes user.home from the user database and not from HOME, and the sandbox refuses writes there. So
// this gives HOME to Java, and to no other program: ssh finds its keys the same way. JAVA_TOOL_OPTIONS would
// do too, but it adds a line to `java -version`, which configure scripts read. It is in the library that is
// preloaded into a build's processes, not in the keeper.

#include <dlfcn.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "governor/keeper/isolate.hpp"

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) passwd* getpwuid(uid_t user) {
  passwd* entry = reinterpret_cast<decltype(&getpwuid)>(dlsym(RTLD_NEXT, "getpwuid"))(user);
  char* home = std::getenv("HOME");
  if (Dl_info caller{}; entry != nullptr && home != nullptr && user == getuid() &&
                        std::getenv(kiln::governor::keeper::kSandboxVariable) != nullptr &&
                        dladdr(__builtin_return_address(0), &caller) != 0 &&
                        std::strstr(caller.dli_fname, "/libjava.so") != nullptr)
    entry->pw_dir = home;
  return entry;
}
