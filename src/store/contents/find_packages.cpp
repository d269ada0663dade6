#include "store/contents/find_packages.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "store/contents/zip.hpp"

namespace kiln::store {
namespace {

constexpr Bytes kLongestMetadata = 256 * kKiB;

// Python's METADATA and R's DESCRIPTION both have "Key: value" lines, which go on in indented ones.
std::string metadata_field(const std::string& text, const std::string& key) {
  const std::size_t start = ("\n" + text).find("\n" + key + ":");
  if (start == text.npos) return "";
  std::size_t end = text.find('\n', start);
  while (end != text.npos && (text[end + 1] == ' ' || text[end + 1] == '\t')) end = text.find('\n', end + 1);
  return join(split(text.substr(start, end - start).substr(key.size() + 1)), " ");
}

void take_python_licence(const std::string& metadata, Package& package) {
  constexpr std::size_t kLongestName = 100;  // some put the whole text there
  static const Pattern classifier(R"((?m)^Classifier: License ::(?:.*::)? *([^:\r\n]+))");
  package.licence = metadata_field(metadata, "License-Expression");
  package.licence_is_spdx = !package.licence.empty();
  if (package.licence.empty()) package.licence = metadata_field(metadata, "License");
  if (package.licence_is_spdx ||
      (!package.licence.empty() && package.licence != "UNKNOWN" && package.licence.size() <= kLongestName))
    return;
  const Strings found = classifier.groups(metadata);
  package.licence = found.empty() ? "" : found[1];
}

// `folder` is the one from which Python would import it.
void add_python_package(const std::string& metadata, const fs::path& folder, Packages& packages) {
  Package package{Package::Kind::pypi, metadata_field(metadata, "Name"), metadata_field(metadata, "Version")};
  take_python_licence(metadata, package);
  // Such as the copies in site-packages/setuptools/_vendor, or sources that were installed with their
  // metadata.
  package.carried = !folder.native().ends_with("-packages") || contains(folder.native(), "-packages/");
  static const Pattern test_data("(^|/)(tests?|testing|examples?)(/|$)");
  if (!package.carried || !test_data.found_in(folder.native())) packages.push_back(package);
}

// pip and others keep no metadata of their copies, but a list of them.
const std::string kVendorList = R"((^|/)[^/]*(vendor|extern|third_?party)[^/]*/vendor(ed)?\.txt$)";

void add_vendored_packages(const std::string& list, Packages& packages) {
  static const Pattern entry(R"(^\s*([\w.-]+)(?:\[.*\])?==([\w.!+]+))");
  for (const auto& line : split(list, "\n")) {
    if (const Strings found = entry.groups(line); !found.empty())
      packages.push_back(
          {.kind = Package::Kind::pypi, .name = found[1], .version = found[2], .carried = true});
  }
}

bool is_python_archive(const std::string& name) {
  return name.ends_with(".egg") || name.ends_with(".whl") || name.ends_with(".pyz") ||
         name.ends_with(".pex") || (name.ends_with(".zip") && contains(name, "python"));
}

// Only an egg is installed as it is. The others carry their packages, like the wheels of ensurepip.
void add_zipped_packages(const Tree& tree, const fs::path& name, Packages& packages) {
  static const Pattern metadata(R"((^|/)EGG-INFO/PKG-INFO$|\.dist-info/METADATA$|\.egg-info/PKG-INFO$|)" +
                                kVendorList);
  StringMap members = zip_members(tree.root / name, metadata, kLongestMetadata);
  const std::string of_egg = "EGG-INFO/PKG-INFO";
  // An egg's name tells as much, where kiln cannot read it.
  if (const Strings words = split(name.stem().native(), "-");
      name.extension() == ".egg" && words.size() >= 3 && words[2].starts_with("py"))
    members.emplace(of_egg, fmt::format("Name: {}\nVersion: {}\n", words[0], words[1]));
  for (const auto& [member, text] : members) {
    if (member.ends_with(".txt")) {
      add_vendored_packages(text, packages);
    } else {
      add_python_package(text, member == of_egg ? name.parent_path() : (name / member).parent_path(),
                         packages);
    }
  }
}

void add_r_package(const fs::path& file, Packages& packages) {
  const std::string text = read_head(file, kLongestMetadata);
  const auto field = [&](const char* key) { return metadata_field(text, key); };
  // R writes `Built` as it installs. The base packages are R itself, and in no index.
  if (field("Built").empty() || field("Priority") == "base") return;
  // A few of CRAN's packages have biocViews too.
  const bool of_bioconductor =
      field("Repository") != "CRAN" &&
      (contains(text, "\nbiocViews:") || contains(field("git_url"), "bioconductor") ||
       field("Repository").starts_with("Bioconductor"));
  packages.push_back({of_bioconductor ? Package::Kind::bioconductor : Package::Kind::cran, field("Package"),
                      field("Version"), field("License")});
}

// Empty if the module states none, or computes it.
std::string version_in_perl_module(const fs::path& file) {
  static const Pattern manual(R"((?ms)^=[a-z].*?(?:^=cut|\z)|^__(?:END|DATA)__.*)");
  static const Pattern version(
      R"((?m)^[^#\n]*?(?:\$(?:\w+::)*VERSION\)?\s*=\s*(?:(?:version->\w+|qv)\(\s*)?['"]?|package +[\w:]+ +))"
      R"((v?\d[\d._]*)(?:['"]\s*\)?)?\s*(?:[;{}]|$))");
  const Strings stated = version.groups(manual.replace(read_head(file, kMiB), ""));
  return stated.empty() ? "" : stated[1];
}

