#include "build/tasks.hpp"

#include "base/pattern.hpp"
#include "recipes/easyblock/post_install.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::build {
namespace {

// With `sed -i`, `perl -i`, `mv` or `>>`, to a file in the build folder.
bool edits_in_place(const recipes::CommandOptions& options) {
  static const Pattern edit(R"(\b(sed|perl)\b.*\s(-\w*i|--in-place)|(^|[\s(;])mv\s|>>\s*["']?[^/\s"'])");
  static const Pattern to_install(R"(\s["']?%\(install_?dir\)s\S*\s*$)");
  const Strings commands =
      split(replace_all(join(options.before, "\n") + "\n" + join(options.after, "\n"), "&&", "\n"), "\n");
  return std::any_of(commands.begin(), commands.end(), [](const std::string& command) {
    return edit.found_in(command) && (contains(command, ";") || !to_install.found_in(command));
  });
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
  static const std::map<report::Step, std::pair<recipes::Stage, recipes::CommandOptions recipes::Recipe::*>>
      stages{{report::Step::configure, {recipes::Stage::configure, &recipes::Recipe::configure}},
             {report::Step::build, {recipes::Stage::build, &recipes::Recipe::build}},
             {report::Step::runtest, {recipes::Stage::test, &recipes::Recipe::test}},
             {report::Step::install, {recipes::Stage::install, &recipes::Recipe::install}}};
  std::vector<Task> tasks;
  for (std::size_t round = 0; round < recipe.rounds; ++round) {
    tasks.push_back({{report::Step::unpack}, recipes::Stage::sources, round});
    for (const auto& step : steps_of(block, tests)) {
      const auto& [stage, options] = stages.at(step.first);
      tasks.push_back({{step.first}, stage, round, nullptr, edits_in_place(recipe.*options)});
    }
  }
  const std::size_t last = recipe.rounds - 1;
  for (const recipes::Recipe& part : recipes::parts_of(recipe).components)
    tasks.push_back({{report::Step::install, part.name},
                     recipes::Stage::install,
                     last,
                     &part,
                     std::any_of(stages.begin(), stages.end(), [&](const auto& step) {
                       return edits_in_place(part.*step.second.second);
                     })});
  for (const recipes::Recipe& part : recipes::parts_of(recipe).extensions)
    tasks.push_back({{report::Step::install, part.name}, recipes::Stage::extensions, last, &part});
  if (recipes::has_post_install(recipe))
    tasks.push_back({{report::Step::postinstall}, recipes::Stage::post_install, last});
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
