#include "recipe/read.hpp"

#include "base/pattern.hpp"
#include "check/requirements.hpp"
#include "recipe/dialect.hpp"
#include "recipe/document.hpp"
#include "recipe/parameters.hpp"
#include "recipe/parts.hpp"
#include "recipe/read_dependencies.hpp"
#include "recipe/read_sources.hpp"
#include "recipe/templates.hpp"
#include "recipe/toolchains.hpp"

namespace kiln {
namespace {

// Components and extensions have names and versions of their own.
bool is_for_parts(const std::string& key) {
  return key.starts_with("exts_") || key == "components" || key == "default_component_specs";
}

void resolve_templates(Recipe& recipe, Problems& problems) {
  StringMap templates = early_templates(recipe.keys, recipe.follows_easybuild ? "." : ".-_");
  if (recipe.follows_easybuild) templates["arch"] = recipe.architecture;  // file names hold it
  add_templates_of_dependencies(recipe.keys, recipe.architecture, templates);
  const UnknownTemplate unknown = [&](const Position& where, const std::string& name) {
    if (recipe.follows_easybuild)
      return add_once(recipe.unsupported, fmt::format("the template %({})s", name));
    const Problem problem(
        where, fmt::format("unknown template %({})s{}", name, template_suggestion(name, templates)));
    if (problems.empty() || problems.back().message != problem.message) problems.push_back(problem);
  };
  for (Value& value : recipe.keys.items) {
    if (!is_for_parts(value.key)) resolve_early(value, templates, unknown);
    if (value.key != "exts_list" && value.key != "components") continue;
    for (Value& part : value.items) {
      for (std::size_t i = 0; i < std::min<std::size_t>(part.items.size(), 2); ++i)
        resolve_early(part.items[i], templates, unknown);
    }
  }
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
  if (!recipe.follows_easybuild && !has(easyblock_names(), recipe.easyblock)) {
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
    if (!repeats_the_build(options.key) || !options.is_list()) continue;
    if (rounds != 0 && options.items.size() != rounds) {
      problems.emplace_back(options.where,
                            "each item of such a list is one build, so these lists must be equally long");
    }
    rounds = options.items.size();
  }
}

Recipe recipe_from(Value keys, const fs::path& file, const Constants& site, Problems& problems) {
  Recipe recipe{.file = absolute_path(file), .follows_easybuild = keys["dialect"].text == "easybuild"};
  if (!recipe.follows_easybuild && !keys["dialect"].is_null())
    problems.emplace_back(keys["dialect"].where, "the only dialect is easybuild");
  std::optional<Constants> own;
  if (!keys["constants"].is_null()) own.emplace(site).define(keys["constants"], problems);
  const Constants& constants = own ? *own : site;
  std::erase_if(keys.items, [](const Value& item) { return item.key == "constants"; });
  if (recipe.follows_easybuild) add_easybuild_defaults(keys);
  constants.resolve(keys, recipe.constants_used, problems);
  recipe.keys = std::move(keys);
  recipe.architecture = constants.text_of("ARCH");
  read_keys(recipe, problems);
  if (!recipe.follows_easybuild && problems.empty()) {
    const Parts parts = parts_of(recipe);
    problems = parts.problems;
    for (const auto& what : parts.unsupported)
      problems.emplace_back(recipe.keys.where, "kiln cannot build " + what);
  }
  return recipe;
}

}  // namespace

void read_keys(Recipe& recipe, Problems& problems) {
  if (recipe.follows_easybuild) translate_easybuild_forms(recipe);
  const Value& easyblock = recipe.keys["easyblock"];
  recipe.easyblock = easyblock.is_text() ? easyblock.text : "ConfigureMake";
  check_parameters(recipe, problems);
  if (!recipe.keys["exts_list"].items.empty() || !recipe.keys["components"].items.empty()) {
    recipe.written.kind = Value::Kind::map;
    std::copy_if(
        recipe.keys.items.begin(), recipe.keys.items.end(), std::back_inserter(recipe.written.items),
        [](const Value& value) { return !is_for_parts(value.key) && is_inherited_by_parts(value.key); });
  }
  resolve_templates(recipe, problems);

  recipe.name = recipe.text("name");
  recipe.version = recipe.text("version");
  recipe.toolchain = read_toolchain(recipe.keys["toolchain"], problems);
  check_identity(recipe, problems);
  recipe.dependencies = read_dependencies(recipe.keys, recipe.architecture, problems);
  for (const auto& entry : recipe.keys["osdependencies"].items) {
    recipe.os_dependencies.push_back(OsDependency::read(entry, problems));
  }
  read_sources(recipe, problems);
  recipe.tests = read_tests(recipe.keys["tests"], problems);
  check_requirements(recipe.keys["requires"], problems);
  if (!recipe.follows_easybuild) {
    check_module_keys(recipe.keys, problems);
    check_step_keys(recipe.keys, problems);
    for (const auto& what : unsupported_toolchain_options(recipe))
      problems.emplace_back(recipe.keys["toolchainopts"].where, "kiln does not know " + what);
  }
}

Strings unsupported_in(const Recipe& recipe) {
  if (!recipe.follows_easybuild) return {};
  if (!has(easyblock_names(), recipe.easyblock)) return {"the easyblock " + recipe.easyblock};
  Strings all = recipe.unsupported;
  if (!recipe.toolchain.is_system() && !toolchain_kind(recipe.toolchain).compiler)
    all.push_back("the toolchain " + recipe.toolchain.name);
  append(all, unsupported_toolchain_options(recipe));
  const Parts parts = parts_of(recipe);
  for (const auto& what : parts.unsupported) add_once(all, what);
  Problems problems = parts.problems;
  check_module_keys(recipe.keys, problems);
  check_step_keys(recipe.keys, problems);
  for (const auto& problem : problems)
    add_once(all, fmt::format("a form that only EasyBuild takes ({})", problem.message));
  return all;
}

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

tl::expected<Recipe, Problems> read_recipe(const fs::path& file, const Constants& constants,
                                           const std::optional<Toolchain>& instead) {
  auto document = read_document(file, constants);
  if (!document) return tl::unexpected(Problems{document.error()});
  if (instead) {
    Value toolchain{.where = document->where};
    toolchain.set("name", Value::of(instead->name));
    toolchain.set("version", Value::of(instead->version));
    document->set("toolchain", toolchain);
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
