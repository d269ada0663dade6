// A stand-in for a compiler, under any name: PROGRAM -c SOURCE -o OUTPUT [-i INPUT]
//
// SOURCE says "MIB MILLISECONDS". It fills that much memory, reads INPUT, waits, and writes a sum of all of
// it. So a page or a byte of input that goes missing shows in the output. INPUT and OUTPUT may be "-". It
// kills itself if SOURCE.kill exists, which it first removes if it is empty.
//
// SOURCE may go on to name a GATE. While that file exists, the program adds its process id to it, grows at
// the pace of a real compiler, and then holds its memory. GROW_SLOWLY gives that pace in an emulated machine,
// where kiln is much slower too.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  long mib = 0;
  long milliseconds = 0;
  FILE* source = argc < 5 ? nullptr : std::fopen(argv[2], "r");
  if (source == nullptr || std::fscanf(source, "%ld %ld", &mib, &milliseconds) != 2) {
    std::fprintf(stderr, "%s:1:1: error: expected two numbers\n", argc < 3 ? "" : argv[2]);
    return 3;
  }
  char gate[4096] = "";
  const int at_gate = std::fscanf(source, " %4095[^\n]", gate) == 1 ? open(gate, O_WRONLY | O_APPEND) : -1;
  if (at_gate >= 0) dprintf(at_gate, "%d\n", getpid());
  FILE* output = std::strcmp(argv[4], "-") == 0 ? stdout : std::fopen(argv[4], "w");
  std::fputs("begun ", output);
  std::fflush(output);
  std::fprintf(stderr, "compiling %s\n", argv[2]);
  const std::string mark = std::string(argv[2]) + ".kill";
  if (struct stat file{}; stat(mark.c_str(), &file) == 0) {
    if (file.st_size == 0) unlink(mark.c_str());
    std::raise(SIGKILL);
  }

  std::uint64_t sum = mib;
  std::vector<std::vector<std::uint64_t>> memory;
  for (long i = 0; i < mib; ++i) {
    auto& block = memory.emplace_back((1 << 20) / sizeof sum);
    for (std::size_t at = 0; at < block.size(); at += 64) block[at] = sum = sum * 6364136223846793005U + 1;
    if (at_gate >= 0) usleep(4000);
    if (std::getenv("GROW_SLOWLY") != nullptr) usleep(100'000);
  }
  while (access(gate, F_OK) == 0) usleep(20'000);
  if (argc > 6) {
    FILE* input = std::strcmp(argv[6], "-") == 0 ? stdin : std::fopen(argv[6], "r");
    for (int byte = 0; (byte = std::getc(input)) != EOF;) sum = sum * 31 + byte;
  }
  for (; milliseconds > 0; milliseconds -= 20) usleep(20'000);  // so that a pause is no progress
  for (const auto& block : memory) {
    for (std::size_t at = 0; at < block.size(); at += 64) sum = sum * 31 + block[at];
  }
  std::fprintf(output, "whole %lx\n", sum);
  return 0;
}
