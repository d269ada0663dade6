#include "recipes/recipe/read.hpp"

#include "base/pattern.hpp"
#include "probes/check/requirements.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/recipe/before_command.hpp"
#include "recipes/recipe/dialect.hpp"
#include "recipes/recipe/document.hpp"
#include "recipes/recipe/easyblock_file.hpp"
#include "recipes/recipe/keys.hpp"
#include "recipes/recipe/lost_inputs.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/policy.hpp"
#include "recipes/recipe/read_dependencies.hpp"
#include "recipes/recipe/read_sources.hpp"
#include "recipes/recipe/shapes.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln::recipes {
namespace {

std::string only_for_easybuild(const Problem& problem) {
  return fmt::format("a form that only EasyBuild takes ({})", problem.message);
}

StringMap templates_of(const Recipe& recipe, Dialect dialect) {
  StringMap templates = early_templates(recipe.document, dialect == Dialect::easybuild ? "." : ".-_");
  if (dialect == Dialect::easybuild) templates["arch"] = recipe.architecture;  // file names hold it
  add_templates_of_dependencies(recipe, templates);
  return templates;
}

void resolve_key(Value& value, const StringMap& templates, const UnknownTemplate& unknown) {
  // Components and extensions have names and versions of their own.
  if (!describes_parts(value.key) && value.key != "exts_filter") resolve_early(value, templates, unknown);
  if (value.key != "exts_list" && value.key != "components") return;
  for (Value& part : value.items) {
    for (std::size_t i = 0; i < std::min<std::size_t>(part.items.size(), 2); ++i)
      resolve_early(part.items[i], templates, unknown);
  }
}

void resolve_templates(Recipe& recipe, Dialect dialect, Problems& problems) {
  const StringMap templates = templates_of(recipe, dialect);
  const UnknownTemplate unknown = [&](const Position& where, const std::string& name) {
    if (dialect == Dialect::easybuild)
      return add_once(recipe.unsupported, fmt::format("the template %({})s", name));
    const Problem problem(
        where, fmt::format("unknown template %({})s{}", name, template_suggestion(name, templates)));
    if (problems.empty() || problems.back().message != problem.message) problems.push_back(problem);
  };
  for (Value& value : recipe.document.items) resolve_key(value, templates, unknown);
}

void check_identity(const Recipe& recipe, Dialect dialect, Problems& problems) {
  for (const std::string key : {"name", "version"}) {
    const Value& value = recipe.document[key];
    if (value.is_null()) {
      // A misspelt key has been reported already, with this one as its nearest name.
      const auto means_it = [&](const Value& item) {
        return dialect == Dialect::kiln && recipe.easyblocks->parameter(item.key) == nullptr &&
               nearest_of(item.key, recipe.easyblocks->parameter_names()) == key;
      };
      if (std::none_of(recipe.document.items.begin(), recipe.document.items.end(), means_it)) {
        problems.emplace_back(recipe.document.where, fmt::format("the recipe has no '{}'", key));
      }
    } else if (const std::string text = key == "name" ? recipe.name : recipe.full_version();
               value.is_text()) {
      // A part names no module, and Perl's have names like File::Path.
      static const Pattern spelling("::| ");
      const std::string fault =
          module_part_fault(value.text.empty()               ? ""
                            : recipe.role == PartRole::whole ? text
                                                             : spelling.replace(text, "_"));
      if (!fault.empty())
        problems.emplace_back(value.where, fmt::format("the {} '{}' {}", key, printable(text), fault));
    }
  }
  if (dialect == Dialect::kiln && recipe.kind == nullptr) {
    const std::string hint = suggestion(recipe.easyblock, recipe.easyblocks->names());
    problems.emplace_back(
        recipe.document["easyblock"].where,
        fmt::format("unknown easyblock '{}'{}", recipe.easyblock,
                    hint.empty() ? "; kiln has " + first_few(recipe.easyblocks->names(), 16) : hint));
  }
}

// In EasyBuild's dialect these are no faults of the file: they only keep kiln from building it by itself.
void check_support(Recipe& recipe, Dialect dialect, Problems& problems) {
  Problems misfits;
  check_values(recipe, misfits);
  if (recipe.kind != nullptr && recipe.kind->check != nullptr) recipe.kind->check(recipe, misfits);
  if (dialect == Dialect::kiln) {
    append(problems, misfits);
    for (const auto& what : recipe.unsupported)
      problems.emplace_back(recipe.document.where, "kiln cannot build " + what);
    for (const auto& what : unknown_toolchain_options(recipe))
      problems.emplace_back(recipe.document["toolchainopts"].where, "kiln does not know " + what);
    return;
  }
  if (!recipe.toolchain.is_system() && !toolchain_kind(recipe.toolchain).compiler)
    recipe.unsupported.push_back("the toolchain " + recipe.toolchain.name);
  append(recipe.unsupported, unknown_toolchain_options(recipe));
  for (const auto& problem : misfits) add_once(recipe.unsupported, only_for_easybuild(problem));
}

// In YAML that is only text, so the module would wipe what the user had.
void check_variables_do_not_extend(const Value& variables, Problems& problems) {
  for (const Value& entry : variables.items) {
    if (contains(entry.text, "$") && Pattern(R"(\$\{?\Q)" + entry.key + R"(\E\b)").found_in(entry.text))
      problems.emplace_back(entry.where,
                            fmt::format("${0} is only text here, so the module would replace the user's {0}; "
                                        "add to it with 'modextrapaths'",
                                        printable(entry.key)));
  }
}

// Tests that were asked for and never run would look like tests that have passed.
void check_tests_can_run(const Recipe& recipe, Problems& problems) {
  const Value& asked = (*recipe.written)["runtest"];
  const auto reads_it = [](const auto& rules) { return rules->names_read.contains("runtest"); };
  if (asked.text.empty() || asked.as_bool() == false || recipe.runtest != asked.text || recipe.parts ||
      recipe.easyblock_rules != EasyblockRules::applied || has(recipe.skipped, Stage::test) ||
      recipe.scripts.instead.contains("test") || easyblock_for(recipe).test ||
      std::any_of(recipe.kind->rules.begin(), recipe.kind->rules.end(), reads_it))
    return;
  problems.emplace_back(asked.where,
                        fmt::format("{} would run no test for this 'runtest'; give the command as "
                                    "instead_of_step: {{test: COMMAND}}",
                                    recipe.easyblock));
}

Recipe recipe_from(Value keys, const fs::path& file, const Constants& site, const EasyblockSet& easyblocks,
                   EasyblockRules rules, Problems& problems, const StringMap& planned_versions = {}) {
  const Dialect dialect = dialect_of(keys);
  if (dialect == Dialect::kiln && !keys["dialect"].is_null())
    problems.emplace_back(keys["dialect"].where, "the only dialect is easybuild");
  if (dialect == Dialect::kiln) check_folded_comments(keys, problems);
  auto written = std::make_shared<const Value>(keys);
  std::optional<Constants> own;
  if (!keys["constants"].is_null()) own.emplace(site).define(keys["constants"], problems);
  const Constants& constants = own ? *own : site;
  std::erase_if(keys.items, [](const Value& item) { return item.key == "constants"; });
  if (dialect == Dialect::easybuild) add_easybuild_defaults(keys, easyblocks);
  constants.resolve(keys, problems);
  Recipe recipe{.file = absolute_path(file),
                .architecture = constants.text_of("ARCH"),
                .easyblocks = easyblocks.shared_from_this(),
                .planned_versions = planned_versions,
                .document = std::move(keys),
                .written = std::move(written),
                .easyblock_rules = rules};
  if (!choose_easyblock(recipe, dialect, problems)) return recipe;
  apply_policy(recipe, problems);
  read_keys(recipe, dialect, problems);
  check_support(recipe, dialect, problems);
  if (dialect == Dialect::kiln && problems.empty()) check_tests_can_run(recipe, problems);
  if (dialect == Dialect::kiln && problems.empty()) {
    const Parts& parts = parts_of(recipe);
    problems = parts.problems;
    for (const auto& what : parts.unsupported)
      problems.emplace_back(recipe.document.where, "kiln cannot build " + what);
  }
  if (problems.empty()) check_bundles_patches(recipe, problems);
  if (!problems.empty() || easyblocks.site_rules().empty()) return recipe;
  // One that a rule refuses stays readable, since it may be installed already. Preflight refuses to build it.
  problems = parts_of(recipe).policy_faults;
  return recipe;
}

}  // namespace

