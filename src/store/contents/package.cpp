#include "store/contents/package.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/version.hpp"

namespace kiln::store {
namespace {

// To Perl, 1.0203 is v1.20.300.
std::string perl_version_with_dots(const std::string& version) {
  static const Pattern decimal(R"(^(\d+)\.([\d_]+)$)");
  const Strings found = decimal.groups(version);
  if (found.empty()) return version;
  std::string dotted = found[1];
  const std::string fraction = replace_all(found[2], "_", "");
  for (std::size_t at = 0; at < fraction.size(); at += 3) dotted += "." + (fraction + "00").substr(at, 3);
  return dotted;
}

std::string comparable_version(Package::Kind kind, std::string version) {
  if (kind == Package::Kind::cpan) version = perl_version_with_dots(version);
  if (version.starts_with("v")) version.erase(0, 1);
  version.resize(std::min(version.find('+'), version.size()));  // what follows only names the build
  if (kind != Package::Kind::pypi) return version;
  static const Pattern alpha(R"((\d)[._-]?a(\d|$))");
  static const Pattern beta(R"((\d)[._-]?b(\d|$))");
  return beta.replace(alpha.replace(version, R"(\1alpha\2)"), R"(\1beta\2)");
}

}  // namespace

KILN_JSON(Package, kind, name, version, licence, licence_is_spdx, carried, in_index)

std::string folded_name(const std::string& name) { return join(split(lower(name), "-_.:"), "-"); }

std::string name_in_archive(const std::string& file) {
  static const Pattern form(R"(^([A-Za-z][\w.+-]*?)[-_]v?\d+(?:[.-]|_\d))");
  const Strings found = form.groups(fs::path(file).filename().native());
  return found.empty() ? "" : found[1];
}

int compare_package_versions(Package::Kind kind, const std::string& a, const std::string& b) {
  return compare_versions(comparable_version(kind, a), comparable_version(kind, b));
}

PackagesByName::PackagesByName(const Packages& packages) {
  for (const Package& package : packages) packages_[folded_name(package.name)].push_back(&package);
}

std::vector<const Package*> PackagesByName::operator[](const std::string& name) const {
  const auto found = packages_.find(folded_name(name));
  return found == packages_.end() ? std::vector<const Package*>{} : found->second;
}

}  // namespace kiln::store
