#include "build/tasks.hpp"

#include "base/pattern.hpp"
#include "easyblock/post_install.hpp"
#include "recipe/parts.hpp"

namespace kiln {
namespace {

// With `sed -i`, `perl -i`, `mv` or `>>`, to a file in the build folder.
bool edits_in_place(const CommandOptions& options) {
  static const Pattern edit(R"(\b(sed|perl)\b.*\s(-\w*i|--in-place)|(^|[\s(;])mv\s|>>\s*["']?[^/\s"'])");
  static const Pattern to_install(R"(\s["']?%\(install_?dir\)s\S*\s*$)");
  const Strings commands =
      split(replace_all(join(options.before, "\n") + "\n" + join(options.after, "\n"), "&&", "\n"), "\n");
  return std::any_of(commands.begin(), commands.end(), [](const std::string& command) {
    return edit.found_in(command) && (contains(command, ";") || !to_install.found_in(command));
  });
}

}  // namespace

std::vector<std::pair<Step, Easyblock::Step>> steps_of(const Easyblock& block, OwnTests tests) {
  std::vector<std::pair<Step, Easyblock::Step>> steps{{Step::configure, block.configure},
                                                      {Step::build, block.build},
                                                      {Step::runtest, block.test},
                                                      {Step::install, block.install}};
  std::erase_if(steps, [&](const auto& step) {
    return !step.second || (step.first == Step::runtest && tests == OwnTests::left_out);
  });
  return steps;
}

std::vector<Task> tasks_of(const Recipe& recipe, const Easyblock& block, OwnTests tests) {
  static const std::map<Step, std::pair<Stage, CommandOptions Recipe::*>> stages{
      {Step::configure, {Stage::configure, &Recipe::configure}},
      {Step::build, {Stage::build, &Recipe::build}},
      {Step::runtest, {Stage::test, &Recipe::test}},
      {Step::install, {Stage::install, &Recipe::install}}};
  std::vector<Task> tasks;
  for (std::size_t round = 0; round < recipe.rounds; ++round) {
    tasks.push_back({{Step::unpack}, Stage::sources, round});
    for (const auto& step : steps_of(block, tests)) {
      const auto& [stage, options] = stages.at(step.first);
      tasks.push_back({{step.first}, stage, round, nullptr, edits_in_place(recipe.*options)});
    }
  }
  const std::size_t last = recipe.rounds - 1;
  for (const Recipe& part : parts_of(recipe).components)
    tasks.push_back({{Step::install, part.name},
                     Stage::install,
                     last,
                     &part,
                     std::any_of(stages.begin(), stages.end(), [&](const auto& step) {
                       return edits_in_place(part.*step.second.second);
                     })});
  for (const Recipe& part : parts_of(recipe).extensions)
    tasks.push_back({{Step::install, part.name}, Stage::extensions, last, &part});
  if (has_post_install(recipe)) tasks.push_back({{Step::postinstall}, Stage::post_install, last});
  return tasks;
}

Context part_context(const Context& whole, const Recipe& part) {
  Context context{part,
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
  for (const Recipe& earlier : parts_of(whole.recipe).components) {
    if (&earlier == &part) break;
    if (easyblock_for(earlier).takes_object_folder)
      context.object_folder = fmt::format("easybuild_obj_{}", ++number);
  }
  return context;
}

}  // namespace kiln
