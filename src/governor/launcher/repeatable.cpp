#include "governor/launcher/repeatable.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <initializer_list>
#include <string_view>

namespace kiln::governor::launcher {
namespace {

const char* output_of(char* const* argv) {
  const char* output = nullptr;
  for (; argv[0] != nullptr && argv[1] != nullptr; ++argv) {
    if (std::strcmp(argv[0], "-o") == 0) output = argv[1];
  }
  return output;
}

// All zero if the word names no file.
struct stat file_of(const char* word) {
  struct stat file {};
  if (word != nullptr && word[0] != '-') stat(word, &file);
  return file;
}

bool names_a_stream(const char* word, const struct stat& file) {
  if (std::strcmp(word, "-") == 0 || std::strcmp(word, "-o-") == 0) return true;
  for (const char* device : {"/dev/std", "/dev/fd/", "/dev/tty", "/proc/"}) {
    if (std::strstr(word, device) != nullptr) return true;
  }
  return S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode);
}

// These append to a file, run the user's own code, take make's job slots, or stand for unknown words.
bool has_side_effects(std::string_view word) {
  for (const char* start : {"-fopt-info", "-fproc-stat-report", "-time", "--time", "-fplugin",
                            "-fpass-plugin", "-wrapper", "--jobserver", "-fwpa", "@", "-Wl,@"}) {
    if (word.starts_with(start)) return true;
  }
  return false;
}

}  // namespace

bool can_run_twice(char* const* argv) {
  const char* output = output_of(argv);
  const struct stat written = file_of(output);
  int mentions = 0;  // twice, and the output is an input as well
  bool only_compiles = false;
  bool optimises_at_link = false;
  for (char* const* word = argv + 1; *word != nullptr; ++word) {
    const std::string_view text = *word;
    const struct stat file = file_of(*word);
    if (names_a_stream(*word, file) || has_side_effects(text)) return false;
    mentions +=
        S_ISREG(file.st_mode) && file.st_dev == written.st_dev && file.st_ino == written.st_ino ? 1 : 0;
    only_compiles = only_compiles || text == "-c" || text == "-S";
    optimises_at_link = optimises_at_link || text.starts_with("-flto");
  }
  return mentions <= 1 && (only_compiles || (output != nullptr && !optimises_at_link));
}

bool has_nothing_to_lose(int input) {
  struct stat file {};
  if (fstat(input, &file) != 0) return false;
  if (S_ISCHR(file.st_mode)) return true;
  pollfd watched{input, POLLIN, 0};  // make gives all jobs but one a pipe that has no writer
  return S_ISFIFO(file.st_mode) && poll(&watched, 1, 0) == 1 && watched.revents == POLLHUP;
}

bool has_no_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0;
}

void remove_partial_output(char* const* argv) {
  const char* output = output_of(argv);
  if (struct stat file{}; output != nullptr && lstat(output, &file) == 0 && S_ISREG(file.st_mode))
    unlink(output);
}

}  // namespace kiln::governor::launcher
