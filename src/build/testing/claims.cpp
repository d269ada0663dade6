#include "build/testing/claims.hpp"

#include "base/pattern.hpp"
#include "recipes/recipe/parts.hpp"
#include "store/verify/checks.hpp"
#include "store/verify/versions.hpp"

namespace kiln::build {
namespace {

using PackageKind = store::Package::Kind;

// A recipe or a part of one that is a package, with what the install holds of it.
struct Claim {
  const recipes::Recipe* by;
  std::vector<const store::Package*> held;
  bool is_a_guess = false;  // the names have nothing in common
};

std::vector<const store::Package*> loadable(std::vector<const store::Package*> packages) {
  std::erase_if(packages, [](const store::Package* package) { return package->carried; });
  return packages;
}

// One Python package that the recipe does not name, and one name without a package, belong together.
void match_the_last_two(std::vector<Claim>& claims, const store::Packages& packages) {
  std::vector<const store::Package*> unclaimed;
  for (const store::Package& package : packages) {
    if (package.kind == PackageKind::pypi && !package.carried) unclaimed.push_back(&package);
  }
  std::vector<Claim*> open;
  for (Claim& claim : claims) {
    for (const store::Package* package : claim.held) std::erase(unclaimed, package);
    if (claim.held.empty()) open.push_back(&claim);
  }
  if (open.size() != 1 || unclaimed.size() != 1 || open[0]->by->kind == nullptr ||
      !recipes::easyblock_for(*open[0]->by).needs_python)
    return;
  const std::string stated = store::folded_name(open[0]->by->name);
  const std::string found = store::folded_name(unclaimed[0]->name);
  *open[0] = {open[0]->by, unclaimed, !contains(stated, found) && !contains(found, stated)};
}

// Other software, such as a library with Python bindings, may number those as it likes.
std::vector<Claim> claims_of(const recipes::Recipe& recipe, const store::Packages& packages,
                             const StringMap& distributions = {}) {
  const auto archive_of = [](const recipes::Recipe& one) {
    return one.sources.empty() ? "" : store::folded_name(store::name_in_archive(one.sources[0].filename));
  };
  // A bundle may install an old version first, to build the one that stays.
  std::map<std::string, const recipes::Recipe*> last;
  std::map<std::string, const recipes::Recipe*> last_of_archive;
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    if (one->kind == nullptr || one->kind->builds_extensions)
      last[store::folded_name(one->name)] = last_of_archive[archive_of(*one)] = one;
  }
  const store::PackagesByName by_name(packages);
  std::vector<Claim> claims;
  for (const auto& entry : last) {
    const recipes::Recipe& one = *entry.second;
    Claim claim{&one, loadable(by_name[one.name])};
    // Where the recipe has a name of its own for it, the archive has the index's.
    const std::string other = archive_of(one);
    if (claim.held.empty() && !last.contains(other)) claim.held = loadable(by_name[other]);
    // Two of Perl's modules may come in two versions of one distribution.
    if (last_of_archive[other]->version != one.version && !claim.held.empty() &&
        store::folded_name(claim.held[0]->name) == other)
      claim.held.clear();
    if (claim.held.empty()) claim.held = loadable(by_name[value_of(distributions, entry.first)]);
    claims.push_back(claim);
  }
  match_the_last_two(claims, packages);
  return claims;
}

std::string how_to_excuse(const std::string& name) {
  return "; or add " + name + " to the recipe's `excused`";
}

std::optional<probes::Finding> judge_claim(const Claim& claim, const Strings& excused) {
  std::optional<probes::Finding> finding;
  for (const store::Package* package : claim.held) {
    if (!package->has_sure_version()) continue;
    probes::Status status = store::judge_version(claim.by->version, *package);
    // Only EasyBuild knows whether that easyblock builds a package, or software with bindings.
    if (status == probes::Status::failed && claim.by->kind == nullptr &&
        claim.by->role != recipes::PartRole::extension)
      status = probes::Status::warning;
    if (status == probes::Status::failed && claim.is_a_guess) status = probes::Status::warning;
    if (status == probes::Status::passed || store::is_excused(excused, package->name)) return std::nullopt;
    finding = {"version of " + package->name, status, claim.by->version + ", as in the recipe",
               package->version,
               "give the recipe the version of its source, or the source of its version" +
                   how_to_excuse(package->name)};
  }
  return store::is_excused(excused, claim.by->name) ? std::nullopt : finding;
}

}  // namespace

Strings excused_in(const recipes::Recipe& recipe) {
  Strings excused;
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    for (const auto& name : one->sanity.excused) add_once(excused, name);
  }
  return excused;
}

probes::Findings judge_versions(const recipes::Recipe& recipe, const recipes::Easyblock& block,
                                const store::Packages& packages, const StringMap& distributions) {
  Strings excused = excused_in(recipe);
  probes::Findings findings;
  for (const Claim& claim : claims_of(recipe, packages, distributions)) {
    if (const auto finding = judge_claim(claim, excused)) findings.push_back(*finding);
    for (const store::Package* package : claim.held) {
      if (claim.by->version == "0.0.0") excused.push_back(package->name);
    }
  }
  append(excused, block.unversioned_packages);
  for (const store::Package& package : packages) {
    if (!package.has_lost_its_version() || package.carried || store::is_excused(excused, package.name))
      continue;
    findings.push_back(
        {"version of " + package.name,
         block.pip_check == recipes::PipCheck::none ? probes::Status::warning : probes::Status::failed,
         "that of its recipe", "0.0.0, which meets no requirement",
         "give it its version in preinstallopts" + how_to_excuse(package.name)});
  }
  return findings;
}

Strings extensions_to_declare(const recipes::Recipe& recipe, const store::Packages& packages) {
  // A module tool splits the list at commas and blanks.
  static const Pattern plain(R"([\w.:+-]+/[\w.:+!~-]+)");
  std::set<std::string> declared;
  const auto declare = [&](const std::string& name, const std::string& version) {
    if (lower(name) != lower(recipe.name) && plain.matches(name + "/" + version))
      declared.insert(name + "/" + version);
  };
  for (const store::Package& package : packages) {
    if (!package.carried && package.kind != PackageKind::cargo && package.version != "0")
      declare(package.name, package.version);
  }
  for (const Claim& claim : claims_of(recipe, packages)) {
    if (claim.by->role != recipes::PartRole::extension) continue;
    if (claim.held.empty() || claim.held[0]->version.empty() || claim.held[0]->version == "0") {
      declare(claim.by->name, claim.by->version);
    } else if (lower(claim.held[0]->name) != lower(claim.by->name)) {
      declare(claim.by->name, claim.held[0]->version);
    }
  }
  return {declared.begin(), declared.end()};
}

void add_crates_of_recipe(const recipes::Recipe& recipe, store::Packages& packages) {
  for (const recipes::Recipe* part : recipes::parts_of(recipe).in_order())
    add_crates_of_recipe(*part, packages);
  for (const Value& crate : recipe.document["crates"].items) {
    const Strings words = crate.as_texts();  // with more than two, it is from a git repository
    const auto is_it = [&](const store::Package& package) {
      return package.kind == PackageKind::cargo && package.name == words[0] && package.version == words[1];
    };
    if (words.size() >= 2 && std::none_of(packages.begin(), packages.end(), is_it))
      packages.push_back({.kind = PackageKind::cargo,
                          .name = words[0],
                          .version = words[1],
                          .carried = true,
                          .in_index = words.size() == 2});
  }
}

}  // namespace kiln::build
