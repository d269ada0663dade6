#pragma once

#include "base/units.hpp"
#include "base/value.hpp"
#include "check/os_packages.hpp"
#include "recipe/test_spec.hpp"

namespace kiln {

struct Toolchain {
  std::string name = "system";
  std::string version = "system";

  bool is_system() const { return lower(name) == "system"; }
  // "-foss-2024a" as it stands in a module's version; empty for the system's.
  std::string label() const { return is_system() ? "" : "-" + name + "-" + version; }
  std::string module() const { return name + "/" + version; }
  bool operator==(const Toolchain&) const = default;
};

struct Dependency {
  std::string name;
  std::string version;  // empty for the newest
  std::string versionsuffix;
  std::optional<Toolchain> toolchain;  // otherwise the recipe's own, or one below it
  bool build_only = false;
  bool external = false;  // `name` is a module that the site provides
  Position where;
};

struct Source {
  std::string filename;
  std::string download_filename;
  Strings urls;     // folders, tried in order
  fs::path folder;  // a local folder to copy, instead of a file
  std::string extract_cmd;
  std::string alt_location;  // the software in whose folder of the recipe path it lies
  Strings checksums;         // SHA-256; any one will do
  Position where;
};

struct Patch {
  Source file;
  std::optional<int> level;
  std::string folder;  // below the sources: where to apply it, or where to copy it
  bool copy = false;
};

// The folder that EasyBuild files a name under, in its collection and among sources.
inline std::string letter_folder(const std::string& name) {
  const char first = lower(name)[0];
  return {first >= 'a' && first <= 'z' ? first : '0'};
}

struct Recipe {
  fs::path file;
  std::string name;
  std::string version;
  Toolchain toolchain;
  std::string easyblock;
  std::vector<Dependency> dependencies;
  std::vector<OsDependency> os_dependencies;
  std::vector<Source> sources;
  std::vector<Patch> patches;
  std::vector<TestSpec> tests;
  Value keys;  // every key as written, with constants and early templates resolved
  Strings constants_used;
  std::string architecture;  // that it was read for, like x86_64
  // It is an .eb file, or was imported from one: EasyBuild's defaults hold, and what kiln cannot build is no
  // fault in the file but is listed in `unsupported`.
  bool follows_easybuild = false;
  Strings unsupported;  // like "the parameter 'modaliases'"; see unsupported_in() for the whole list
  Value written;        // the keys before templates, if it has components or extensions to hand them to
  std::optional<Toolchain> written_toolchain;  // when --try-toolchain has replaced it

  const std::string& text(std::string_view key) const { return keys[key].text; }
  Strings texts(std::string_view key) const { return keys[key].as_texts(); }
  bool flag(std::string_view key, bool otherwise = false) const {
    return keys[key].as_bool().value_or(otherwise);
  }
  // Whether that switch of `toolchainopts` is on.
  bool opts_for(std::string_view option) const {
    return keys["toolchainopts"][option].as_bool().value_or(false);
  }

  // 0 unless it is stated.
  Bytes largest_job() const {
    return keys["largest_job"].is_text() ? parse_size(text("largest_job")).value_or(0) : 0;
  }

  // "1.10-foss-2024a-CUDA"
  std::string full_version() const {
    return text("versionprefix") + version + toolchain.label() + text("versionsuffix");
  }
  std::string variant() const { return name + text("versionsuffix"); }
  std::string module() const { return name + "/" + full_version(); }
};

}  // namespace kiln
