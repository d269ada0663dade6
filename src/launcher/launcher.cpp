// libkiln-launcher.so, which LD_PRELOAD puts into every process of a build.
//
// In a compiler or linker it takes over before main(): it waits for the governor's leave, forks, and lets the
// child go on into main(). If the governor stops the child, it forks again later. So the build tool runs the
// compiler under its real name, and has no launcher's path to record. In any other process it does nothing.
//
// It uses the C library only, because the process may have a C++ library of its own.

#include <alloca.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string_view>

#include "launcher/protocol.hpp"
#include "launcher/supervise.hpp"

namespace kiln::launcher {
namespace {

constexpr const char* kCompilers =
    "cc c++ gcc g++ gfortran f77 f95 clang clang++ flang flang-new amdclang amdclang++ nvcc nvc nvc++ "
    "nvfortran "
    "icc icpc icx icpx ifort ifx armclang armclang++ armflang rustc ld ld.bfd ld.gold ld.lld ld.mold";

std::string_view base_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

// Whether `name` is one of the words, or one of them with a target before it, like x86_64-linux-gnu-g++.
bool is_listed(std::string_view name, const char* words) {
  while (words != nullptr && *words != '\0') {
    const std::size_t length = std::strcspn(words, " ");
    const std::string_view word = base_name({words, length});
    if (length > 0 && name.ends_with(word) && (name == word || name[name.size() - word.size() - 1] == '-'))
      return true;
    words += length + std::strspn(words + length, " ");
  }
  return false;
}

bool is_compiler() {
  // The name that it was run by, which for a script is the script's and not its interpreter's.
  const auto* path =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  const std::string_view name = base_name(path == nullptr ? "" : path);
  std::string_view unversioned = name;
  unversioned.remove_suffix(name.size() - (name.find_last_not_of("0123456789.-") + 1));
  for (const char* variable : {"CC", "CXX", "FC", "CUDACXX"}) {
    // With more words it may be "env ..." or "python ...", which are no compilers.
    const char* named = std::getenv(variable);
    if (named != nullptr && std::strchr(named, ' ') == nullptr && is_listed(name, named)) return true;
  }
  return is_listed(name, kCompilers) || is_listed(unversioned, kCompilers) ||
         is_listed(name, std::getenv(kProgramsVariable));
}

// Input from a pipe cannot be read twice, and its writer may be waiting for admission itself.
bool can_run_twice(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    const bool piped = word == "-" || word.ends_with("/dev/stdin") || word.find("/dev/fd/") != word.npos;
    if (piped && std::strcmp(argv[i - 1], "-o") != 0) return false;
  }
  return argc != 2 || argv[1][0] != '-';  // --version and the like are not worth a wait
}

// Clang holds 60 MiB once LLVM is loaded, which is too much for each of many waiting jobs; GCC's driver
// holds 2.
bool is_large() {
  char statm[128] = {};
  const int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  const char* resident = read(fd, statm, sizeof statm - 1) > 0 ? std::strchr(statm, ' ') : nullptr;
  close(fd);
  return resident != nullptr && std::atol(resident) * getpagesize() > (8L << 20);
}

// Returns only if it cannot.
void become_waiter(int argc, char** argv) {
  char program[PATH_MAX] = {};
  char* waiter = std::getenv(kWaiterVariable);
  if (waiter == nullptr || readlink("/proc/self/exe", program, sizeof program - 1) <= 0) return;
  auto** arguments = static_cast<char**>(alloca((argc + 3) * sizeof *argv));
  arguments[0] = waiter;
  arguments[1] = program;
  std::memcpy(arguments + 2, argv, (argc + 1) * sizeof *argv);
  execv(waiter, arguments);
}

// Nothing below a job needs this library, and each process that loads it starts later.
void leave_preload_list() {
  char* list = std::getenv("LD_PRELOAD");
  for (char* entry = list; entry != nullptr && *entry != '\0'; entry += std::strspn(entry, ": ")) {
    const std::size_t length = std::strcspn(entry, ": ");
    if (base_name({entry, length}) == kLibraryName) std::memset(entry, ':', length);
    entry += length;
  }
}

// glibc passes constructors the arguments of main().
__attribute__((constructor)) void launch(int argc, char** argv) {
  char* inside = std::getenv(kInsideVariable);
  if (inside == nullptr || *inside != '0' || !is_compiler()) return;
  *inside = '1';  // in place, because bash and others take their environment from main()'s own argument
  leave_preload_list();
  if (!can_run_twice(argc, argv)) return;
  if (is_large()) become_waiter(argc, argv);
  supervise(argc, argv);
}

}  // namespace
}  // namespace kiln::launcher
