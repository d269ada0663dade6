#include "base/shell_text.hpp"
#include "base/version.hpp"
#include "recipes/recipe/before_command.hpp"
#include "recipes/recipe/dialect.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {
namespace {

std::string eula_of_easyblock(const Recipe& recipe) {
  static const StringMap by_easyblock{
      {"EB_AOCC", "AOCC"},   {"EB_CUDA", "CUDA"},   {"EB_CUDAcompat", "NVIDIA-driver"},
      {"EB_cuDNN", "cuDNN"}, {"EB_NVHPC", "NVHPC"}, {"EB_nvidia_minus_compilers", "NVHPC"}};
  static const Strings intel =
      split("EB_Advisor EB_imkl EB_impi EB_Inspector EB_intel_minus_compilers EB_itac EB_VTune");
  if (has(intel, recipe.easyblock) && compare_versions(recipe.version, "2021") >= 0) return "Intel-oneAPI";
  return value_of(by_easyblock, recipe.easyblock);
}

void make_strict(std::string& script) { script = made_strict(script); }

void settle_as_kiln(Recipe& recipe) {
  recipe.takes_system_dependencies = true;
  for (CommandOptions* options : {&recipe.configure, &recipe.build, &recipe.test, &recipe.install}) {
    for (auto& text : options->before) text = trim(text);
    for (auto& text : options->after)
      text = replace_all(replace_all(trim(without_comments(text)), "\\\n", " "), "\n", " ");
  }
  recipe.implied.set(kStrictScripts, Value::of("true"));
  // These run in no step of its easyblock.
  for (auto& script : recipe.sanity.commands) make_strict(script);
  for (auto& script : recipe.sanity.more_commands) make_strict(script);
  if (!recipe.sanity.extension_filter.empty()) make_strict(recipe.sanity.extension_filter[0]);
}

void settle_module_as_easybuild(Modulefile& module) {
  module.paths_are_wildcards = module.finds_more_paths = true;
  const std::string folder = module.category.empty() ? "base" : module.category;
  if (folder != "all" && module_part_fault(folder).empty()) module.class_folder = folder;
  for (auto entry = module.variables.begin(); entry != module.variables.end();) {
    const auto current = entry++;
    if (contains(current->second, "$")) module.derived_variables.insert(module.variables.extract(current));
  }
}

void take_easybuild_habits(Recipe& recipe) {
  for (const Parameter* parameter : recipe.kind->parameters) {
    if (!parameter->in_easybuild.empty())
      recipe.implied.set(std::string(parameter->name), Value::of(std::string(parameter->in_easybuild)));
  }
}

// One file of rules serves both dialects, so what it counts on holds in both.
void settle_for_rules(Recipe& recipe, Dialect dialect) {
  recipe.names_system_compilers = recipe.modulefile.paths_are_wildcards = true;
  recipe.post_install.links_library_folders = true;
  take_easybuild_habits(recipe);
  // A bare `make` would pass for the tests.
  if (dialect == Dialect::kiln && recipe.document["test_cmd"].is_null())
    recipe.implied.set("bare_test", Value::of("false"));
}

void settle_as_easybuild(Recipe& recipe) {
  recipe.names_system_compilers = recipe.dependencies_by_file_name = recipe.shares_installs = true;
  if (recipe.eula.empty()) recipe.eula = eula_of_easyblock(recipe);
  if (recipe.kind == nullptr && !recipe.document["crates"].items.empty())
    recipe.unlisted_sources.emplace_back("its crates");
  for (auto& source : recipe.sources) source.in_collection = true;
  for (auto* patches : {&recipe.patches, &recipe.post_install.patches}) {
    for (auto& patch : *patches) patch.file.in_collection = patch.may_rename = true;
  }
  recipe.unpacking.descends = recipe.unpacking.start_dir_may_be_top = true;
  PostInstall& after = recipe.post_install;
  after.follows_install = after.links_library_folders = after.opens_to_readers = true;
  recipe.sanity.needs_programs_and_libraries = true;
  settle_module_as_easybuild(recipe.modulefile);
  if (recipe.kind != nullptr) take_easybuild_habits(recipe);
}

}  // namespace

void settle_dialect(Recipe& recipe, Dialect dialect) {
  dialect == Dialect::kiln ? settle_as_kiln(recipe) : settle_as_easybuild(recipe);
  for (CommandOptions* options : {&recipe.configure, &recipe.build, &recipe.test, &recipe.install}) {
    for (auto& text : options->before) text = fit_to_go_before_a_command(text, dialect);
  }
  if (recipe.kind != nullptr && !recipe.kind->file.empty()) settle_for_rules(recipe, dialect);
  recipe.rpath =
      recipe.toolchain_options.flag(ToolchainOption::rpath).value_or(dialect == Dialect::easybuild);
  if (recipe.document["accept_eula"].as_bool() == true) recipe.eula.clear();
  if (parse_bool(recipe.deprecated) == false) recipe.deprecated.clear();
}

}  // namespace kiln::recipes
