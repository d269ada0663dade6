#include "recipes/easyblock/adopt.hpp"

#include "base/json.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {
namespace {

constexpr MapSetting kAdoptPrograms{"adopt_programs", Stage::install,
                                    "Names to put in `bin/`, each with the program that it runs"};
constexpr TextSetting kAdoptCommand{"adopt_command", Stage::configure,
                                    "Prints JSON with the `version`, `vars` and `paths` for the module"};

Result<Actions> wrap_programs(const Context& c) {
  Actions actions;
  for (const auto& entry : c.recipe.value_of(kAdoptPrograms).items) {
    const std::string wanted = KILN_TRY(c.expand(entry.text));
    const auto compute = [c, wanted, name = entry.key](const action::Aftermath& /*after*/) {
      const fs::path program = find_program(wanted, value_of(c.environment, "PATH"));
      if (!program.empty()) return Actions{forward_program(c, name, program)};
      return Actions{action::Stop{
          {Cause::missing_dependency, fmt::format("there is no program '{}' to adopt", wanted)}}};
    };
    actions.emplace_back(action::Later{fmt::format("make bin/{} run {}", entry.key, wanted), compute});
  }
  return actions;
}

Result<Actions> read_adopted(const std::string& answer) {
  try {
    const Json json = Json::parse(answer);
    if (!json.is_object()) return fail("adopt_command must print one JSON object");
    return Actions{action::Provide{json.get<Adopted>()}};
  } catch (const Json::exception& error) {
    return fail("adopt_command must print one JSON object with version, vars and paths: {}", error.what());
  }
}

Easyblock from_the_system(const Recipe& recipe) {
  Easyblock block{.install = wrap_programs, .installs_files = false};
  if (!recipe.get(kAdoptCommand).empty())
    block.configure = [](const Context& c) { return ask(c, c.recipe.get(kAdoptCommand), {}, read_adopted); };
  for (const auto& entry : recipe.value_of(kAdoptPrograms).items) {
    if (!contains(entry.text, "%(")) block.tools.push_back(entry.text);
  }
  return block;
}

void check_program_names(const Recipe& recipe, Problems& problems) {
  for (const auto& program : recipe.value_of(kAdoptPrograms).items) {
    if (const auto fault = module_part_fault(program.key); !fault.empty())
      problems.emplace_back(program.where, fmt::format("the program name '{}' {}", program.key, fault));
  }
}

}  // namespace

Action forward_program(const Context& c, const std::string& name, const fs::path& program) {
  return action::WriteScript{c.install_dir / "bin" / name,
                             fmt::format("#!/bin/sh\nexec {} \"$@\"\n", shell_quote(program))};
}

Result<Actions> ask(const Context& c, const std::string& script, const fs::path& dir,
                    const std::function<Result<Actions>(const std::string&)>& read) {
  action::Run question = KILN_TRY(c.command(script, dir));
  const fs::path answer = question.stdout_file = c.build_dir / ".kiln-answer";
  const auto compute = [=](const action::Aftermath& /*after*/) { return read_file(answer).and_then(read); };
  return Actions{question, action::Later{"add what that prints to the module", compute}};
}

EasyblockKind adopt() {
  return {.name = "Adopt",
          .make = from_the_system,
          .parameters = {&kAdoptPrograms, &kAdoptCommand},
          .check = check_program_names};
}

}  // namespace kiln::recipes
