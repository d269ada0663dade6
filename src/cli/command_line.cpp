#include "cli/command_line.hpp"

#include <getopt.h>

#include "base/installation.hpp"
#include "cli/help.hpp"

namespace kiln::cli {
namespace {

// What other tools call it.
const StringMap kOtherNames{
    {"install", "build"},         {"uninstall", "remove"}, {"upgrade", "build --update"},
    {"update", "build --update"}, {"avail", "list"},       {"info", "show"},
    {"config", "settings"},       {"version", "--version"}};

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h"; }

// The words that may follow `before`, which is empty or like "fleet ".
Strings next_words(const std::string& before) {
  Strings words;
  for (const auto& command : all_commands()) {
    if (command.name.starts_with(before)) add_once(words, split(command.name.substr(before.size()))[0]);
  }
  return words;
}

tl::unexpected<Error> unknown_command(const std::string& before, const std::string& word) {
  const std::string hint = before.empty() && kOtherNames.contains(word)
                               ? fmt::format("; use `kiln {}`", kOtherNames.at(word))
                           : word.starts_with("-") ? "; options go after the command"
                                                   : suggestion(word, next_words(before));
  return fail("unknown command '{}{}'{}\nsee `kiln {}--help`", before, word, hint, before);
}

struct Arguments {
  std::vector<std::pair<const build::Option*, std::string>> flags;
  Strings operands;
  bool wants_help = false;
};

Result<Arguments> arguments_of(const CommandSpec& command, Strings words) {
  const std::vector<const build::Option*> options = command.options();
  std::vector<option> table;
  std::string letters = "-:h";  // operands keep their order, and getopt prints nothing
  Strings known{"--help"};
  for (const build::Option* one : options) {
    table.push_back(
        {one->name.c_str(), one->value.empty() ? optional_argument : required_argument, nullptr, 0});
    if (one->letter != 0) letters += std::string(1, one->letter) + (one->value.empty() ? "" : ":");
    known.push_back("--" + one->name);
  }
  table.push_back({"help", no_argument, nullptr, 'h'});
  table.push_back({});
  words.insert(words.begin(), command.name);
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (auto& word : words) argv.push_back(word.data());

  Arguments found;
  optind = 0;
  for (;;) {
    const std::size_t position = std::max(optind, 1);
    int index = -1;
    const int code =
        getopt_long(static_cast<int>(argv.size()), argv.data(), letters.c_str(), table.data(), &index);
    if (code == -1) break;
    const std::string flag = words[position].substr(0, words[position].find('='));
    // getopt would take the start of a name for the whole, which a later option could make ambiguous.
    if (code == '?' || (flag.starts_with("--") && !has(known, flag)))
      return fail("{} has no option {}{}", command.name, flag, suggestion(flag, known));
    if (code == ':') return fail("{} needs a value", flag);
    if (code == 1) found.operands.emplace_back(optarg);
    if (code == 'h') found.wants_help = true;
    for (const build::Option* one : options) {
      if (code == 0 ? one != options[index] : one->letter != code) continue;
      // With an unset variable, `--report-dir $DIR --dry-run` must not become a real run.
      const bool takes_flags = one->value == "ARGS" || one->value == "WORDS";
      if (optarg == argv[optind - 1] && !takes_flags &&
          has(known, words[optind - 1].substr(0, words[optind - 1].find('='))))
        return fail("{} needs a value, and {} is a flag", flag, words[optind - 1]);
      found.flags.emplace_back(one, optarg == nullptr ? "true" : optarg);
    }
  }
  found.operands.insert(found.operands.end(), words.begin() + optind, words.end());
  return found;
}

Result<> check_operands(const CommandSpec& command, const Strings& operands) {
  const Strings names = split(command.operands);
  const auto needed = std::count_if(names.begin(), names.end(),
                                    [](const std::string& name) { return !name.starts_with("["); });
  if (std::ssize(operands) < needed)
    return fail("{} needs {}, as in `{}`", command.name, command.operands, command.example);
  if (operands.size() > names.size() && !contains(command.operands, "..."))
    return fail("{} takes {}, and '{}' is too much", command.name,
                names.empty() ? "only options" : command.operands, operands[names.size()]);
  return {};
}

Result<> read_arguments(CommandLine& line, const CommandSpec& command, const Strings& words) {
  const Arguments arguments = KILN_TRY(arguments_of(command, words));
  if (arguments.wants_help) {
    line.text = help_for(command);
    return {};
  }
  std::map<const build::Option*, Strings> values;
  for (const auto& [option, value] : arguments.flags) values[option].push_back(value);
  for (const std::string name : {"config", "only", "depends-on"}) {
    if (const auto given = values.find(&build::option_named(name));
        given != values.end() && given->second.size() > 1)
      return fail("--{} takes one value, and the first would be lost", name);
  }
  for (const auto& [option, all] : values)
    KILN_TRY(line.settings.overrule(option->field, option->is_repeatable() ? all : Strings{all.back()}));
  KILN_TRY(check_operands(command, arguments.operands));
  line.settings.operands = arguments.operands;
  line.command = command;
  return {};
}

}  // namespace

Result<CommandLine> parse_command_line(Strings words, Environment environment) {
  CommandLine line{.settings = {.environment = std::move(environment)}};
  if (words.empty()) return fail("name a command, as in `kiln build RECIPE`\nsee `kiln --help`");
  std::string before;
  bool wants_help = false;
  Strings early;  // flags that stand before the command
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--version") return CommandLine{.text = fmt::format("kiln {}\n", kiln_version())};
    if (*word == "--json") {
      early.push_back(*word);
    } else if (*word == "help" || asks_for_help(*word)) {
      wants_help = true;
    } else if (!has(next_words(before), *word)) {
      return unknown_command(before, *word);
    } else {
      for (const auto& command : all_commands()) {
        if (command.name != before + *word) continue;
        early.insert(early.end(), word + 1, words.end());
        if (const Result<> read = read_arguments(line, command, wants_help ? Strings{"--help"} : early);
            !read)
          return fail("{}\nsee `kiln {} --help`", read.error().message, command.name);
        return line;
      }
      before += *word + " ";
    }
  }
  if (wants_help) return CommandLine{.text = overview(before)};
  return fail("`kiln {}` needs one of {}\nsee `kiln {}--help`", trim(before), join(next_words(before), ", "),
              before);
}

}  // namespace kiln::cli
