#include "build/tasks.hpp"

#include "recipes/easyblock/post_install.hpp"
#include "recipes/recipe/lost_inputs.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::build {
namespace {

struct StepKeys {
  recipes::Stage stage;
  recipes::CommandOptions recipes::Recipe::*options;
};
const std::map<report::Step, StepKeys> kStepKeys{
    {report::Step::configure, {recipes::Stage::configure, &recipes::Recipe::configure}},
    {report::Step::build, {recipes::Stage::build, &recipes::Recipe::build}},
    {report::Step::runtest, {recipes::Stage::test, &recipes::Recipe::test}},
    {report::Step::install, {recipes::Stage::install, &recipes::Recipe::install}}};

// Options with no operator of the shell only give arguments to the build tool.
std::string own_commands_of(const recipes::Recipe& recipe, const StepKeys& keys) {
  const recipes::CommandOptions& options = recipe.*keys.options;
  std::string text = join(options.before, " ") + " " + join(options.after, " ");
  if (text.find_first_of(";&|>`(\n") == std::string::npos) text.clear();
  for (const auto* scripts : {&recipe.scripts.before, &recipe.scripts.instead, &recipe.scripts.after}) {
    if (const auto found = scripts->find(name_of(keys.stage)); found != scripts->end())
      for (const auto& script : found->second) text += "\n" + script;
  }
  return text;
}

std::string shell_text_of(const recipes::Recipe& recipe, const Task& task) {
  Strings texts{task.own_commands};
  for (const auto& step : kStepKeys) {
    if (task.part == nullptr && step.second.stage != task.stage) continue;
    const recipes::Recipe& owner = task.part == nullptr ? recipe : *task.part;
    append(texts, (owner.*step.second.options).before);
    append(texts, (owner.*step.second.options).after);
    texts.push_back(own_commands_of(owner, step.second));
  }
  if (task.stage < recipes::Stage::configure) return join(texts, "\n");
  // Such as build_cmd, or the compiler's flags.
  const recipes::Recipe& owner = task.part == nullptr ? recipe : *task.part;
  append(texts, {owner.scripts.prelude, recipes::all_text_of(recipe.document["toolchainopts"])});
  for (const Value& key : owner.document.items) {
    const recipes::Parameter* parameter = recipes::parameter_for(owner.kind, key.key);
    if (parameter != nullptr && parameter->stage >= recipes::Stage::configure &&
        parameter->stage <= task.stage && !key.key.ends_with("_step") && !recipes::describes_parts(key.key))
      texts.push_back(recipes::all_text_of(key));
  }
  return join(texts, "\n");
}

}  // namespace

std::vector<std::pair<report::Step, recipes::Easyblock::Step>> steps_of(const recipes::Easyblock& block,
                                                                        OwnTests tests) {
  std::vector<std::pair<report::Step, recipes::Easyblock::Step>> steps{
      {report::Step::configure, block.configure},
      {report::Step::build, block.build},
      {report::Step::runtest, block.test},
      {report::Step::install, block.install}};
  std::erase_if(steps, [&](const auto& step) {
    return !step.second || (step.first == report::Step::runtest && tests == OwnTests::left_out);
  });
  return steps;
}

std::vector<Task> tasks_of(const recipes::Recipe& recipe, const recipes::Easyblock& block, OwnTests tests) {
  std::vector<Task> tasks;
  for (std::size_t round = 0; round < recipe.rounds; ++round) {
    tasks.push_back({{report::Step::unpack}, recipes::Stage::sources, round});
    for (const auto& step : steps_of(block, tests)) {
      const StepKeys& keys = kStepKeys.at(step.first);
      tasks.push_back({{step.first}, keys.stage, round, nullptr, own_commands_of(recipe, keys)});
      tasks.back().reads_install_options = keys.stage == recipes::Stage::test && block.tests_an_install;
    }
  }
  const std::size_t last = recipe.rounds - 1;
  for (const recipes::Recipe& part : recipes::parts_of(recipe).components) {
    tasks.push_back({{report::Step::install, part.name}, recipes::Stage::install, last, &part});
    for (const auto& step : kStepKeys) tasks.back().own_commands += own_commands_of(part, step.second);
  }
  for (const recipes::Recipe& part : recipes::parts_of(recipe).extensions)
    tasks.push_back({{report::Step::install, part.name}, recipes::Stage::extensions, last, &part});
  if (recipes::has_post_install(recipe))
    tasks.push_back({{report::Step::postinstall},
                     recipes::Stage::post_install,
                     last,
                     nullptr,
                     join(recipe.post_install.commands, "\n")});
  for (Task& task : tasks) task.shell_text = shell_text_of(recipe, task);
  return tasks;
}

recipes::Context part_context(const recipes::Context& whole, const recipes::Recipe& part) {
  recipes::Context context{part,
                           whole.install_dir,
                           whole.build_dir,
                           whole.source_dir,
                           whole.start_dir,
                           part.jobs_within(whole.jobs),
                           0,
                           whole.environment,
                           whole.templates};
  // Numbered as EasyBuild does, since recipes refer to these folders.
  int number = -1;
  for (const recipes::Recipe& earlier : recipes::parts_of(whole.recipe).components) {
    if (&earlier == &part) break;
    if (recipes::easyblock_for(earlier).takes_object_folder)
      context.object_folder = fmt::format("easybuild_obj_{}", ++number);
  }
  return context;
}

}  // namespace kiln::build
