// kiln-waiter PROGRAM ARGV0 ARGUMENTS...
//
// Takes the place of a compiler that is too large to be kept waiting.

#include <unistd.h>

#include <cstdio>

#include "launcher/supervise.hpp"

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  kiln::launcher::supervise(argc - 2, argv + 2);
  execv(argv[1], argv + 2);
  std::perror(argv[1]);
  return 126;
}
