#include "governor/keeper/descendants.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <string_view>

namespace kiln::governor::keeper {
namespace {

// Returns the length of the text, which also ends with a zero.
template <std::size_t Size>
std::size_t read_about(int pid, const char* file, char (&text)[Size]) {
  std::snprintf(text, Size, "/proc/%d/%s", pid, file);
  const int fd = open(text, O_RDONLY);
  const auto length = static_cast<std::size_t>(std::max<ssize_t>(read(fd, text, Size - 1), 0));
  close(fd);
  text[length] = '\0';
  return length;
}

// False if there is no /proc.
template <typename Visit>
bool each_child(Visit visit) {
  DIR* proc = opendir("/proc");
  if (proc == nullptr) return false;
  while (const dirent* entry = readdir(proc)) {
    const int pid = std::atoi(entry->d_name);
    char text[512];
    const char* after_name = pid > 0 && read_about(pid, "stat", text) > 0 ? std::strrchr(text, ')') : nullptr;
    if (after_name != nullptr && std::atoi(after_name + 4) == getpid()) visit(pid, after_name[2]);
  }
  closedir(proc);
  return true;
}

bool has_children() {
  int reaped = 0;
  while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
  return reaped == 0;
}

bool reads_a_pipe(int pid) {
  char path[64];
  std::snprintf(path, sizeof path, "/proc/%d/fd/0", pid);
  struct stat input {};
  struct stat own {};
  fstat(STDIN_FILENO, &own);
  return stat(path, &input) == 0 && S_ISFIFO(input.st_mode) && input.st_ino != own.st_ino;
}

// With a blank after each word. It holds until the next call.
const char* command_line_of(int pid) {
  static char line[16384];
  std::replace(line, line + read_about(pid, "cmdline", line), '\0', ' ');
  return line;
}

// Tools start these for their next call. They write nothing unasked, and would wait for hours.
bool is_server(int pid) {
  const std::string_view line = command_line_of(pid);
  std::string_view program(line.data(), std::min(line.find(' '), line.size()));
  if (program.starts_with("bazel(")) return true;
  program.remove_prefix(program.rfind('/') + 1);
  const auto names = {"sccache",   "gpg-agent",   "dirmngr",     "keyboxd",
                      "ssh-agent", "dbus-daemon", "dbus-launch", "Xvfb"};
  const auto words = {"GradleDaemon", "KotlinCompileDaemon", "VBCSCompiler", "/nodeReuse:true"};
  return std::find(names.begin(), names.end(), program) != names.end() ||
         std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return line.find(word) != line.npos; });
}

double seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

}  // namespace

const char* wait_for_descendants(const Awaited& awaited, const sigset_t& signals) {
  for (const double start = seconds_now(); has_children();) {
    const double waited = seconds_now() - start;
    int running = 0;
    each_child([&](int pid, char state) {
      // For a second, one that has yet to get a CPU may be about to take its pipe.
      if (awaited.all ? !is_server(pid) : reads_a_pipe(pid) || (waited < 1 && (state == 'R' || state == 'D')))
        running = pid;
    });
    if (running == 0) break;
    if (waited > awaited.seconds) return command_line_of(running);
    const timespec moment{0, 100'000'000};
    if (sigtimedwait(&signals, nullptr, &moment) == SIGTERM) break;
  }
  return nullptr;
}

// Killing children until none is left reaches every descendant.
void kill_descendants() {
  while (has_children() && each_child([](int pid, char /*state*/) { kill(pid, SIGKILL); })) usleep(1000);
}

}  // namespace kiln::governor::keeper
