#include "build/testing/sanity.hpp"

#include "base/pattern.hpp"
#include "recipes/recipe/parts.hpp"
#include "store/verify/checks.hpp"

namespace kiln::build {
namespace {

// Empty for a filter of another language.
std::optional<Import::Language> language_of(const Strings& filter) {
  static const Pattern program(R"((?:^|[\s|;&])(?:(python[\d.]*|%\(python\)s)|(perl|perldoc)|R|Rscript)\s)");
  if (filter.empty()) return Import::Language::python;
  const Strings found = program.groups(filter[0] + " ");
  if (found.empty()) return std::nullopt;
  return !found[1].empty()   ? Import::Language::python
         : !found[2].empty() ? Import::Language::perl
                             : Import::Language::r;
}

Strings import_check(const recipes::Recipe& recipe, const recipes::Easyblock& block, const std::string& name,
                     const Strings& filter) {
  if (name.empty() || (filter.empty() && !block.needs_python)) return {};
  if (store::is_excused(recipe.sanity.excused, name) ||
      (name == block.imported_name && store::is_excused(recipe.sanity.excused, recipe.name)))
    return {};
  if (filter.empty()) return {"%(python)s -c " + shell_quote("import " + name)};
  const auto filled = [&](const std::string& text) {
    return replace_all(replace_all(text, "%(ext_name)s", name), "%(ext_version)s", recipe.version);
  };
  if (filter.size() < 2 || filter[1].empty()) return {filled(filter[0])};
  return {fmt::format("{{ {}\n}} <<<{}", filled(filter[0]), shell_quote(filled(filter[1])))};
}

// For a package that the recipe installs, as opposed to one that comes with the software.
void add_own_import(const recipes::Recipe& recipe, const recipes::Easyblock& block, const Strings& filter,
                    SanityChecks& checks) {
  const Strings scripts = import_check(recipe, block, block.imported_name, filter);
  append(checks.scripts, scripts);
  append(checks.loads, scripts);
  const auto language = language_of(filter);
  if (scripts.empty() || !language || (language == Import::Language::python && !block.needs_python)) return;
  // A modulename may be "a, b", or go on with more code.
  static const Pattern plain(R"(\w[\w.:]*)");
  for (const auto& name : split(block.imported_name.substr(0, block.imported_name.find(';')), ",")) {
    if (plain.matches(trim(name))) checks.imports.push_back({*language, trim(name), recipe.name});
  }
}

void add_paths(const recipes::SanityPaths& more, SanityChecks& checks) {
  append(checks.paths.files, more.files);
  append(checks.paths.dirs, more.dirs);
}

// A site's checks are among these, so they run for every part.
void add_more_checks(const recipes::Sanity& sanity, SanityChecks& checks) {
  add_paths(sanity.more_paths, checks);
  append(checks.scripts, sanity.more_commands);
}

bool policy_edits(const recipes::Recipe& part, const std::string& key) {
  return std::any_of(part.edits.begin(), part.edits.end(), [&](const recipes::RuleEdit& edit) {
    return edit.by == recipes::RuleEdit::By::policy && edit.key == key;
  });
}

void gather_checks(const recipes::Recipe& recipe, const recipes::Easyblock& block, SanityChecks& checks) {
  const recipes::Sanity& sanity = recipe.sanity;
  const recipes::SanityPaths usual =
      sanity.needs_programs_and_libraries
          ? recipes::SanityPaths{.dirs = {Strings{"bin"}, Strings{"lib", "lib64"}}}
          : recipes::SanityPaths{.dirs = {Strings{"bin", "lib", "lib64"}}};
  add_paths(sanity.paths.value_or(block.installs_files ? usual : recipes::SanityPaths{}), checks);
  append(checks.scripts, block.sanity_commands);
  add_paths(sanity.more_paths, checks);
  const Strings& filter = sanity.extension_filter;
  add_own_import(recipe, block, block.needs_python ? Strings{} : filter, checks);
  for (const auto& name : recipes::parts_of(recipe).only_checked)
    append(checks.scripts, import_check(recipe, block, name, filter));
  // Many easyconfigs have this filter. It only finds a module's file, where PerlModule's own loads it.
  const bool has_own_filter =
      block.filters_extensions && !filter.empty() && !filter[0].starts_with("perldoc -lm ");
  for (const auto& extension : recipes::parts_of(recipe).extensions) {
    add_paths(extension.sanity.paths.value_or(recipes::SanityPaths{}), checks);
    const recipes::Easyblock own = recipes::easyblock_for(extension);
    add_own_import(extension, own,
                   has_own_filter     ? filter
                   : own.needs_python ? Strings{}
                                      : extension.sanity.extension_filter,
                   checks);
    append(checks.scripts, extension.sanity.commands);
    add_more_checks(extension.sanity, checks);
  }
  for (const auto& component : recipes::parts_of(recipe).components) {
    if (has(block.checked_components, component.name)) {
      gather_checks(component, recipes::easyblock_for(component), checks);
    } else {
      add_more_checks(component.sanity, checks);
      if (policy_edits(component, "sanity_check_commands")) append(checks.scripts, component.sanity.commands);
      if (policy_edits(component, "sanity_check_paths"))
        add_paths(component.sanity.paths.value_or(recipes::SanityPaths{}), checks);
    }
  }
  append(checks.scripts, sanity.commands);
  append(checks.scripts, sanity.more_commands);
  for (const auto& program : sanity.programs)
    checks.scripts.push_back(shell_quote(recipe.file.parent_path() / program));
}

}  // namespace

Result<SanityChecks> sanity_checks_of(const recipes::Context& context, const recipes::Easyblock& block) {
  SanityChecks checks;
  gather_checks(context.recipe, block, checks);
  for (auto* entries : {&checks.paths.files, &checks.paths.dirs}) {
    for (auto& alternatives : *entries) {
      for (auto& name : alternatives) name = KILN_TRY(context.expand(name));
    }
  }
  for (Strings* scripts : {&checks.scripts, &checks.loads}) {
    for (auto& script : *scripts) script = KILN_TRY(context.expand(script, recipes::Quoting::shell));
  }
  return checks;
}

Strings missing_paths(const recipes::SanityPaths& paths, const fs::path& tree, const fs::path& dir) {
  Strings missing;
  const auto check = [&](const std::vector<Strings>& entries, const char* noun,
                         bool (*is_fit)(const fs::path&)) {
    for (const auto& names : entries) {
      if (std::none_of(names.begin(), names.end(),
                       [&](const std::string& name) { return is_fit(store::as_installed(name, tree, dir)); }))
        missing.push_back(fmt::format("{} {}", noun, join(names, " or ")));
    }
  };
  check(paths.files, "file", is_file);
  check(paths.dirs, "non-empty folder", [](const fs::path& folder) { return !list_dir(folder).empty(); });
  return missing;
}

Result<> run_sanity_scripts(StepRunner& runner, const Strings& scripts, const TestPlace& place) {
  for (const auto& script : scripts) {
    // Away from the sources, where an import or a relative path could succeed by accident.
    const ScratchDir scratch = KILN_TRY(place.prepare(script));
    KILN_TRY(runner.shell({script, scratch.path(), place.environment, std::chrono::minutes(30),
                           governor::Supervision::Jobs::measured}));
  }
  return {};
}

}  // namespace kiln::build