Dialect dialect_of(const Value& keys) {
  return keys["dialect"].text == "easybuild" ? Dialect::easybuild : Dialect::kiln;
}

bool choose_easyblock(Recipe& recipe, Dialect dialect, Problems& problems) {
  if (dialect == Dialect::easybuild) translate_easybuild_forms(recipe);
  const Value& stated = recipe.document["easyblock"];
  recipe.easyblock = stated.is_text() ? stated.text : "ConfigureMake";
  recipe.kind = recipe.easyblocks->find(recipe.easyblock);
  if (recipe.kind == nullptr || recipe.kind->problems.empty()) return true;
  append(problems, std::exchange(recipe.kind, nullptr)->problems);
  return false;
}

void read_keys(Recipe& recipe, Dialect dialect, Problems& problems) {
  const Value& keys = recipe.document;
  remember_parts(recipe, dialect);
  apply_easyblock_rules(recipe, problems);
  check_shapes(recipe, dialect, problems);
  resolve_templates(recipe, dialect, problems);
  read_general_keys(recipe);
  recipe.toolchain = read_toolchain(keys["toolchain"], problems);
  recipe.toolchain_where = keys["toolchain"].where;
  check_identity(recipe, dialect, problems);
  recipe.dependencies = read_dependencies(keys, recipe.architecture, problems);
  for (const auto& entry : keys["osdependencies"].items)
    recipe.os_dependencies.push_back(probes::OsDependency::read(entry, problems));
  read_sources(recipe, dialect, problems);
  recipe.tests = read_tests(keys["tests"], problems);
  probes::check_requirements(recipe.requirements, problems);
  if (dialect == Dialect::kiln) check_variables_do_not_extend(keys["modextravars"], problems);
  settle_dialect(recipe, dialect);
}

