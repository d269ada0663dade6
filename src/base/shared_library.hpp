#pragma once

#include <string>

#include "base/result.hpp"

namespace kiln {

// A library loaded at run time. It is never unloaded: drivers leave threads behind.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* soname);

  // Why it did not load, or the first symbol that it lacked; empty if all is well.
  const std::string& error() const { return error_; }
  // The library is not installed, as opposed to installed and broken.
  bool missing() const { return missing_; }

  template <typename Function>
  Function* symbol(const char* name) {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name);

  void* handle_;
  std::string error_;
  bool missing_ = false;
};

}  // namespace kiln

// Declares a variable or member that holds the library's function, with the name and type of the header's.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KILN_LOAD(library, name) decltype(::name)* name = (library).symbol<decltype(::name)>(#name)
