#include "recipes/recipe/before_command.hpp"

#include "base/pattern.hpp"
#include "base/shell_text.hpp"

namespace kiln::recipes {
namespace {

// One with no arguments, like a bare `source`, is meant to get the step's command.
bool runs_no_other(const std::string& command) {
  static const Pattern builtin(
      R"(^(\w+=("[^"]*"|'[^']*'|[^\s"'(`])*\s+)*(export|ulimit|unset|cd|pushd|source|\.|set|shopt|umask|module|ml|)"
      R"(alias|unalias|declare|typeset|readonly|hash|trap|mkdir|touch|rm|rmdir|cp|mv|ln|chmod|chgrp|install|sed|awk|)"
      R"(grep|cat|ls|find|patch|tar|unzip|gunzip|git|make|cmake|ninja|pip3?|sleep|test|\[)\s+\S|)"
      R"(^(popd|wait|autoreconf|autoconf|automake|aclocal|libtoolize|(\S*/)?(autogen|bootstrap)(\.sh)?)(\s|$))");
  return builtin.found_in(command);
}

bool may_run_another(const std::string& command) {
  static const Pattern launcher(
      R"(^(\w+=|"?\$|(\S*/)?(env|eval|exec|command|time|timeout|nice|ionice|nohup|stdbuf|taskset|numactl|setarch|)"
      R"(xvfb-run|srun|mpirun|mpiexec|bear|scl|fakeroot|emconfigure|emmake|bash|sh|source|then|do|else|[{!])(\s|$)))");
  return launcher.found_in(command);
}

}  // namespace

void check_folded_comments(const Value& keys, Problems& problems) {
  static const Pattern more(R"(^#.*\S.*\s(-\S|\w+=|&&))");
  for (const Value& item : keys.items) check_folded_comments(item, problems);
  for (const Value& check :
       keys.key == "run" || keys.key == "sanity_check_commands" ? keys.as_list() : std::vector<Value>{}) {
    if (contains(check.text, "#") && trim(without_comments(check.text)).empty())
      problems.emplace_back(
          check.where,
          "this command is all one comment, so it could never fail; write a block with | in place of >");
  }
  const std::string text = keys.key.ends_with("opts") ? trim(keys.text) : "";
  if (!contains(text, "#") || contains(text, "\n")) return;
  if (more.found_in(trim(text.substr(trim(without_comments(text)).size()))))
    problems.emplace_back(keys.where,
                          fmt::format("the # in '{}' would drop all that follows it; write the block "
                                      "with | in place of >, or delete the comment",
                                      keys.key));
}

std::string made_strict(const std::string& script) {
  static const Pattern reads_status(R"(;[^;|]*\$\?)");
  const bool has_several =
      contains(trim(script), "\n") || (contains(script, ";") && !reads_status.found_in(script));
  return has_several && !script.starts_with("set -e\n") ? "set -e\n" + script : script;
}

bool has_strict_scripts(const Recipe& recipe) { return !recipe.implied[kStrictScripts].is_null(); }

std::string fit_to_go_before_a_command(const std::string& text, Dialect dialect) {
  static const Pattern idle(R"(^(echo|printf|true|:)(\s|$))");
  static const Pattern skips(R"(^#[^\n]*$|\s#$)");
  static const Pattern goes_on(R"([&|\\]$)");
  const bool is_yaml = dialect == Dialect::kiln;
  std::string script = trim(text);
  // A comment, or a bare `echo` or `true`, is how recipes skip a step.
  if (skips.found_in(script) || script.ends_with("\\")) return text;
  if (is_yaml && without_comments(script) != script) script = trim(without_comments(script));
  if (!is_yaml && without_comments(script) != script) return text;
  if (ends_with_document(script)) return script + "\n";
  const std::size_t start = start_of_last_statement(script);
  const std::string earlier = trim(script.substr(0, start));
  const std::string last = trim(script.substr(start));
  const bool has_own_line = start > 0 && script[start - 1] == '\n' && !goes_on.found_in(earlier);
  bool swallows = runs_no_other(last) || (is_yaml && has_own_line && !last.empty() && !may_run_another(last));
  if (idle.found_in(last))
    swallows = earlier.ends_with("||") || contains(last, ">") || (is_yaml && split(last).size() > 1);
  if (!is_yaml && text.find('\n', text.find_last_not_of(" \t\n")) != text.npos) return text;
  return swallows ? script + " &&" : is_yaml ? script : text;
}

}  // namespace kiln::recipes
