#pragma once

#include "base/files.hpp"

namespace kiln::store {

// Code for one kind of NVIDIA GPU. Capabilities are written like 80.
struct GpuImage {
  enum class Reach { usual, family, one_capability };  // as nvcc's 100, 100f and 100a

  bool is_ptx = false;  // which the driver compiles; otherwise machine code
  int capability = 0;
  Reach reach = Reach::usual;

  bool runs_on(int gpu) const;
  bool operator==(const GpuImage&) const = default;
};

// What kiln asks of a program or a shared library.
struct ElfFile {
  bool is_for_this_cpu = false;  // its architecture is kiln's own
  bool is_program = false;       // and no library
  std::string interpreter;
  Strings libraries;        // that it needs
  Strings run_path;         // RPATH and RUNPATH
  Strings named_libraries;  // names and paths among its constants, if it calls dlopen
  std::vector<std::pair<std::uint64_t, std::uint64_t>> data;  // where its constants start, and their size
  std::vector<GpuImage> gpu_images;
};

// Empty for anything but a 64-bit little-endian ELF program or library. A damaged one gives what could be
// read.
std::optional<ElfFile> read_elf(const Fd& file);

}  // namespace kiln::store
