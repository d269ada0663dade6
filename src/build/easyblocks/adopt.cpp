#include "base/json.hpp"
#include "build/easyblock.hpp"

namespace kiln {
namespace {

// Scripts, not links: a venv's Python finds its packages by the path that it was called by.
Result<> wrap_programs(Workspace& w) {
  for (const auto& entry : w.recipe.keys["adopt_programs"].items) {
    const std::string wanted = KILN_TRY(w.expand(entry.text));
    const fs::path program = find_program(wanted, w.environment["PATH"]);
    if (program.empty())
      return w.runner.failed("missing-dependency", fmt::format("there is no program '{}' to adopt", wanted));
    KILN_TRY(forward_program(w, entry.key, program));
  }
  return {};
}

Result<> describe_adopted(Workspace& w) {
  ShellCommand command = KILN_TRY(w.command(w.option("adopt_command")));
  command.stdout_file = w.build_dir / ".adopted.json";
  KILN_TRY(w.runner.shell(command));
  const std::string answer = KILN_TRY(read_file(command.stdout_file));
  w.runner.log(answer);
  try {
    const Json json = Json::parse(answer);
    if (!json.is_object()) return fail("adopt_command must print one JSON object");
    json.get_to(w.adopted);
  } catch (const Json::exception& error) {
    return fail("adopt_command must print one JSON object with version, vars and paths: {}", error.what());
  }
  return {};
}

}  // namespace

Result<> forward_program(const Workspace& w, const std::string& name, const fs::path& program) {
  return write_file(w.tree / "bin" / name, fmt::format("#!/bin/sh\nexec {} \"$@\"\n", shell_quote(program)),
                    Executable::yes);
}

Easyblock adopt(const Recipe& recipe) {
  Easyblock block{.installs_files = false};
  if (!recipe.text("adopt_command").empty()) block.configure = describe_adopted;
  block.install = wrap_programs;
  for (const auto& entry : recipe.keys["adopt_programs"].items) {
    if (!contains(entry.text, "%(")) block.tools.push_back(entry.text);
  }
  return block;
}

}  // namespace kiln
