#pragma once

// Paths into a store that stand in what a file does, as opposed to what it tells of its build.

#include <set>

#include "base/files.hpp"

namespace kiln::store {

// `stores` are folders of installs, each with a slash at its end. Of each path, `found` gets
// STORE/NAME/VERSION.
struct StorePaths {
  const Strings& stores;
  const Strings& builds;  // the folders of builds, written in the same way
  std::set<std::string> found;
  std::set<std::string> of_builds;  // relative to those; no flag, source file or record

  // `head` is the start of the text, and `is_whole` says that it has no more.
  void add_from_code(const Fd& file, std::string_view head, bool is_whole);
  void add_from_constants(const Fd& file, std::uint64_t offset, std::uint64_t size);
};

// By its name: a source, a header or an object.
bool is_compiler_file(std::string_view path);
// Whether a file of an install is code that may be run, or its settings.
bool may_be_run(const std::string& name, std::string_view head);
// Such as the manual, or the flags that Python was compiled with.
bool only_tells_of_its_build(const std::string& name);

}  // namespace kiln::store
