#include "site/contents.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"
#include "recipes/recipe/document.hpp"

namespace kiln::site {
namespace {

std::string index_of_easyblock(const std::string& easyblock) {
  if (contains(easyblock, "Python")) return "pypi";
  if (easyblock.starts_with("Perl")) return "cpan";
  if (easyblock.starts_with("Ruby")) return "gem";
  return easyblock == "RPackage" ? "cran" : "";
}

void add_crates_of(const Value& keys, Described& described) {
  for (const Value& crate : keys["crates"].items) {
    // One with more words is from a git repository.
    if (crate.items.size() >= 2)
      described.parts.push_back({crate.items[0].text, crate.items[1].text, Contained::Role::crate,
                                 crate.items.size() == 2 ? "cargo" : ""});
  }
}

void add_parts_of(const Value& recipe, Described& described) {
  const auto filled = [&](const Value& value) {
    return replace_all(replace_all(replace_all(value.text, "%(name)s", recipe["name"].text), "%(namelower)s",
                                   lower(recipe["name"].text)),
                       "%(version)s", recipe["version"].text);
  };
  const std::string usual = index_of_easyblock(
      recipe[recipe["exts_defaultclass"].is_text() ? "exts_defaultclass" : "easyblock"].text);
  const std::string own = recipe["name"].text == "Python" ? "pypi"
                          : recipe["name"].text == "R"    ? "cran"
                          : recipe["name"].text == "Perl" ? "cpan"
                                                          : "";
  add_crates_of(recipe, described);
  for (const auto& [key, role] :
       {std::pair{"components", Contained::Role::component}, {"exts_list", Contained::Role::extension}}) {
    for (const Value& entry : recipe[key].items) {
      if (entry.items.size() < 2) continue;  // it comes with the software, and is only checked
      const Value& keys = entry.items.back();
      std::string index = index_of_easyblock(keys["easyblock"].text);
      if (index.empty() && role == Contained::Role::extension) index = usual.empty() ? own : usual;
      described.parts.push_back({filled(entry.items[0]), filled(entry.items[1]), role, index});
      add_crates_of(keys, described);
    }
  }
}

Described describe_own(const fs::path& tree) {
  const auto record = store::load_record(tree);
  if (!record) return {.doubt = record.error().message};
  const store::ModuleSpec& spec = record->spec;
  Described described{spec.version, spec.description, spec.homepage, spec.category};
  const fs::path resolved = store::record_file(tree).replace_filename("resolved.yaml");
  const auto text = read_file(resolved);
  static const Pattern easyblock("(?m)^easyblock: (.*)");
  static const Pattern of_interest("(?m)^(exts_list|components|crates):");
  if (const Strings found = easyblock.groups(text.value_or(""));
      !found.empty() && !contains(found[1], "Bundle"))
    described.index = index_of_easyblock(found[1]);
  if (text && (of_interest.found_in(*text) || !record->foreign_module.empty())) {
    const auto recipe = parse_yaml(*text, resolved);
    if (!recipe) described.doubt = recipe.error().describe();
    if (recipe) add_parts_of(*recipe, described);
    if (recipe && !record->foreign_module.empty()) {
      described.description = (*recipe)["description"].text;
      described.homepage = (*recipe)["homepage"].text;
      described.category = (*recipe)["moduleclass"].text;
    }
  } else if (!text) {
    described.doubt = "it has not kept its recipe";
    for (const auto& extension :
         split(value_of(spec.variables, "EBEXTSLIST" + variable_stem(spec.name)), ",")) {
      const std::size_t hyphen = std::min(extension.rfind('-'), extension.size());
      described.parts.push_back(
          {extension.substr(0, hyphen), extension.substr(std::min(hyphen + 1, extension.size()))});
    }
  }
  for (const recipes::Input& input : store::load_inputs(tree).value_or(recipes::Inputs{}).items) {
    if (input.kind != recipes::InputKind::file) continue;
    if (input.part.empty()) described.files[input.name] = input.value;
    for (Contained& part : described.parts) {
      if (part.name == input.part && part.role != Contained::Role::crate) part.sources.push_back(input.value);
    }
  }
  return described;
}

Described describe_easybuilds(const fs::path& tree, const recipes::EasyblockSet& easyblocks) {
  const std::vector<fs::path> files = glob_paths(tree, "easybuild/*.eb");
  if (files.empty()) return {.doubt = "it has not kept its recipe"};
  const auto recipe = recipes::read_document(files[0], easyblocks.constants(), easyblocks);
  if (!recipe) return {.doubt = recipe.error().describe()};
  const Value& keys = *recipe;
  Described described{keys["version"].text, keys["description"].text, keys["homepage"].text,
                      keys["moduleclass"].text};
  if (!contains(keys["easyblock"].text, "Bundle"))
    described.index = index_of_easyblock(keys["easyblock"].text);
  add_parts_of(keys, described);
  return described;
}

}  // namespace

Described describe_install(const store::Store& store, const store::Install& install,
                           const recipes::EasyblockSet& easyblocks) {
  const fs::path tree = store.tree(install.module);
  Described described =
      install.tool == store::Install::Tool::kiln ? describe_own(tree) : describe_easybuilds(tree, easyblocks);
  described.description = join(split(described.description), " ");
  if (described.version.empty()) described.version = fs::path(install.module).filename();
  return described;
}

}  // namespace kiln::site
