// libkiln-launcher.so, which LD_PRELOAD puts into the processes of a build.
//
// It takes itself out of the environment before main(), and puts itself back at each exec (exec.cpp). So no
// program sees it or records it, and no program can lose it. In a compiler, it also waits for admission.
//
// It uses the C library only, because the process may have a C++ library of its own.

#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>

#include "governor/launcher/exec.hpp"
#include "governor/launcher/folder.hpp"
#include "governor/launcher/protocol.hpp"
#include "governor/launcher/supervise.hpp"

namespace kiln::governor::launcher {
namespace {

void leave_environment(char** variables) {
  for (; variables != nullptr && *variables != nullptr; ++variables) {
    std::string_view entry = *variables;
    if (!entry.starts_with("LD_PRELOAD=") || base_name(entry) != kLibraryName) continue;
    entry.remove_prefix(entry.rfind(':') + 1);
    set_folder_of(entry);
    for (; *variables != nullptr; ++variables) variables[0] = variables[1];
    return;
  }
}

// glibc passes constructors the arguments of main().
__attribute__((constructor)) void launch(int argc, char** argv) {
  const int error = errno;
  find_exec_functions();
  // In place, because bash and others take their environment from main()'s own argument. An earlier library's
  // setenv may have made a second list.
  leave_environment(argv + argc + 1);
  leave_environment(environ);
  // The name that it was run by, which for a script is the script's and not its interpreter's.
  const auto* path =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  if (has_folder() && path != nullptr) supervise(path, argv, Loaded::yes);
  errno = error;
}

}  // namespace
}  // namespace kiln::governor::launcher

extern "C" __attribute__((visibility("default"))) bool kiln_launcher_is_active() {
  return kiln::governor::launcher::has_folder();
}
