#include "site/described.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"
#include "recipes/recipe/document.hpp"
#include "site/listed_parts.hpp"

namespace kiln::site {
namespace {

Described describe_by_keys(const Value& keys) {
  return {.version = keys["version"].text,
          .description = keys["description"].text,
          .homepage = keys["homepage"].text,
          .category = keys["moduleclass"].text,
          .licence = keys["software_license"].text,
          .parts = parts_listed_in(keys)};
}

Described describe_own(const fs::path& tree) {
  const auto record = store::load_record(tree);
  if (!record) return {.doubt = record.error().message};
  const store::ModuleSpec& spec = record->spec;
  Described described;
  const fs::path resolved = store::record_file(tree).replace_filename("resolved.yaml");
  const auto text = read_file(resolved);
  // To parse each recipe would take most of the time.
  static const Pattern of_interest(
      "(?m)^((exts_list|components|crates|software_license):|easyblock: .*(Package|Module|Gem))");
  if (text && (of_interest.found_in(*text) || !record->foreign_module.empty())) {
    const auto recipe = parse_yaml(*text, resolved);
    described = recipe ? describe_by_keys(*recipe) : Described{.doubt = recipe.error().describe()};
  } else if (!text) {
    described.doubt = "it has not kept its recipe";
    for (const auto& extension :
         split(value_of(spec.variables, "EBEXTSLIST" + variable_stem(spec.name)), ",")) {
      const std::size_t hyphen = std::min(extension.rfind('-'), extension.size());
      described.parts.push_back(
          {extension.substr(0, hyphen), extension.substr(std::min(hyphen + 1, extension.size()))});
    }
  }
  described.version = spec.version;
  if (record->foreign_module.empty()) {
    described.description = spec.description;
    described.homepage = spec.homepage;
    described.category = spec.category;
  }
  for (const recipes::Input& input : store::load_inputs(tree).value_or(recipes::Inputs{}).items) {
    if (input.kind != recipes::InputKind::file) continue;
    if (input.part.empty()) described.files[input.name] = input.value;
    for (Contained& part : described.parts) {
      if ((part.listed_as.empty() ? part.name : part.listed_as) == input.part &&
          part.role != Contained::Role::crate)
        part.sources.push_back(input.value);
    }
  }
  return described;
}

Described describe_easybuilds(const fs::path& tree, const recipes::EasyblockSet& easyblocks) {
  const std::vector<fs::path> files = glob_paths(tree, "easybuild/*.eb");
  if (files.empty()) return {.doubt = "it has not kept its recipe"};
  const auto recipe = recipes::read_document(files[0], easyblocks.constants(), easyblocks);
  return recipe ? describe_by_keys(*recipe) : Described{.doubt = recipe.error().describe()};
}

// R's packages come from two indexes.
std::string language_of(const std::string& index) { return index == "bioconductor" ? "cran" : index; }

// Null if the files show none that is this part.
const store::Package* package_behind(const Contained& part, const store::PackagesByName& by_name) {
  const bool is_crate = part.role == Contained::Role::crate;
  const store::Package* of_another_version = nullptr;
  for (const auto& name : {part.listed_as, part.name}) {
    for (const store::Package* package : by_name[name]) {
      const bool fits_index = language_of(part.index) == language_of(name_of(package->kind));
      if (is_crate ? package->kind != store::Package::Kind::cargo
                   : package->carried || (!fits_index && !part.index.empty()))
        continue;
      if (store::compare_package_versions(package->kind, package->version, part.version) == 0) return package;
      // A component, or one of a crate's several versions, may be other software of that name.
      if (!is_crate && (fits_index || part.role != Contained::Role::component)) of_another_version = package;
    }
  }
  return of_another_version;
}

void take_from_package(const store::Package& package, Contained& part) {
  if (part.listed_as.empty()) part.listed_as = part.name;
  part.name = package.name;
  if (part.listed_as == part.name) part.listed_as.clear();
  const bool is_unknown = package.has_lost_its_version()
                              ? part.version != package.version
                              : package.version == "0" && package.kind == store::Package::Kind::cpan;
  part.version = is_unknown ? "" : package.version;
  part.index = package.in_index ? name_of(package.kind) : "";
  part.licence = package.licence;
  part.licence_is_spdx = package.licence_is_spdx;
}

// Of an extension that is listed twice, the last stays. If the files show both, Contents add the other again.
void drop_superseded(std::vector<Contained>& parts) {
  std::set<std::string> later;
  for (std::size_t i = parts.size(); i-- > 0;) {
    const Contained& part = parts[i];
    const std::string& name = part.listed_as.empty() ? part.name : part.listed_as;
    if (part.role == Contained::Role::extension && !later.insert(name).second)
      parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

// Where the recipe and the files differ, the files are right.
void correct_by_contents(const store::Packages& packages, std::vector<Contained>& parts) {
  const store::PackagesByName by_name(packages);
  std::set<std::string> languages;
  for (const store::Package& package : packages) {
    if (package.in_index && !package.carried && package.kind != store::Package::Kind::cargo)
      languages.insert(language_of(name_of(package.kind)));
  }
  std::set<const store::Package*> listed;
  for (Contained& part : parts) {
    const store::Package* package = package_behind(part, by_name);
    listed.insert(package);
    if (package != nullptr && package->in_index) take_from_package(*package, part);
    if (package != nullptr || !languages.contains(language_of(part.index))) continue;
    // It is there under a name that the recipe does not show, and is added below.
    part.index.clear();
    if (!part.listed_as.empty()) part.name = std::exchange(part.listed_as, "");
  }
  for (const store::Package& package : packages) {
    if (listed.contains(&package)) continue;
    const bool is_crate = package.kind == store::Package::Kind::cargo && package.carried;
    take_from_package(package, parts.emplace_back(Contained{
                                   .name = package.name,
                                   .role = is_crate ? Contained::Role::crate : Contained::Role::package,
                                   .carried = package.carried}));
  }
}

}  // namespace

store::Inventory examined_inventory(const store::Store& store, build::World& world) {
  return store::inventory_with_contents(store, [&](const std::string& line) { world.tell(line); });
}

Described describe_install(const store::Store& store, const store::Install& install,
                           const recipes::EasyblockSet& easyblocks) {
  const fs::path tree = store.tree(install.module);
  Described described =
      install.tool == store::Install::Tool::kiln ? describe_own(tree) : describe_easybuilds(tree, easyblocks);
  described.description = join(split(described.description), " ");
  if (described.version.empty()) described.version = fs::path(install.module).filename();
  const bool is_a_package = !described.parts.empty() && described.parts[0].role == Contained::Role::package;
  const store::Contents& contents = install.contents.value();
  drop_superseded(described.parts);
  correct_by_contents(contents.packages, described.parts);
  if (!contents.unread.empty())
    described.doubt =
        "kiln cannot read " + printable((tree / contents.unread[0]).lexically_normal().native());
  if (!is_a_package) return described;

  // Scanners go by a component's name and version. So the install stands for its package only if it has both.
  const Contained own = described.parts[0];
  if (own.index.empty() || (lower(own.name) == lower(install.name()) && own.version == described.version)) {
    described.parts.erase(described.parts.begin());
    described.index = own.index;
    if (!own.licence.empty())
      std::tie(described.licence, described.licence_is_spdx) = std::tie(own.licence, own.licence_is_spdx);
  }
  return described;
}

}  // namespace kiln::site
