#include "recipes/recipe/read_dependencies.hpp"

#include <array>

#include "base/pattern.hpp"
#include "recipes/recipe/read.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln::recipes {
namespace {

const Value& version_for(const Value& version, const std::string& architecture) {
  static const StringMap families{{"aarch64", "AArch64"}, {"ppc64le", "POWER"}, {"riscv64", "RISCV64"}};
  if (!version.is_map()) return version;
  for (const auto& name : {value_of(families, architecture), architecture}) {
    if (const Value& own = version["arch=" + name]; !own.is_null()) return own;
  }
  return version["arch=*"];
}

// An entry's name, version, suffix and toolchain, in whichever form it is written.
const Value& field_at(const Value& entry, std::size_t position) {
  static constexpr std::array kNames{"name", "version", "versionsuffix", "toolchain"};
  return entry.is_list() && position < entry.items.size() ? entry.items[position]
                                                          : entry[kNames.at(position)];
}

Dependency name_and_version(const Value& entry, const std::string& architecture) {
  if (!entry.is_text()) return {field_at(entry, 0).text, version_for(field_at(entry, 1), architecture).text};
  const std::size_t slash = entry.text.find('/');
  return {entry.text.substr(0, slash), slash == std::string::npos ? "" : entry.text.substr(slash + 1)};
}

Dependency read_dependency(const Value& entry, const std::string& architecture, Problems& problems) {
  Dependency dependency = name_and_version(entry, architecture);
  dependency.where = entry.where;
  if (entry.items.size() == 2 && dependency.version == "EXTERNAL_MODULE") {
    dependency.external = true;
    dependency.version.clear();
    if (dependency.name.empty() || dependency.name.starts_with("-") || !stays_inside(dependency.name))
      problems.emplace_back(entry.where,
                            fmt::format("'{}' is not a module's name", printable(dependency.name)));
    return dependency;
  }
  if (entry.is_map()) check_keys(entry, {"name", "version", "versionsuffix", "toolchain"}, problems);
  dependency.versionsuffix = field_at(entry, 2).text;
  if (const Value& toolchain = field_at(entry, 3); !toolchain.is_null())
    dependency.toolchain = toolchain.as_bool() == true ? Toolchain{} : read_toolchain(toolchain, problems);
  if (field_at(entry, 1).is_map() && dependency.version.empty()) {
    problems.emplace_back(entry.where,
                          fmt::format("{} has no version for {}", printable(dependency.name), architecture));
  } else if (entry.items.size() > 4 || !module_part_fault(dependency.name).empty() ||
             !module_part_fault("0" + dependency.version + dependency.versionsuffix).empty()) {
    problems.emplace_back(entry.where,
                          "a dependency is name/version or [name, version, versionsuffix, toolchain]");
  }
  return dependency;
}

template <typename Visit>
void each_entry(const Value& listed, const Visit& visit) {
  // `dependencies: [zlib, 1.3.1]` is one dependency; no software is named like a version.
  const auto& entries = listed.items;
  if (entries.size() > 1 && entries[0].is_text()) {
    static const Pattern version_form(R"(\d+(\.\w+)*|\d{4}[ab])");
    if (version_form.matches(entries[1].text)) return visit(listed);
  }
  for (const auto& entry : entries) {
    // A list of lists has the build dependencies of each round.
    entry.is_list() && !entry.items.empty() && entry.items[0].is_list() ? each_entry(entry, visit)
                                                                        : visit(entry);
  }
}

}  // namespace

Toolchain read_toolchain(const Value& value, Problems& problems) {
  if (value.is_null() || lower(value.text) == "system") return {};
  const Strings parts = value.is_map()    ? Strings{value["name"].text, value["version"].text}
                        : value.is_list() ? value.as_texts()
                                          : split(value.text, "/");
  static const Strings known{"name", "version"};
  if (value.is_map()) check_keys(value, known, problems);
  if (!parts.empty() && lower(parts[0]) == "system") return {};
  if (parts.size() == 2 && !has(parts, "")) return {parts[0], parts[1]};
  problems.emplace_back(value.where, "a toolchain is SYSTEM or {name: ..., version: ...}");
  return {};
}

std::vector<Dependency> read_dependencies(const Value& keys, const std::string& architecture,
                                          Problems& problems) {
  std::vector<Dependency> dependencies;
  for (const auto& software : keys["multi_deps"].items) {
    for (const auto& version : software.as_texts())
      dependencies.push_back(
          {.name = software.key, .version = version, .build_only = true, .where = software.where});
  }
  for (const char* key : {"builddependencies", "dependencies"}) {
    each_entry(keys[key], [&](const Value& entry) {
      Dependency dependency = read_dependency(entry, architecture, problems);
      dependency.build_only = key[0] == 'b';
      const bool is_left_out = parse_bool(dependency.version) == false && dependency.version != "0";
      if (!is_left_out) dependencies.push_back(std::move(dependency));
    });
  }
  each_entry(keys["hiddendependencies"], [&](const Value& entry) {
    const Dependency named = name_and_version(entry, architecture);
    bool is_listed = false;
    for (Dependency& dependency : dependencies) {
      if (dependency.name == named.name && (named.version.empty() || dependency.version == named.version))
        dependency.hidden = is_listed = true;
    }
    if (!is_listed)
      problems.emplace_back(entry.where, fmt::format("the hidden dependency {} must be in dependencies or "
                                                     "builddependencies too, with the same version",
                                                     printable(named.name)));
  });
  return dependencies;
}

void add_templates_of_dependencies(const Recipe& recipe, StringMap& templates) {
  const Value& keys = recipe.document;
  // NVHPC brings its CUDA along, and says which in its version.
  const std::string& toolchain = keys["toolchain"]["version"].text;
  if (const std::size_t at = toolchain.find("-CUDA-"); at != toolchain.npos && !contains(toolchain, "%"))
    add_dependency_templates("CUDA", toolchain.substr(at + 6), templates);
  for (const char* key : {"builddependencies", "dependencies"}) {
    each_entry(keys[key], [&](const Value& entry) {
      Dependency dependency = name_and_version(entry, recipe.architecture);
      // One like `system` tells nothing, and the recipe's own is then the best guess.
      const std::string planned = value_of(recipe.planned_versions, dependency.name);
      if (!dependency.version.empty() && !planned.empty() && std::isdigit(planned[0]) != 0)
        dependency.version = planned;
      add_dependency_templates(dependency.name, dependency.version, templates);
    });
  }
}

}  // namespace kiln::recipes
