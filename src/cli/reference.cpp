#include "cli/reference.hpp"

#include "base/installation.hpp"
#include "cli/commands.hpp"

namespace kiln::cli {
namespace {

std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "`", "");
}

Strings flags_of(const CommandSpec& command) {
  Strings flags;
  for (const build::Option* option : command.options()) flags.push_back("--" + option->name);
  return flags;
}

}  // namespace

std::string manual_page() {
  std::string page = fmt::format(R"(.TH KILN 1 "" "kiln {}"
.nh
.ad l
.SH NAME
kiln \- build, test and validate software on HPC clusters
.SH SYNOPSIS
.B kiln
.I COMMAND
.RI [ OPTION ]...\ [ OPERAND ]...
.SH DESCRIPTION
kiln reads recipes, in YAML or as EasyBuild's .eb files, proves that the host has what they need, builds them
within a memory budget, and writes modules and reports.
A RECIPE is a file, a name, or name/version.
.SH COMMANDS
)",
                                 kiln_version());
  for (const auto& command : all_commands()) {
    page += fmt::format(".TP\n\\fBkiln {}\\fR {}\n{}.\n.br\nExample: {}\n.br\nOptions: {}\n", command.name,
                        roff(command.operands), roff(command.summary), roff(command.example),
                        roff(join(flags_of(command), " ")));
  }
  page += ".SH OPTIONS\n";
  for (const auto& option : build::all_options()) {
    page +=
        fmt::format(".TP\n\\fB{}\\fR {}\n{}.{}\n",
                    roff((option.letter != 0 ? fmt::format("-{}, --", option.letter) : "--") + option.name),
                    roff(option.value), roff(option.help),
                    option.variable().empty() ? "" : " Also " + option.variable() + ".");
  }
  return page + R"(.SH FILES
An option that has a KILN_ variable may also be a key in
.I ~/.config/kiln/config.yaml
or
.IR /etc/kiln/config.yaml .
The flag goes first, then the variable, then the files.
.SH EXIT STATUS
0 success; 1 a build, test or validation failed; 2 bad usage or input; 3 refused before any work; 4 out of memory;
5 GitHub or git failed; 128 + N interrupted by signal N.
.SH SEE ALSO
The manual, in
.I share/doc/kiln
where kiln is installed.
)";
}

std::string bash_completion() {
  std::map<std::string, Strings> next_words;  // by the words so far
  std::string cases;
  for (const auto& command : all_commands()) {
    const Strings path = split(command.name);
    add_once(next_words[""], path[0]);
    if (path.size() > 1) next_words[path[0]].push_back(path[1]);
    cases += fmt::format("    '{} '*) flags='{} --help' operands='{}' ;;\n", command.name,
                         join(flags_of(command), " "), command.operands);
  }
  for (const auto& [before, words] : next_words)
    cases += fmt::format("    '{}') words='{}' flags=--help ;;\n", before.empty() ? "" : before + " ",
                         join(words, " "));
  std::string choices;
  for (const auto& option : build::all_options()) {
    if (option.value.empty()) continue;
    choices += fmt::format("    --{}) words='{}' operands='' ;;\n", option.name,
                           contains(option.value, "|") ? join(split(option.value, "|"), " ") : "");
  }
  return fmt::format(R"sh(# shellcheck shell=bash
# Completion for kiln. Where it offers nothing, bash offers files.
_kiln() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} before='' words='' flags='' operands='' word
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do before+="$word "; done
  case $before in
{}  esac
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  if [[ $current == -* ]]; then
    words=$flags
  elif [[ $operands == *MODULE* ]]; then
    words=$("${{COMP_WORDS[0]}}" list 2>/dev/null | cut -d ' ' -f 1)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _kiln kiln
)sh",
                     cases, choices);
}

}  // namespace kiln::cli
