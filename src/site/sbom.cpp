#include "site/sbom.hpp"

#include <set>

#include "base/installation.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "store/built_on.hpp"

namespace kiln::site {
namespace {

std::string percent_encoded(const std::string& text) {
  std::string encoded;
  for (const unsigned char c : text)
    encoded += std::isalnum(c) || contains(".-_~", std::string(1, static_cast<char>(c)))
                   ? std::string(1, static_cast<char>(c))
                   : fmt::format("%{:02X}", c);
  return encoded;
}

std::string package_url(const std::string& index, std::string name, const std::string& version) {
  if (index == "pypi") name = replace_all(lower(name), "_", "-");
  return fmt::format("pkg:{}/{}{}{}", index.empty() ? "generic" : index, percent_encoded(name),
                     version.empty() ? "" : "@", percent_encoded(version));
}

Json sbom_property(const std::string& name, const std::string& value) {
  return {{"name", "kiln:" + name}, {"value", value}};
}

// Of a Contained or a Described.
void add_licence(const auto& software, Json& component) {
  if (software.licence.empty()) return;
  component["licenses"].push_back(software.licence_is_spdx ? Json{{"expression", software.licence}}
                                                           : Json{{"license", {{"name", software.licence}}}});
}

Json part_component(const Contained& part, const std::string& reference) {
  Json component{{"type", "library"},
                 {"bom-ref", reference},
                 {"name", part.name},
                 {"version", part.version},
                 {"purl", package_url(part.index, part.name, part.version)}};
  component["properties"].push_back(sbom_property("role", name_of(part.role)));
  if (!part.listed_as.empty()) component["properties"].push_back(sbom_property("listed-as", part.listed_as));
  add_licence(part, component);
  for (const auto& sum : part.sources) component["properties"].push_back(sbom_property("source-sha256", sum));
  return component;
}

// `parts` gets the references of what it contains.
Json install_component(const store::Store& store, const store::Install& install, const Described& described,
                       Strings& parts) {
  static const Pattern plain_url(R"(https?://[\w.~:/?#@!$&'()*+,;=-]+)");
  Json component{{"type", "application"},
                 {"bom-ref", install.module},
                 {"name", install.name()},
                 {"version", described.version},
                 {"purl", package_url(described.index, install.name(), described.version)}};
  add_licence(described, component);
  if (!described.description.empty()) component["description"] = described.description;
  if (plain_url.matches(described.homepage))
    component["externalReferences"].push_back({{"type", "website"}, {"url", described.homepage}});
  Json properties = Json::array();
  for (const auto& [name, value] :
       std::vector<std::pair<std::string, std::string>>{{"module", install.module},
                                                        {"path", store.tree(install.module)},
                                                        {"installed-by", name_of(install.tool)},
                                                        {"installed-at", install.installed_at},
                                                        {"inputs", install.inputs},
                                                        {"incomplete", described.doubt}}) {
    if (!value.empty()) properties.push_back(sbom_property(name, value));
  }
  for (const auto& [name, sum] : described.files)
    properties.push_back(sbom_property("source-sha256", sum + " " + name));
  for (const auto& tool : install.build_dependencies) properties.push_back(sbom_property("built-with", tool));
  component["properties"] = std::move(properties);
  std::set<std::string> seen;
  for (const Contained& part : described.parts) {
    const std::string reference =
        fmt::format("{}#{}/{}{}/{}", install.module, name_of(part.role),
                    part.index.empty() ? "" : part.index + "/", part.name, part.version);
    if (!seen.insert(reference).second) continue;
    parts.push_back(reference);
    component["components"].push_back(part_component(part, reference));
  }
  return component;
}

Json absent_component(const std::string& module) {
  const Strings words = split(module + "/unknown", "/");
  return {{"type", "application"},
          {"bom-ref", module},
          {"name", words[0]},
          {"version", words[1]},
          {"properties", Json::array({sbom_property("module", module),
                                      sbom_property("incomplete", "it is not installed in this store")})}};
}

std::string random_uuid() {
  const std::string hex = random_id() + random_id();
  return fmt::format("{}-{}-4{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(13, 3),
                     hex.substr(17, 3), hex.substr(20));
}

}  // namespace

Sbom make_sbom(const store::Store& store, const store::Inventory& inventory, const Strings& modules,
               const recipes::EasyblockSet& easyblocks) {
  std::map<std::string, Strings> needs;
  for (Strings pending = modules; !pending.empty();) {
    const auto [entry, is_new] = needs.try_emplace(pending.back());
    pending.pop_back();
    const auto install = inventory.find(entry->first);
    if (!is_new || install == inventory.end()) continue;
    entry->second = install->second.needs(store::NeededFor::building_or_running);
    append(entry->second, store::formerly_below(inventory, install->second));
    append(pending, entry->second);
  }
  Strings all;
  for (const auto& entry : needs) all.push_back(entry.first);
  const StringMap changed = store::doubts_about_builds(store, inventory);
  // Each is turned into text at once: a tree of JSON values would take ten times the memory.
  Strings components(all.size());
  Strings edges(all.size());
  Strings doubts(all.size());
  in_parallel(all.size(), [&](std::size_t i) {
    const auto install = inventory.find(all[i]);
    if (install == inventory.end()) return void(components[i] = json_text(absent_component(all[i])));
    Described described = describe_install(store, install->second, easyblocks);
    if (described.doubt.empty()) described.doubt = value_of(changed, all[i]);
    Strings below = needs.at(all[i]);
    components[i] = json_text(install_component(store, install->second, described, below));
    edges[i] = json_text({{"ref", all[i]}, {"dependsOn", below}});
    if (!described.doubt.empty()) doubts[i] = all[i] + ": " + described.doubt;
  });
  std::erase(edges, "");
  std::erase(doubts, "");
  const Json tool{{"type", "application"}, {"name", "kiln"}, {"version", kiln_version()}};
  const Json metadata{{"timestamp", timestamp_now()}, {"tools", {{"components", Json::array({tool})}}}};
  return {
      fmt::format(
          R"({{"bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": "urn:uuid:{}", "version": 1,
"metadata": {},
"components": [
{}
],
"dependencies": [
{}
]}}
)",
          random_uuid(), json_text(metadata), join(components, ",\n"), join(edges, ",\n")),
      doubts};
}

}  // namespace kiln::site
