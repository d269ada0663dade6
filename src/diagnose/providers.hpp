#pragma once

#include <string>

namespace kiln::diagnose {

// A library that programs on clusters often lack.
struct Provider {
  const char* name;
  const char* files;    // an expression for its headers and libraries, as in "zlib.h" and "libz"
  const char* symbols;  // likewise, for the start of its symbols
  const char* link;
  const char* debian;  // its development package; empty where it comes with a compiler or as a module
  const char* rhel;
};

// Null when none is known.
const Provider* provider_of_file(const std::string& file);
const Provider* provider_of_symbol(const std::string& symbol);

}  // namespace kiln::diagnose
