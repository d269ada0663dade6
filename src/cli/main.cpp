#include <sys/stat.h>
#include <unistd.h>

#include <clocale>
#include <exception>

#include "base/http.hpp"
#include "base/interrupt.hpp"
#include "base/secrets.hpp"
#include "build/settings/layers.hpp"
#include "cli/command_line.hpp"
#include "cli/help.hpp"
#include "cli/replies.hpp"
#include "cli/terminal.hpp"

namespace kiln::cli {
namespace {

// It also wipes the GitHub token from this process, where a build step could read it in /proc/PID/environ.
Environment take_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    environment.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  const Environment harmless = without_token(environment);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!harmless.contains(text.substr(0, text.find('='))))
      std::fill(*entry + text.find('=') + 1, *entry + text.size(), '\0');
  }
  return environment;
}

bool is_standard_output(const fs::path& file) {
  struct stat named {};
  struct stat own {};
  return stat(file.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &own) == 0 && named.st_dev == own.st_dev &&
         named.st_ino == own.st_ino;
}

Result<Reply> run_command_line(CommandLine& line, build::World& world) {
  if (!line.command) return Reply{{}, line.text};
  world.warn_of_unreadable(KILN_TRY(build::inherit_settings(line.settings)));
  return line.command->run(line.settings, world);
}

int run_kiln(const Strings& words) {
  const Environment environment = take_environment();
  pass_proxy_to_libcurl();
  Terminal terminal(environment);
  if (words.empty()) terminal.tell(overview(""));
  Result<CommandLine> line = parse_command_line(words, environment);
  const Result<Reply> reply = line ? run_command_line(*line, terminal) : tl::unexpected(line.error());
  const bool as_json = line ? line->settings.json : has(words, "--json");
  if (!reply && interrupted()) return 128 + interrupted();
  for (const auto& text : reply ? Strings{} : split(reply.error().message, "\n"))
    terminal.tell("kiln: " + text);
  const Reply& said = reply ? *reply : Reply{{{"error", reply.error().message}}, "", exit_for(reply.error())};
  // With `--output /dev/stdout`, that has the document, and nothing may follow it.
  const std::string output =
      reply && is_standard_output(line->settings.output) ? "" : printed_form(said, as_json);
  std::fwrite(output.data(), 1, output.size(), stdout);
  return interrupted() ? 128 + interrupted() : static_cast<int>(said.exit);
}

}  // namespace
}  // namespace kiln::cli

int main(int argc, char** argv) {
  constexpr int kFailed = static_cast<int>(kiln::Exit::failed);
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive converts file names to this
  try {
    const int code = kiln::cli::run_kiln({argv + 1, argv + argc});
    const bool is_written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
    kiln::die_if_typed();
    if (is_written) return code;
    std::fputs("kiln: cannot write to standard output; is the disk full?\n", stderr);
    return code == 0 ? kFailed : code;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln: %s\n", error.what());
    return kFailed;
  }
}
