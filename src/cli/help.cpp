#include "cli/help.hpp"

namespace kiln::cli {
namespace {

constexpr std::size_t kColumns = 100;

// The text starts at column `indent`, and wraps there.
std::string entry(const std::string& term, const std::string& text, std::size_t indent) {
  std::string lines;
  std::string line = "  " + term;
  const auto end_line = [&] { lines += std::exchange(line, "") + "\n"; };
  if (line.size() + 2 > indent) end_line();
  for (const auto& word : split(text)) {
    if (line.size() > indent && line.size() + 1 + word.size() > kColumns) end_line();
    line.resize(std::max(indent, line.size() + 1), ' ');
    line += word;
  }
  end_line();
  return lines;
}

std::string section(const std::string& heading, const std::vector<const build::Option*>& options) {
  std::string text;
  for (const build::Option* option : options) {
    const std::string letter = option->letter != 0 ? fmt::format("-{}, ", option->letter) : "";
    text += entry(trim(fmt::format("{}--{} {}", letter, option->name, option->value)), option->help, 32);
  }
  return text.empty() ? "" : fmt::format("\n{}:\n{}", heading, text);
}

}  // namespace

std::string overview(const std::string& before) {
  std::string text = fmt::format(
      "kiln builds, tests and validates software on HPC clusters.\n\nUsage: kiln {}COMMAND [OPTION...]\n",
      before);
  std::string example;
  for (const auto& group : command_groups()) {
    std::string entries;
    for (const auto& command : group.commands) {
      if (!command.name.starts_with(before)) continue;
      entries += entry(command.name, command.summary, 18);
      if (example.empty()) example = command.example;
    }
    if (!entries.empty()) text += fmt::format("\n{}:\n{}", group.task, entries);
  }
  return text +
         fmt::format(
             "\n`kiln help COMMAND` has its options, and `kiln --version` the release.\n\nExample:\n  {}\n",
             example);
}

std::string help_for(const CommandSpec& command) {
  std::string text = fmt::format("{}.\n\nUsage: {}\n", command.summary,
                                 trim(fmt::format("kiln {} [OPTION...] {}", command.name, command.operands)));
  std::vector<const build::Option*> rest = command.options();
  if (command.common_names.empty() && rest.size() <= 10) {
    text += section("Options", rest);
  } else {
    std::vector<const build::Option*> common;
    for (const auto& name : split(command.common_names)) common.push_back(&build::option_named(name));
    text += section("Common options", common);
    std::map<build::Heading, std::vector<const build::Option*>> by_heading;
    for (const build::Option& option : build::all_options()) {
      if (has(rest, &option) && !has(common, &option)) by_heading[option.heading].push_back(&option);
    }
    for (const auto& [heading, options] : by_heading) text += section(name_of(heading), options);
  }
  return text + fmt::format("\nExample:\n  {}\n", command.example);
}

}  // namespace kiln::cli
