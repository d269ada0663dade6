#include "site/listed_parts.hpp"

namespace kiln::site {
namespace {

std::string index_of_easyblock(const std::string& easyblock) {
  if (contains(easyblock, "PythonPackage") || contains(easyblock, "PythonBundle")) return "pypi";
  if (easyblock == "PerlModule" || easyblock == "PerlBundle") return "cpan";
  if (easyblock.starts_with("Ruby")) return "gem";
  return easyblock == "RPackage" ? "cran" : "";
}

std::string with_name_and_version(const std::string& text, const std::string& name,
                                  const std::string& version) {
  return replace_all(replace_all(replace_all(text, "%(name)s", name), "%(namelower)s", lower(name)),
                     "%(version)s", version);
}

// `layers` are the places that may hold a key of that part, the nearest first.
const Value& key_among(const std::vector<const Value*>& layers, const char* key) {
  for (const Value* layer : layers) {
    if (!(*layer)[key].is_null()) return (*layer)[key];
  }
  return (*layers[0])[key];
}

// The index's name for a package is that of its archive there.
void name_by_archive(Contained& part, const std::vector<const Value*>& layers, const Value& recipe) {
  const Value& stated = key_among(layers, "source_urls");
  const Strings urls = (stated.is_null() ? recipe["source_urls"] : stated).as_texts();
  const auto count = [&](const char* word) {
    return std::count_if(urls.begin(), urls.end(),
                         [&](const std::string& url) { return contains(url, word); });
  };
  if (part.index == "cran" && count("bioconductor") > 0)
    part.index = count("bioconductor") == std::ssize(urls) ? "bioconductor" : "";
  if (part.index != "pypi" && part.index != "cpan") return;

  const std::vector<Value> sources = key_among(layers, "sources").as_list();
  const Value& source = sources.empty() ? key_among(layers, "source_tmpl") : sources[0];
  const std::string& file = !source.is_map()                        ? source.text
                            : source["download_filename"].is_text() ? source["download_filename"].text
                                                                    : source["filename"].text;
  const std::string name = source.is_null()
                               ? replace_all(part.name, "::", "-")
                               : store::name_in_archive(with_name_and_version(file, part.name, part.version));
  // A repository's archive is named after the repository.
  if (name.empty() || count("git") > 0 || source["git_config"].is_map()) return part.index.clear();
  if (name != part.name) part.listed_as = std::exchange(part.name, name);
}

void add_listed_crates(const Value& keys, std::vector<Contained>& parts) {
  for (const Value& crate : keys["crates"].items) {
    // One with more words is from a git repository.
    if (crate.items.size() >= 2)
      parts.push_back({.name = crate.items[0].text,
                       .version = crate.items[1].text,
                       .role = Contained::Role::crate,
                       .index = crate.items.size() == 2 ? "cargo" : "",
                       .carried = true});
  }
}

}  // namespace

std::vector<Contained> parts_listed_in(const Value& recipe) {
  const std::string& name = recipe["name"].text;
  const std::string& version = recipe["version"].text;
  const std::string& easyblock = recipe["easyblock"].text;
  std::vector<Contained> parts;
  if (const std::string index = index_of_easyblock(easyblock);
      !index.empty() && !contains(easyblock, "Bundle"))
    name_by_archive(parts.emplace_back(Contained{name, version, Contained::Role::package, index}), {&recipe},
                    recipe);
  add_listed_crates(recipe, parts);

  std::string usual = index_of_easyblock(
      recipe["exts_defaultclass"].is_text() ? recipe["exts_defaultclass"].text : easyblock);
  if (usual.empty()) usual = value_of({{"Python", "pypi"}, {"R", "cran"}, {"Perl", "cpan"}}, name);
  for (const Contained::Role role : {Contained::Role::component, Contained::Role::extension}) {
    const bool is_extension = role == Contained::Role::extension;
    for (const Value& entry : recipe[is_extension ? "exts_list" : "components"].items) {
      if (entry.items.size() < 2) continue;  // it comes with the software, and is only checked
      const Value& keys = entry.items.back();
      Contained part{with_name_and_version(entry.items[0].text, name, version),
                     with_name_and_version(entry.items[1].text, name, version), role,
                     index_of_easyblock(keys["easyblock"].text)};
      if (part.index.empty() && is_extension) part.index = usual;
      name_by_archive(
          part, {&keys, &recipe[is_extension ? "exts_default_options" : "default_component_specs"]}, recipe);
      parts.push_back(part);
      add_listed_crates(keys, parts);
    }
  }
  return parts;
}

}  // namespace kiln::site
