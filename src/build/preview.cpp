#include "build/preview.hpp"

#include "build/step/environment.hpp"
#include "build/task_runner.hpp"
#include "build/testing/requirements.hpp"
#include "build/testing/sanity.hpp"
#include "recipes/easyblock/post_install.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::build {
namespace {

void guess_folders(recipes::Context& context, const fs::path& below, const recipes::Easyblock& block) {
  const recipes::Recipe& recipe = context.recipe;
  for (const auto& source : recipe.sources) context.sources.emplace_back(source.filename);
  context.source_dir = below;
  if (!recipe.sources.empty() && block.unpacks)
    context.source_dir /=
        recipe.sources[0].folder.empty() ? recipe.name + "-" + recipe.version : recipe.sources[0].filename;
  context.start_dir =
      absolute_path(context.source_dir / context.expand(recipe.unpacking.start_dir).value_or(""));
}

recipes::Context guessed_context(const recipes::Recipe& recipe, const recipes::Easyblock& block,
                                 const store::Store& store, const BuildOptions& options) {
  recipes::Context context{
      .recipe = recipe,
      .install_dir = store.tree(recipe.module()),
      .build_dir = recipe.builds_in_tree ? store.tree(recipe.module()) : store.build_dir(recipe.module())};
  for (const auto& dependency : recipe.dependencies) {
    const std::string version = dependency.version + dependency.toolchain.value_or(recipe.toolchain).label() +
                                dependency.versionsuffix;
    context.environment["EBROOT" + variable_stem(dependency.name)] =
        store.tree(dependency.name + "/" + version);
    context.environment["EBVERSION" + variable_stem(dependency.name)] = dependency.version;
  }
  add_recipe_variables(context, options, options.choices);
  const recipes::ToolchainKind& toolchain = recipes::toolchain_kind(recipe.toolchain);
  for (const auto& name : {name_of(toolchain.mpi), name_of(toolchain.maths)}) {
    if (!name.empty())
      context.environment.emplace("EBROOT" + variable_stem(name), store.tree(name + "/VERSION"));
  }
  context.templates.emplace("python", recipe.depends_on("Python") ? "python" : "python3");
  for (const auto& name : recipes::late_template_names()) {
    if (!has(Strings{"installdir", "builddir", "start_dir", "parallel"}, name))
      context.templates.emplace(name, "%(" + name + ")s");
  }
  guess_folders(context, context.build_dir, block);
  return context;
}

// What the easyblock sets for this command alone.
std::string exports_of(const recipes::action::Run& run, const recipes::Context& context) {
  std::string words;
  for (const auto& [name, value] : run.environment) {
    if (value_of(context.environment, name) != value)
      words += fmt::format(" {}={}", name, shell_quote(value));
  }
  return words.empty() ? "" : "export" + words + "\n";
}

}  // namespace

Result<Preview> preview_build(const recipes::Recipe& recipe, const store::Store& store,
                              const BuildOptions& options) {
  const recipes::Easyblock block = recipes::easyblock_for(recipe);
  recipes::Context whole = guessed_context(recipe, block, store, options);
  std::vector<PreviewedCommand> commands;
  fs::path last_dir = whole.start_dir;
  for (const Task& task : tasks_of(recipe, block, own_tests_for(options))) {
    whole.round = task.round;
    recipes::Context context = task.part == nullptr ? whole : part_context(whole, *task.part);
    if (task.part != nullptr) add_part_variables(context, recipe, options, options.choices);
    const recipes::Easyblock own = recipes::easyblock_for(context.recipe);
    if (task.stage == recipes::Stage::extensions)
      guess_folders(context, context.build_dir / context.recipe.unpacking.folder, own);
    if (task.stage == recipes::Stage::install && task.part != nullptr)
      guess_folders(context, context.build_dir, {.unpacks = false});
    recipes::Actions actions;
    for (const auto& step : steps_of(own, own_tests_for(options))) {
      if (task.part != nullptr || step.first == task.name.kind)
        append(actions, KILN_TRY(step.second(context)));
    }
    if (task.part != nullptr || task.name.kind == report::Step::postinstall)
      append(actions, KILN_TRY(recipes::post_install(context, last_dir)));
    last_dir = own.installs_from ? own.installs_from(context) : context.start_dir;
    for (const auto& one : actions) {
      const auto* run = std::get_if<recipes::action::Run>(&one.choice());
      commands.push_back({task.name,
                          (run == nullptr ? "" : exports_of(*run, context)) + recipes::describe(one),
                          run == nullptr ? fs::path() : run->dir});
    }
  }
  const SanityChecks checks = KILN_TRY(sanity_checks_of(whole, block));
  if (block.pip_check != recipes::PipCheck::none)
    commands.push_back(
        {{report::Step::sanity}, KILN_TRY(whole.expand(kPipCheckScript, recipes::Quoting::shell))});
  for (const auto& script : checks.scripts) commands.push_back({{report::Step::sanity}, script});
  Preview preview{std::move(commands), checks.paths};
  for (const recipes::Recipe* one : recipes::with_its_components(recipe)) {
    const recipes::Modulefile& module = one->modulefile;
    for (const auto* variables : {&module.variables, &module.derived_variables}) {
      for (const auto& [name, value] : *variables) preview.variables[name] = KILN_TRY(whole.expand(value));
    }
    for (const auto& [name, paths] : module.paths) {
      for (const auto& path : paths) preview.search_paths[name].push_back(KILN_TRY(whole.expand(path)));
    }
  }
  append(preview.search_paths["PATH"], block.program_dirs);
  return preview;
}

}  // namespace kiln::build
