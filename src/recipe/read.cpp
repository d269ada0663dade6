#include "recipe/read.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"
#include "check/requirements.hpp"
#include "recipe/parameters.hpp"
#include "recipe/read_sources.hpp"
#include "recipe/templates.hpp"

namespace kiln {
namespace {

Toolchain read_toolchain(const Value& value, Problems& problems) {
  if (value.is_null() || lower(value.text) == "system") return {};
  const Strings parts = value.is_map()    ? Strings{value["name"].text, value["version"].text}
                        : value.is_list() ? value.as_texts()
                                          : split(value.text, "/");
  if (value.is_map()) check_keys(value, {"name", "version"}, problems);
  if (!parts.empty() && lower(parts[0]) == "system") return {};
  if (parts.size() == 2 && !has(parts, "")) return {parts[0], parts[1]};
  problems.emplace_back(value.where, "a toolchain is SYSTEM or {name: ..., version: ...}");
  return {};
}

Dependency read_dependency(const Value& entry, Problems& problems) {
  Dependency dependency{.where = entry.where};
  Strings parts = entry.as_texts();
  if (const auto slash = entry.text.find('/'); slash != std::string::npos) {
    parts = {entry.text.substr(0, slash), entry.text.substr(slash + 1)};
  }
  if (entry.is_map()) {
    check_keys(entry, {"name", "version", "versionsuffix", "toolchain"}, problems);
    parts = {entry["name"].text, entry["version"].text, entry["versionsuffix"].text};
    if (!entry["toolchain"].is_null()) dependency.toolchain = read_toolchain(entry["toolchain"], problems);
  } else if (entry.items.size() == 4) {
    dependency.toolchain = read_toolchain(entry.items[3], problems);
  }
  const bool too_long = parts.size() > 4;
  parts.resize(3);
  dependency.name = parts[0];
  dependency.version = parts[1];
  dependency.versionsuffix = parts[2];
  if (too_long || !module_part_fault(parts[0]).empty() ||
      !module_part_fault("0" + parts[1] + parts[2]).empty()) {
    problems.emplace_back(entry.where,
                          "a dependency is name/version or [name, version, versionsuffix, toolchain]");
  }
  return dependency;
}

std::vector<Dependency> read_dependencies(const Value& keys, Problems& problems) {
  std::vector<Dependency> dependencies;
  for (const char* key : {"builddependencies", "dependencies"}) {
    std::vector<Value> entries = keys[key].items;
    // `dependencies: [zlib, 1.3.1]` is one dependency; no software is named like a version.
    static const Pattern version_form(R"(\d+(\.\w+)*|\d{4}[ab])");
    if (entries.size() > 1 && entries[0].is_text() && version_form.matches(entries[1].text))
      entries = {keys[key]};
    for (const auto& entry : entries) {
      dependencies.push_back(read_dependency(entry, problems));
      dependencies.back().build_only = key[0] == 'b';
    }
  }
  return dependencies;
}

void resolve_templates(Value& keys, Problems& problems) {
  StringMap templates = early_templates(keys);
  Problems told_later;
  for (const auto& dependency : read_dependencies(keys, told_later)) {
    add_dependency_templates(dependency.name, dependency.version, templates);
  }
  resolve_early(keys, templates, problems);
}

void check_identity(const Recipe& recipe, Problems& problems) {
  for (const std::string key : {"name", "version"}) {
    const Value& value = recipe.keys[key];
    if (value.is_null()) {
      // A misspelt key has been reported already, with this one as its nearest name.
      const auto hints_at_it = [&](const Problem& problem) {
        return problem.message.ends_with("'" + key + "'?");
      };
      if (std::none_of(problems.begin(), problems.end(), hints_at_it)) {
        problems.emplace_back(recipe.keys.where, fmt::format("the recipe has no '{}'", key));
      }
    } else if (const std::string text = key == "name" ? recipe.name : recipe.full_version();
               value.is_text()) {
      const std::string fault = module_part_fault(value.text.empty() ? "" : text);
      if (!fault.empty())
        problems.emplace_back(value.where, fmt::format("the {} '{}' {}", key, printable(text), fault));
    }
  }
  if (!has(easyblock_names(), recipe.easyblock)) {
    const std::string hint = suggestion(recipe.easyblock, easyblock_names());
    problems.emplace_back(recipe.keys["easyblock"].where,
                          fmt::format("unknown easyblock '{}'{}", recipe.easyblock,
                                      hint.empty() ? "; kiln has " + join(easyblock_names(), ", ") : hint));
  }
}

void check_module_keys(const Value& keys, Problems& problems) {
  static const Pattern variable(R"([A-Za-z_]\w*)");
  for (const char* key : {"modextravars", "modextrapaths"}) {
    for (const auto& entry : keys[key].items) {
      if (!variable.matches(entry.key))
        problems.emplace_back(entry.where, fmt::format("'{}' is not a variable's name", entry.key));
      // Lmod would hand the text after a newline to the shell as a command.
      if (contains(join(entry.as_texts(), ""), "\n")) {
        problems.emplace_back(
            entry.where,
            fmt::format("the value of {} holds a newline, which a module cannot set safely", entry.key));
      }
    }
  }
}

void check_step_keys(const Value& keys, Problems& problems) {
  if (const Value& paths = keys["sanity_check_paths"]; paths.is_map()) {
    check_keys(paths, {"files", "dirs"}, problems);
  } else if (!paths.is_null()) {
    problems.emplace_back(paths.where, "'sanity_check_paths' takes {files: [...], dirs: [...]}");
  }
  for (const auto& step : keys["skipsteps"].items) {
    if (!has(Strings{"configure", "build", "test", "install"}, step.text)) {
      problems.emplace_back(
          step.where,
          fmt::format("'{}' cannot be skipped; configure, build, test and install can", step.text));
    }
  }
  for (const auto& capability : keys["cuda_compute_capabilities"].items) {
    if (!is_compute_capability(capability.text)) {
      problems.emplace_back(capability.where,
                            fmt::format("'{}' is not a compute capability like 8.0", capability.text));
    }
  }
  for (const auto& program : keys["adopt_programs"].items) {
    if (const auto fault = module_part_fault(program.key); !fault.empty()) {
      problems.emplace_back(program.where, fmt::format("the program name '{}' {}", program.key, fault));
    }
  }
  std::size_t rounds = 0;
  for (const auto& options : keys.items) {
    if (!options.key.ends_with("opts") || !options.is_list()) continue;
    if (rounds != 0 && options.items.size() != rounds) {
      problems.emplace_back(options.where,
                            "each item of such a list is one build, so these lists must be equally long");
    }
    rounds = options.items.size();
  }
}

Recipe recipe_from(Value keys, const fs::path& file, const Constants& site, Problems& problems) {
  Recipe recipe{.file = absolute_path(file)};
  Constants constants = site;
  constants.define(keys["constants"], problems);
  std::erase_if(keys.items, [](const Value& item) { return item.key == "constants"; });
  constants.resolve(keys, recipe.constants_used, problems);
  recipe.easyblock = keys["easyblock"].is_text() ? keys["easyblock"].text : "ConfigureMake";
  check_parameters(keys, recipe.easyblock, problems);
  resolve_templates(keys, problems);
  recipe.keys = std::move(keys);

  recipe.name = recipe.text("name");
  recipe.version = recipe.text("version");
  recipe.toolchain = read_toolchain(recipe.keys["toolchain"], problems);
  check_identity(recipe, problems);
  recipe.dependencies = read_dependencies(recipe.keys, problems);
  for (const auto& entry : recipe.keys["osdependencies"].items) {
    recipe.os_dependencies.push_back(OsDependency::read(entry, problems));
  }
  read_sources(recipe, problems);
  recipe.tests = read_tests(recipe.keys["tests"], problems);
  check_requirements(recipe.keys["requires"], problems);
  check_module_keys(recipe.keys, problems);
  check_step_keys(recipe.keys, problems);
  return recipe;
}

}  // namespace

std::string module_part_fault(const std::string& text) {
  if (text.empty()) return "is empty";
  if (text.size() > 200) return "is longer than 200 characters";
  if (contains(text, "..") || text[0] == '.' || text[0] == '-')
    return "may not hold '..', or start with '.' or '-'";
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) || c >= 0x80 || has(std::string_view("._+-~"), c);
  };
  return std::all_of(text.begin(), text.end(), allowed) ? "" : "may hold only letters, digits and . _ + - ~";
}

tl::expected<Recipe, Problems> read_recipe(const fs::path& file, const Constants& constants) {
  auto document = read_yaml(file);
  if (!document) return tl::unexpected(Problems{document.error()});
  if (!document->is_map()) {
    const Position start{std::make_shared<const std::string>(file), 1};
    return tl::unexpected(
        Problems{{start, "not a recipe: it should be 'key: value' lines, with a name and a version"}});
  }
  Problems problems;
  Recipe recipe = recipe_from(*std::move(document), file, constants, problems);
  if (problems.empty()) return recipe;
  std::stable_sort(problems.begin(), problems.end(),
                   [](const Problem& a, const Problem& b) { return a.line < b.line; });
  // An unknown constant is the cause of what else is wrong with its value.
  const auto follows = [](const Problem& a, const Problem& b) {
    return a.line == b.line && !b.message.starts_with("unknown") && a.message.starts_with("unknown constant");
  };
  problems.erase(std::unique(problems.begin(), problems.end(), follows), problems.end());
  return tl::unexpected(problems);
}

}  // namespace kiln