Value as_resolved(const Recipe& recipe, Value value) {
  if (holds_template(value, ""))
    resolve_key(value, templates_of(recipe, dialect_of(recipe.document)), [](const auto&...) {});
  return value;
}

Recipe reread(const Recipe& recipe, const EasyblockSet& easyblocks, EasyblockRules rules) {
  Problems passed_over;
  Recipe again = recipe_from(*recipe.written, recipe.file, easyblocks.constants(), easyblocks, rules,
                             passed_over, recipe.planned_versions);
  again.written_toolchain = recipe.written_toolchain;
  return again;
}

tl::expected<Recipe, Problems> with_planned_versions(const Recipe& recipe, const StringMap& versions) {
  Problems problems;
  Recipe again = recipe_from(*recipe.written, recipe.file, recipe.easyblocks->constants(), *recipe.easyblocks,
                             recipe.easyblock_rules, problems, versions);
  if (!problems.empty()) return tl::unexpected(problems);
  again.written_toolchain = recipe.written_toolchain;
  return again;
}

bool may_be_full_name(const Dependency& dependency, const Recipe& parent) {
  return contains(dependency.version, "-") && dialect_of(parent.document) == Dialect::kiln;
}

bool has_rules_on_dependencies(const Recipe& recipe) {
  const auto asks = [](const Rules& rules) {
    return rules.names_read.contains("deps") || rules.names_read.contains("runtime_deps");
  };
  const auto& policy = recipe.easyblocks->site_rules();
  return std::any_of(policy.begin(), policy.end(), asks) || recipe.parts ||
         (recipe.kind != nullptr && std::any_of(recipe.kind->rules.begin(), recipe.kind->rules.end(),
                                                [&](const auto& rules) { return asks(*rules); }));
}

Strings unsupported_in(const Recipe& recipe) {
  Strings all = recipe.kind == nullptr ? Strings{"the easyblock " + recipe.easyblock} : recipe.unsupported;
  for (const Problem& refusal : refusals_in(recipe))
    all.push_back(fmt::format("the site's consent ({})", refusal.describe()));
  if (recipe.kind == nullptr) return all;
  const Parts& parts = parts_of(recipe);
  for (const auto& what : parts.unsupported) add_once(all, what);
  for (const auto& problem : parts.problems) add_once(all, only_for_easybuild(problem));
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
                                           const EasyblockSet& easyblocks,
                                           const std::optional<Toolchain>& instead) {
  auto document = read_document(file, constants, easyblocks);
  if (!document) return tl::unexpected(Problems{document.error()});
  if (instead) {
    Value toolchain{.where = document->where};
    toolchain.set("name", Value::of(instead->name));
    toolchain.set("version", Value::of(instead->version));
    document->set("toolchain", toolchain);
  }
  Problems problems;
  Recipe recipe =
      recipe_from(*std::move(document), file, constants, easyblocks, EasyblockRules::applied, problems);
  if (problems.empty()) return recipe;
  std::stable_sort(problems.begin(), problems.end(),
                   [](const Problem& a, const Problem& b) { return a.line < b.line; });
  const auto follows = [](const Problem& a, const Problem& b) {
    return a.describe() == b.describe() || (a.line == b.line && a.spoils_value && !b.spoils_value);
  };
  problems.erase(std::unique(problems.begin(), problems.end(), follows), problems.end());
  return tl::unexpected(problems);
}

}  // namespace kiln::recipes
