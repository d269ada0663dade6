#pragma once

#include "build/cache/signing.hpp"
#include "probes/check/finding.hpp"
#include "probes/facts.hpp"
#include "store/store.hpp"

namespace kiln::build {

// What a cache says, signed, of one archive. It lies in NAME/VERSION/ beside the archive.
struct CacheEntry {
  std::string module;
  recipes::Inputs inputs;
  std::string install_dir;
  std::string system;               // "debian 12 x86_64"
  std::string cpu;                  // the microarchitecture that it needs; empty if its Inputs say all
  StringMap adopted;                // the versions of the system's software that it was built on, by module
  std::vector<probes::Lack> lacks;  // where it was built
  std::string sha256;               // of the archive
  Bytes size = 0;

  // These three are not stored.
  std::size_t unnamed_lacks = 0;  // an entry of release 0.1 names ten, and counts the rest
  std::string folder;             // where it was found: a path or a URL
  std::string text;               // as it was signed

  // Of its own file. All that must fit is in it, so no two pushes that differ write the same file.
  std::string file_name() const;
  std::string archive_name() const { return sha256 + ".tar.zst"; }

  // Those of `here` that it did not have where it was built, the driver's libraries aside.
  std::vector<probes::Lack> new_among(std::vector<probes::Lack> here) const;

  Result<std::string> signed_text(const SigningKey& key) const;
  static Result<CacheEntry> from_signed_text(const std::string& text, const std::vector<SigningKey>& trusted);
};

// A copy of the entry that was pushed last. It lets kiln say how that one differs.
inline const std::string kLastEntryFile = "last.json";

// This node's, for CacheEntry::system.
std::string system_of(const probes::Facts& facts);
// For CacheEntry::adopted.
StringMap adopted_versions(const store::Store& store, Strings modules);

}  // namespace kiln::build
