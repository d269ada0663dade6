// kiln-waiter PROGRAM ARGV0 ARGUMENTS...
//
// Waits for admission in the place of a program that cannot take the launcher, or is slow to load.

#include <unistd.h>

#include <cstdio>

#include "governor/launcher/folder.hpp"
#include "governor/launcher/supervise.hpp"

int main(int argc, char** argv) {
  using namespace kiln::governor::launcher;
  if (argc < 3) return 2;
  if (set_folder_of(argv[0])) supervise(argv[1], argv + 2, Loaded::no);
  execv(argv[1], argv + 2);
  std::perror(argv[1]);
  return 126;
}
