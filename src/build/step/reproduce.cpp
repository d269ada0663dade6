#include "build/step/reproduce.hpp"

#include "base/installation.hpp"
#include "base/pattern.hpp"
#include "base/secrets.hpp"

namespace kiln::build {

std::string reproduction_script(const ShellCommand& command, const std::optional<BindMount>& failed_tree,
                                const Isolation& confinement, const Environment& kept) {
  std::string script = fmt::format(
      "#!/bin/bash\n"
      "# Runs the failed command again, as kiln ran it. With --shell, opens a shell there instead.\n"
      "command=(bash -c {0})\n"
      "[ \"$1\" = --shell ] && command=(TERM=\"$TERM\" bash --norc -i)\n"
      "mkdir -p {1} && cd {1} || exit\n"
      "environment=(\n",
      shell_quote(command.script), shell_quote(command.dir));
  for (const auto& [name, value] : command.environment) {
    // What may be a secret is taken from the environment of whoever runs the script.
    const bool withheld = (kept.contains(name) || names_a_secret(name) || lower(name).ends_with("_proxy") ||
                           Secrets({}).mask(value) != value) &&
                          Pattern(R"(\w+)").matches(name);
    script += withheld ? fmt::format("  {0}=\"${0}\"\n", name)
                       : fmt::format("  {}={}\n", shell_quote(name), shell_quote(value));
  }
  script += ")\n";
  // The folders that kiln made for them may be gone.
  for (const std::string& dir : {value_of(command.environment, "HOME"),
                                 value_of(command.environment, "TMPDIR"), confinement.own_tmp.string()}) {
    if (!dir.empty()) script += fmt::format("[ -d {0} ] || (umask 077 && mkdir -p {0})\n", shell_quote(dir));
  }
  script += fmt::format("keeper=({} --foreground {})\n", shell_quote(helper_path("kiln-keeper")),
                        shell_join(confinement.keeper_arguments()));
  if (failed_tree) {
    script += fmt::format(
        "failed={}\n"
        "final={}\n"
        "if [ -e \"$final\" ]; then\n"
        "  exec \"${{keeper[@]}}\" --bind \"$failed\" \"$final\" -- env -i \"${{environment[@]}}\" "
        "\"${{command[@]}}\"\n"
        "fi\n"
        "mv -T \"$failed\" \"$final\" || exit\n"
        "trap 'mv -T \"$final\" \"$failed\"' EXIT\n",
        shell_quote(failed_tree->source), shell_quote(failed_tree->target));
  }
  if (!confinement.keeper_arguments().empty()) script += "\"${keeper[@]}\" -- ";
  return script + "env -i \"${environment[@]}\" \"${command[@]}\"\n";
}

}  // namespace kiln::build
