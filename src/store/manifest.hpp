#pragma once

#include "base/files.hpp"

namespace kiln::store {

// Every file of an install, by its relative path: its SHA-256 with " x" if it is executable, or "-> TARGET"
// for a link. kiln's own records and Python's caches are left out.
using Manifest = StringMap;

// Stands for a file or a folder that this user cannot read.
inline const std::string kUnreadable = "unreadable";
// One such entry; empty for what is neither a file nor a link.
std::string fingerprint_of(const fs::path& file);
Manifest manifest_of(const fs::path& tree);
// For a tree that has been listed already.
Manifest manifest_of(const fs::path& tree, const Strings& names);

fs::path manifest_file(const fs::path& tree);
Result<> save_manifest(const fs::path& tree, const Manifest& manifest);
Result<Manifest> load_manifest(const fs::path& tree);

}  // namespace kiln::store
