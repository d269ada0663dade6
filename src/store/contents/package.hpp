#pragma once

// A package of Python, R, Perl or Rust, and the ways in which its name and its version are spelt.

#include "base/json_fwd.hpp"
#include "base/names.hpp"
#include "base/text.hpp"

namespace kiln::store {

struct Package {
  enum class Kind { pypi, cran, bioconductor, cpan, cargo };

  Kind kind = Kind::pypi;
  std::string name;
  std::string version;
  std::string licence;  // in the package's own words; empty if it states none
  bool licence_is_spdx = false;
  bool carried = false;  // it serves another package from inside, and users cannot load it
  bool in_index = true;  // false where its index may know it by another name, or not at all

  // Without its distribution's record, the version is only that of a Perl module. Perl's 0 means none.
  bool has_sure_version() const { return in_index && version != "0" && !has_lost_its_version(); }
  bool has_lost_its_version() const { return kind == Kind::pypi && version == "0.0.0"; }
  bool operator==(const Package&) const = default;
};
KILN_NAMES(Package::Kind, "pypi", "cran", "bioconductor", "cpan", "cargo")
KILN_DECLARE_JSON(Package)
using Packages = std::vector<Package>;

// The same for all spellings of a name, such as Ruamel.YAML and ruamel_yaml, or File::Path and File-Path.
std::string folded_name(const std::string& name);

// "libwww-perl" for libwww-perl-6.70.tar.gz. Empty for a file that is not named NAME-VERSION.
std::string name_in_archive(const std::string& file);

// As compare_versions(), but by the index's habits: on PyPI 1.0a1 is before 1.0, and on CPAN 1.10 is before
// 1.9.
int compare_package_versions(Package::Kind kind, const std::string& a, const std::string& b);

// Finds packages by any spelling of their names. They must outlive it.
class PackagesByName {
 public:
  explicit PackagesByName(const Packages& packages);
  std::vector<const Package*> operator[](const std::string& name) const;

 private:
  std::map<std::string, std::vector<const Package*>> packages_;
};

}  // namespace kiln::store
