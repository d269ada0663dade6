#include <malloc.h>
#include <unistd.h>

#include <clocale>
#include <exception>

#include "base/interrupt.hpp"
#include "base/secrets.hpp"
#include "cli/commands.hpp"

int main(int argc, char** argv) {
  // By default the heap is merged, shrunk and grown again for each recipe that is read: a tenth of a plan's
  // time.
  mallopt(M_TOP_PAD, 1 << 20);
  mallopt(M_MXFAST, 0);
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive converts file names to this
  kiln::Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    environment.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  // A build step could read the token in /proc/PID/environ.
  const kiln::Environment harmless = kiln::without_token(environment);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!harmless.contains(text.substr(0, text.find('='))))
      std::fill(*entry + text.find('=') + 1, *entry + text.size(), '\0');
  }
  try {
    const int code = kiln::run_command_line(argc, argv, std::move(environment));
    const bool is_written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
    kiln::die_if_typed();
    if (is_written) return code;
    kiln::tell("kiln: cannot write to standard output; is the disk full?");
    return code == 0 ? static_cast<int>(kiln::Exit::failed) : code;
  } catch (const std::exception& error) {
    kiln::tell(std::string("kiln: ") + error.what());
    return static_cast<int>(kiln::Exit::failed);
  }
}
