#pragma once

// What the dynamic loader says of an install's binaries, as `ldd -r` would print it.

#include "store/verify/checks.hpp"

namespace kiln::store {

struct Unbound {
  std::string file;  // of the install, that was loaded
  std::string
      owner;  // that needs the symbol: a file of the install, or a library elsewhere by its whole path
  std::string symbol;
};

// How kUnboundSymbolsFile lists it. What a library lacks by itself, it may still get in a program.
inline std::string symbol_entry(const ElfFile& loaded, const std::string& symbol) {
  return loaded.is_program ? "program " + symbol : symbol;
}

struct LoaderTrace {
  struct Lack : probes::Lack {
    bool is_a_version = false;  // of the symbols of a library that is there
  };
  std::size_t files = 0;
  std::vector<Lack> lacks;
  std::vector<Unbound> unbound;   // each owner's symbol once for programs, and once for libraries
  std::set<std::string> entries;  // of all symbols, also those of files that lack a library
};

Result<LoaderTrace> trace_loader(const InstallView& install, const Environment& loaded);

}  // namespace kiln::store
