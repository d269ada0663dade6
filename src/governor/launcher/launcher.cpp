// libkiln-launcher.so, which LD_PRELOAD puts into the processes of a build.
//
// It takes itself out of the environment before main(), and puts itself back in each of the C library's ways
// to start a program. So no program sees it or records it, and no program can lose it. In a compiler, it also
// waits for admission.
//
// It uses the C library only, because the process may have a C++ library of its own. It uses no heap, because
// it also runs in the children of vfork.

#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "governor/launcher/executable.hpp"
#include "governor/launcher/folder.hpp"
#include "governor/launcher/programs.hpp"
#include "governor/launcher/supervise.hpp"

namespace kiln::governor::launcher {
namespace {

using Words = char* const*;
enum class Search { no, yes };

struct {
  decltype(&::execve) execve;
  decltype(&::execvpe) execvpe;
  decltype(&::posix_spawn) spawn;
  decltype(&::posix_spawnp) spawnp;
  int (*system)(const char*);
  FILE* (*popen)(const char*, const char*);
} real;

// The lookup is not safe between a fork and an exec, so it is first done at the start.
void find_exec_functions() {
  if (real.spawnp != nullptr) return;
  const auto find = []<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
  };
  find(real.execve, "execve");
  find(real.execvpe, "execvpe");
  find(real.spawn, "posix_spawn");
  find(real.system, "system");
  find(real.popen, "popen");
  find(real.spawnp, "posix_spawnp");
}

// Past this many words, a copy might not fit a small thread's stack.
constexpr std::size_t kMostWords = 4096;

std::size_t count_of(Words words) {
  std::size_t count = 0;
  while (words != nullptr && words[count] != nullptr) ++count;
  return count;
}

// Under these the loader would print the library's name.
bool traces_loader(std::string_view variable) {
  return variable.starts_with("LD_TRACE_LOADED_OBJECTS=") || variable.starts_with("LD_DEBUG=");
}

// The loader takes the last LD_PRELOAD. leave_environment() says why the launcher's is there twice.
template <typename Start>
int start_preloaded(const char* file, Words argv, Words envp, Start start) {
  const std::size_t count = count_of(envp);
  if (count > kMostWords || std::any_of(envp, envp + count, traces_loader)) return start(file, argv, envp);
  const char* theirs = "LD_PRELOAD=";
  for (std::size_t i = 0; i < count; ++i) {
    if (std::string_view(envp[i]).starts_with("LD_PRELOAD=")) theirs = envp[i];
  }
  const Entry library(kLibraryName);
  auto* ours = static_cast<char*>(alloca(std::strlen(theirs) + std::strlen(library.path()) + 2));
  stpcpy(stpcpy(stpcpy(ours, theirs), ":"), library.path());
  auto** variables = static_cast<char**>(alloca((count + 3) * sizeof *envp));
  std::copy_n(envp, count, variables);
  variables[count] = variables[count + 1] = ours;
  variables[count + 2] = nullptr;
  return start(file, argv, variables);
}

template <typename Start>
int start_through_waiter(const char* path, Words argv, Words envp, Start start) {
  const Entry waiter(kWaiterName);
  const std::size_t count = count_of(argv);
  auto** words = static_cast<char**>(alloca((count + 3) * sizeof *argv));
  words[0] = const_cast<char*>(waiter.path());
  words[1] = const_cast<char*>(path);
  std::copy_n(argv, count + 1, words + 2);
  return start(waiter.path(), words, envp);
}

template <typename Start>
int start_governed(const char* file, Search search, Words argv, Words envp, Start start) {
  find_exec_functions();
  char found[PATH_MAX];
  if (!has_folder() || is_compiler_stage(base_name(file)) ||
      (search == Search::yes && !find_on_path(file, found)))
    return start(file, argv, envp);
  const char* path = search == Search::yes ? found : file;
  const Executable program = inspect(path);
  const std::string_view name = base_name(path);
  if (program.is_binary && (!program.takes_library || is_slow_to_load(name)) &&
      role_of(name, argv) != Role::none && count_of(argv) < kMostWords && !is_go_between(path) &&
      inspect(Entry(kWaiterName).path()).takes_library) {
    return start_through_waiter(path, argv, envp, start);
  }
  return program.takes_library ? start_preloaded(file, argv, envp, start) : start(file, argv, envp);
}

int execute(const char* file, Search search, Words argv, Words envp) {
  return start_governed(file, search, argv, envp, [&](const char* path, Words words, Words variables) {
    return (search == Search::yes ? real.execvpe : real.execve)(path, words, variables);
  });
}

enum class Then { nothing, environment };

int execute_list(const char* file, Search search, const char* first, va_list rest, Then then) {
  std::size_t count = 0;
  va_list counting;
  va_copy(counting, rest);
  for (const char* word = first; word != nullptr; word = va_arg(counting, char*)) ++count;
  va_end(counting);
  auto** words = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i <= count; ++i) words[i] = va_arg(rest, char*);
  return execute(file, search, words, then == Then::environment ? va_arg(rest, Words) : environ);
}

