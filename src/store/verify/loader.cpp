#include "store/verify/loader.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

// One process a file, in place of ldd's five.
Strings loader_command() {
  Dl_info loader{};
  dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader);  // NOLINT(performance-no-int-to-ptr)
  return {"/bin/sh", "-c",
          R"(test -x "$0" || exit
for f; do echo "$f:"; LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 LD_BIND_NOW=1 "$0" "$f" 2>&1; done; true)",
          loader.dli_fname == nullptr ? "" : loader.dli_fname};
}

class TraceReader {
 public:
  explicit TraceReader(const InstallView& install) : install_(install) {}

  void read(const std::string& output) {
    static const Pattern lacking(R"(^\s+(\S+) => not found|version `([^']+)' not found|)"
                                 R"(shared libraries: .*/([^/]+): (?:file too short|invalid ELF header))");
    static const Pattern unbound(
        R"(^(?:undefined symbol: ([^\s,]+)|symbol ([^\s,]+),? version .* not defined).*\t\((.+)\)$)");
    for (const auto& line : split(output, "\n")) {
      if (line.starts_with("./") && line.ends_with(":")) {
        file_ = line.substr(2, line.size() - 3);
        file_lacks_ = false;
      } else if (line.starts_with("\t") && !line.ends_with("not found")) {
        continue;
      } else if (const Strings symbol = unbound.groups(line); !symbol.empty()) {
        add_symbol(symbol[1] + symbol[2], symbol[3]);
      } else if (const Strings found = lacking.groups(line); !found.empty()) {
        const LoaderTrace::Lack lack{{file_, found[1] + found[2] + found[3]}, !found[2].empty()};
        if (!has(trace.lacks, static_cast<const probes::Lack&>(lack))) trace.lacks.push_back(lack);
        file_lacks_ = true;
      }
    }
  }

  LoaderTrace trace;

 private:
  void add_symbol(const std::string& symbol, const std::string& path) {
    const auto elf = install_.tree.binaries.find(file_);
    if (elf == install_.tree.binaries.end()) return;
    const auto [owner, is_new] = owners_.try_emplace(path);
    if (is_new) {
      std::error_code ignored;
      const fs::path root = fs::weakly_canonical(install_.tree.root, ignored);
      const fs::path real =
          fs::weakly_canonical(as_installed(path, install_.tree.root, install_.dir), ignored);
      owner->second = is_within(real, root) ? real.lexically_relative(root).native() : path;
    }
    trace.entries.insert(symbol_entry(elf->second, symbol));
    // Where a library is lacking, so are all its symbols.
    if (!file_lacks_ && seen_.emplace(elf->second.is_program, owner->second, symbol).second)
      trace.unbound.push_back({file_, owner->second, symbol});
  }

  const InstallView& install_;
  std::string file_;
  bool file_lacks_ = false;
  StringMap owners_;
  std::set<std::tuple<bool, std::string, std::string>> seen_;
};

}  // namespace

Result<LoaderTrace> trace_loader(const InstallView& install, const Environment& loaded) {
  constexpr std::size_t kFilesAtOnce = 50;  // a plugin may print thousands of lines
  Strings files;
  for (const auto& [name, elf] : install.tree.binaries) {
    if (!elf.libraries.empty()) files.push_back("./" + name);
  }
  TraceReader reader(install);
  for (std::size_t start = 0; start < files.size(); start += kFilesAtOnce) {
    Command command{.argv = loader_command(),
                    .environment = loaded,
                    .working_dir = install.dir,
                    .timeout = std::chrono::minutes(10),
                    .isolation = install.isolation};
    for (std::size_t i = start; i < std::min(start + kFilesAtOnce, files.size()); ++i)
      command.argv.push_back(files[i]);
    const auto answer = capture(command);
    if (!answer || !answer->outcome.ok())
      return fail("the loader {}", answer ? answer->complaint() : answer.error().message);
    reader.read(answer->out);
  }
  reader.trace.files = files.size();
  return std::move(reader.trace);
}

}  // namespace kiln::store