// Of the module that a distribution or an extension like A-B is named after.
std::string version_of_main_module(const Tree& tree, const std::string& distribution) {
  const std::string main_file = "/" + replace_all(distribution, "-", "/") + ".pm";
  static const Pattern library(R"((^|/)(lib|lib64|perl5?|site_perl|vendor_perl|[\d.]+|\w+-linux[\w-]*)$)");
  for (const auto& name : tree.names) {
    if (name.ends_with(main_file) && library.found_in(name.substr(0, name.size() - main_file.size())))
      return version_in_perl_module(tree.root / name);
  }
  return "";
}

void add_perl_distribution(const Tree& tree, const fs::path& name, Packages& packages) {
  const fs::path file = tree.root / name;
  const Json meta = Json::parse(read_head(file, 4 * kMiB), nullptr, false);
  if (!meta.is_object()) return;
  const auto text = [](const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
  };
  Strings licences;
  for (const Json& licence : meta.value("license", Json::array())) {
    if (text(licence) != "unknown") licences.push_back(text(licence));
  }
  Package package{Package::Kind::cpan, replace_all(text(meta.value("name", Json())), "::", "-"),
                  text(meta.value("version", Json())), join(licences, ", ")};
  // MakeMaker writes 0 or nothing where it is not told the version, or cannot parse it.
  const auto is_unknown = [&] {
    return package.version.empty() || package.version == "0" || package.version == "undef";
  };
  if (is_unknown()) package.version = version_of_main_module(tree, package.name);
  if (is_unknown()) package.version = version_of_main_module(tree, name.parent_path().filename());
  if (is_unknown()) package.version = "0";
  packages.push_back(package);
}

// LIBRARY/ARCHITECTURE/auto/A/B/.packlist tells only that the main module is A::B.
void add_perl_module(const Tree& tree, const std::string& packlist, Packages& packages) {
  static const Pattern place(R"(^(.*)/auto/(.+)/\.packlist$)");
  const Strings found = place.groups(packlist);
  if (found.empty()) return;
  Package package{.kind = Package::Kind::cpan, .name = replace_all(found[2], "/", "-"), .in_index = false};
  const std::string listed = read_value(tree.root / packlist);
  const std::string main_file = "/" + found[2] + ".pm";
  for (const auto& name : tree.names) {
    if (!name.ends_with(main_file) || !contains(listed, "/" + name)) continue;
    if (const std::string stated = version_in_perl_module(tree.root / name); !stated.empty())
      package.version = stated;
  }
  packages.push_back(package);
}