int spawn(pid_t* pid, const char* file, Search search, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, Words argv, Words envp) {
  const int error = errno;
  return start_governed(file, search, argv, envp, [&](const char* path, Words words, Words variables) {
    errno = error;
    return (search == Search::yes ? real.spawnp : real.spawn)(pid, path, actions, attributes, words,
                                                              variables);
  });
}

// system() and popen() start their shell inside the C library. That shell is told to become one with the
// launcher.
template <typename Start>
auto start_shell(const char* script, Start start) {
  find_exec_functions();
  constexpr std::size_t kLongest = 8192;
  if (script == nullptr || !has_folder() || std::strlen(script) > kLongest ||
      std::strchr("-+", script[0]) != nullptr || std::getenv("LD_PRELOAD") != nullptr ||
      std::any_of(environ, environ + count_of(environ), traces_loader) || !inspect("/bin/sh").takes_library) {
    return start(script);
  }
  const Entry library(kLibraryName);
  auto* command = static_cast<char*>(alloca(4 * std::strlen(script) + std::strlen(library.path()) + 64));
  char* end = stpcpy(stpcpy(stpcpy(command, "export LD_PRELOAD=:"), library.path()), "; exec /bin/sh -c '");
  for (; *script != '\0'; ++script)
    end = *script == '\'' ? stpcpy(end, R"('\'')") : std::copy_n(script, 1, end);
  stpcpy(end, "' sh");
  return start(command);
}

// The kernel's auxiliary vector follows the environment, and some runtimes find it that way. Two variables
// leave a gap of two words before it, which is room for one entry that says "ignore this".
void leave_environment(char** variables) {
  const auto is_ours = [](std::string_view entry) {
    return entry.starts_with("LD_PRELOAD=") && base_name(entry) == kLibraryName;
  };
  char** const end = variables + count_of(variables);
  char** const ours = std::find_if(variables, end, is_ours);
  if (ours == end) return;
  set_folder_of(std::strrchr(*ours, ':') == nullptr ? *ours : std::strrchr(*ours, ':') + 1);
  char** const gap = std::remove_if(ours, end, is_ours);
  gap[0] = nullptr;
  if (end - gap == 2) gap[1] = reinterpret_cast<char*>(AT_IGNORE);  // NOLINT(performance-no-int-to-ptr)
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

#pragma GCC visibility push(default)
extern "C" {

namespace launcher = kiln::governor::launcher;

bool kiln_launcher_is_active() { return launcher::has_folder(); }

int execve(const char* path, char* const argv[], char* const envp[]) noexcept {
  return launcher::execute(path, launcher::Search::no, argv, envp);
}
int execv(const char* path, char* const argv[]) noexcept {
  return launcher::execute(path, launcher::Search::no, argv, environ);
}
int execvpe(const char* file, char* const argv[], char* const envp[]) noexcept {
  return launcher::execute(file, launcher::Search::yes, argv, envp);
}
int execvp(const char* file, char* const argv[]) noexcept {
  return launcher::execute(file, launcher::Search::yes, argv, environ);
}

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = launcher::execute_list(path, launcher::Search::no, first, rest, launcher::Then::nothing);
  va_end(rest);
  return result;
}
int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      launcher::execute_list(path, launcher::Search::no, first, rest, launcher::Then::environment);
  va_end(rest);
  return result;
}
int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      launcher::execute_list(file, launcher::Search::yes, first, rest, launcher::Then::nothing);
  va_end(rest);
  return result;
}

int system(const char* script) {
  return launcher::start_shell(script, [](const char* command) { return launcher::real.system(command); });
}
FILE* popen(const char* script, const char* mode) {
  return launcher::start_shell(script,
                               [&](const char* command) { return launcher::real.popen(command, mode); });
}

int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const argv[], char* const envp[]) {
  return launcher::spawn(pid, path, launcher::Search::no, actions, attributes, argv, envp);
}
int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const argv[], char* const envp[]) {
  return launcher::spawn(pid, file, launcher::Search::yes, actions, attributes, argv, envp);
}
}
#pragma GCC visibility pop
