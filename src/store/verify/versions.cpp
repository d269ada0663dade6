#include "store/verify/versions.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"
#include "store/verify/checks.hpp"

namespace kiln::store {
namespace {

// By folded name. A bundle may install an old version first, to build the one that stays.
StringMap versions_in_kept_recipe(const fs::path& tree) {
  const fs::path file = record_file(tree).replace_filename("resolved.yaml");
  const auto recipe = parse_yaml(read_value(file), file);
  if (!recipe) return {};
  const std::string& name = (*recipe)["name"].text;
  const std::string& version = (*recipe)["version"].text;
  const auto filled = [&](const Value& value) {
    return replace_all(replace_all(replace_all(value.text, "%(name)s", name), "%(namelower)s", name),
                       "%(version)s", version);
  };
  StringMap versions;
  // Other software, such as a library with Python bindings, may number those as it likes.
  if (has(Strings{"PythonPackage", "CargoPythonPackage", "RPackage", "PerlModule"},
          (*recipe)["easyblock"].text))
    versions[folded_name(name)] = version;
  for (const Value& entry : (*recipe)["exts_list"].items) {
    if (entry.items.size() >= 2) versions[folded_name(filled(entry.items[0]))] = filled(entry.items[1]);
  }
  return versions;
}

Strings unlike_the_recipe(const fs::path& tree, const InstallRecord& record, const Packages& packages) {
  const PackagesByName by_name(packages);
  Strings faults;
  for (const auto& [name, stated] : versions_in_kept_recipe(tree)) {
    std::string fault;
    bool fits = is_excused(record.excused, name);
    for (const Package* package : by_name[name]) {
      if (package->carried || !package->has_sure_version()) continue;
      fits = fits || judge_version(stated, *package) != probes::Status::failed;
      fault =
          fmt::format("{} is {}, and its recipe says {}", package->name, package->version, printable(stated));
    }
    if (!fits && !fault.empty()) faults.push_back(fault);
  }
  return faults;
}

Strings unlike_the_record(const Packages& recorded, const Packages& packages) {
  const PackagesByName by_name(recorded);
  Strings faults;
  for (const Package& package : packages) {
    Strings versions;
    for (const Package* then : by_name[package.name]) {
      if (then->kind == package.kind && !then->carried && !then->version.empty() && then->version != "0")
        versions.push_back(then->version);
    }
    if (!package.carried && !versions.empty() && !has(versions, package.version))
      faults.push_back(
          fmt::format("{} is {}, and was installed as {}", package.name, package.version, versions[0]));
  }
  return faults;
}

}  // namespace

// Some recipes give a snapshot a date or a commit for a version. That says nothing of the package's own.
probes::Status judge_version(const std::string& stated, const Package& package) {
  const auto same = [&](const std::string& a, const std::string& b) {
    return compare_package_versions(package.kind, a, b) == 0;
  };
  if (same(stated, package.version)) return probes::Status::passed;
  static const Pattern of_r(R"(^\d{1,4}(?:[.-]\d{1,7})*)");
  static const Pattern of_others(R"(^v?\d{1,4}(?:\.\d{1,7})*)");
  static const Pattern candidate(R"((\.?(a|b|rc)[1-9]\d*)?)");
  static const Pattern year(R"(^(19|20)\d\d)");
  static const Pattern day(R"(\d{8}(\.\d+)*)");
  const bool is_r = package.kind == Package::Kind::cran || package.kind == Package::Kind::bioconductor;
  const auto numbers = [&](const std::string& version) {
    return version.substr(0, (is_r ? of_r : of_others).length_at_start(version));
  };
  const auto is_release = [&](const std::string& version) {
    return !numbers(version).empty() && candidate.matches(version.substr(numbers(version).size()));
  };
  if (day.matches(stated) && day.matches(package.version)) return probes::Status::failed;
  for (const char* mark : {".post", "+"}) {  // +cpu is not +cu121
    if (contains(stated, mark) && contains(package.version, mark)) return probes::Status::failed;
  }
  // A build from a repository calls 2.1.0 something like 2.1.0a0+git1f2e or 2.1.0.dev0.
  if ((!is_release(stated) || !is_release(package.version)) && !numbers(stated).empty() &&
      same(numbers(stated), numbers(package.version)))
    return probes::Status::passed;
  return is_release(stated) && year.found_in(stated) == year.found_in(package.version)
             ? probes::Status::failed
             : probes::Status::warning;
}

probes::Finding judge_installed_versions(const fs::path& tree, const InstallRecord& record,
                                         const Packages& packages) {
  return finding_of("versions", "those of its recipe",
                    record.contents ? unlike_the_record(record.contents->packages, packages)
                                    : unlike_the_recipe(tree, record, packages),
                    {}, "as stated", "kiln build --rebuild " + record.module);
}

}  // namespace kiln::store