// What `cargo install` has put there.
void add_installed_crates(const fs::path& file, Packages& packages) {
  static const Pattern entry(R"(^"(\S+) (\S+) \()");
  for (const auto& line : split(read_value(file), "\n")) {
    if (const Strings found = entry.groups(line); !found.empty())
      packages.push_back({Package::Kind::cargo, found[1], found[2]});
  }
}

// What went into that. A crate without a source is a part of the project itself.
void add_locked_crates(const fs::path& file, Packages& packages) {
  static const Pattern entry(R"re(^\s*name = "(.+)"\s+version = "(.+)"\s+source = "(\w+))re");
  const std::string text = replace_all(read_value(file), "[[package]]", "\f");
  for (const auto& table : split(text, "\f")) {
    if (const Strings found = entry.groups(table); !found.empty())
      packages.push_back({.kind = Package::Kind::cargo,
                          .name = found[1],
                          .version = found[2],
                          .carried = true,
                          .in_index = found[3] != "git"});
  }
}

}  // namespace

StringMap perl_distributions_in(const Tree& tree) {
  StringMap distributions;
  for (const std::string& name : tree.names) {
    if (!name.ends_with("/MYMETA.json")) continue;
    const fs::path folder = fs::path(name).parent_path();
    Packages found;
    if (folder.parent_path().filename() == ".meta") add_perl_distribution(tree, name, found);
    if (!found.empty()) distributions[folded_name(folder.filename())] = found[0].name;
  }
  return distributions;
}

Packages packages_in(const Tree& tree) {
  Packages packages;
  Strings packlists;
  static const Pattern vendor_list(kVendorList);
  for (const std::string& name : tree.names) {
    const auto above = [&](int levels) {
      fs::path folder = name;
      while (levels-- > 0) folder = folder.parent_path();
      return folder;
    };
    // kiln's easyblocks, and cpanm, keep there what a build knew of itself.
    const auto is_kept = [&](const char* file) {
      return name.ends_with(file) && above(2).filename() == ".meta";
    };
    const auto metadata = [&] { return read_head(tree.root / name, kLongestMetadata); };
    if (name.ends_with(".dist-info/METADATA") || name.ends_with(".egg-info/PKG-INFO")) {
      add_python_package(metadata(), above(2), packages);
    } else if (name.ends_with(".egg/EGG-INFO/PKG-INFO")) {
      add_python_package(metadata(), above(3), packages);
    } else if (name.ends_with(".egg-info") && is_file(tree.root / name)) {
      add_python_package(metadata(), above(1), packages);
    } else if (is_python_archive(name) && is_file(tree.root / name)) {
      add_zipped_packages(tree, name, packages);
    } else if (name.ends_with(".txt") && vendor_list.found_in(name)) {
      add_vendored_packages(metadata(), packages);
    } else if (name.ends_with("/DESCRIPTION") && is_file(tree.root / name)) {
      add_r_package(tree.root / name, packages);
    } else if (is_kept("/MYMETA.json")) {
      add_perl_distribution(tree, name, packages);
    } else if (name.ends_with("/.packlist")) {
      packlists.push_back(name);
    } else if (name == ".crates.toml") {
      add_installed_crates(tree.root / name, packages);
    } else if (is_kept("/Cargo.lock")) {
      add_locked_crates(tree.root / name, packages);
    }
  }
  const StringMap recorded = packlists.empty() ? StringMap{} : perl_distributions_in(tree);
  Packages modules;
  for (const auto& packlist : packlists) add_perl_module(tree, packlist, modules);
  for (const Package& module : modules) {
    const std::string name = folded_name(module.name);
    if (std::none_of(recorded.begin(), recorded.end(), [&](const auto& entry) {
          return entry.first == name || folded_name(entry.second) == name;
        }))
      packages.push_back(module);
  }
  // Of a package that is there twice, the copy that users load counts.
  std::map<std::string, Package> sorted;
  for (Package& package : packages) {
    if (package.name.empty()) continue;
    for (std::string* text : {&package.name, &package.version, &package.licence}) *text = printable(*text);
    const std::string key = join({name_of(package.kind), folded_name(package.name), package.version}, " ");
    if (!sorted.emplace(key, package).second && !package.carried) sorted[key] = package;
  }
  packages.clear();
  for (const auto& entry : sorted) packages.push_back(entry.second);
  return packages;
}

}  // namespace kiln::store
