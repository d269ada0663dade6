#pragma once

#include "base/files.hpp"

namespace kiln {

// What kiln asks of a program or a shared library.
struct ElfFile {
  bool needs_libraries = false;
  Strings run_path;           // RPATH and RUNPATH
  std::vector<int> gpu_code;  // the capabilities that it has machine code for, like 80
  std::vector<int> gpu_ptx;   // those that it has PTX for, which a driver can compile for newer GPUs
};

// Empty for anything but a 64-bit little-endian ELF program or library. A damaged one gives what could be
// read.
std::optional<ElfFile> read_elf(const fs::path& file);

}  // namespace kiln
