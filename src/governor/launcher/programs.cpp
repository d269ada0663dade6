#include "governor/launcher/programs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "governor/launcher/folder.hpp"

namespace kiln::governor::launcher {
namespace {

constexpr const char* kCompilers =
    "cc c++ gcc g++ xgcc xg++ gfortran gccgo gdc f77 f95 nvcc nvc nvc++ nvfortran "
    "icc icpc icx icpx ifort ifx ld ld.bfd ld.gold ld.mold";
constexpr const char* kLlvmCompilers =
    "clang clang++ flang flang-new amdclang amdclang++ amdflang armclang armclang++ armflang ld.lld";

// Tries x86_64-linux-gnu-g++, linux-gnu-g++ and so on down to g++.
template <typename Test>
bool with_any_target(std::string_view name, Test test) {
  for (; !name.empty(); name.remove_prefix(std::min(name.find('-'), name.size() - 1) + 1)) {
    if (test(name)) return true;
  }
  return false;
}

bool is_word_of(std::string_view name, const char* words) {
  while (*words != '\0') {
    const std::size_t length = std::strcspn(words, " ");
    if (name == std::string_view(words, length)) return true;
    words += length + std::strspn(words + length, " ");
  }
  return false;
}

bool is_version_of(std::string_view name, const char* words) {
  std::string_view unversioned = name;
  unversioned.remove_suffix(name.size() - (name.find_last_not_of("0123456789.-") + 1));
  return is_word_of(name, words) || is_word_of(unversioned, words);
}

// With any target before it and any version after it.
bool is_listed(std::string_view name, const char* words) {
  return with_any_target(name, [&](std::string_view whole) { return is_version_of(whole, words); });
}

bool is_in_variable(std::string_view name) {
  for (const char* variable : {"CC", "CXX", "FC", "CUDACXX"}) {
    // With more words it may be "env ..." or "python ...", which are no compilers.
    const char* named = std::getenv(variable);
    if (named != nullptr && std::strchr(named, ' ') == nullptr && base_name(named) == name) return true;
  }
  return false;
}

}  // namespace

Role role_of(std::string_view name, char* const* argv) {
  if (name.empty() || argv == nullptr || argv[0] == nullptr) return Role::none;
  // --version and the like are not worth a wait.
  if (argv[1] != nullptr && argv[2] == nullptr && argv[1][0] == '-') return Role::none;
  if (is_listed(name, kCompilers) || is_slow_to_load(name) || is_in_variable(name)) return Role::compiler;
  if (with_any_target(name, [](std::string_view word) { return Entry(kNamedMark, word).exists(); }))
    return Role::named;
  name.remove_suffix(name.size() - std::min(name.size(), kProcessNameLength));
  return Entry(kHeavyMark, name).exists() ? Role::heavy : Role::none;
}

bool has_known_outputs(std::string_view name) {
  const auto is_compiler = [](std::string_view word) {
    return is_version_of(word, kCompilers) || is_version_of(word, kLlvmCompilers);
  };
  // Any other prefix may be a wrapper's, like record-cc.
  const auto is_in_name = [&](const char* system) { return name.find(system) != name.npos; };
  const auto systems = {"-linux-", "-none-", "-elf-", "-w64-"};
  return std::any_of(systems.begin(), systems.end(), is_in_name) ? with_any_target(name, is_compiler)
                                                                 : is_compiler(name);
}

bool is_slow_to_load(std::string_view name) { return is_listed(name, kLlvmCompilers) || name == "rustc"; }

bool is_compiler_stage(std::string_view name) {
  return is_listed(name, "cc1 cc1plus cc1obj f951 lto1 as cicc ptxas cudafe++ fatbinary");
}

bool is_go_between(const char* path) {
  char link[32] = "/proc/self/fd/";
  char target[PATH_MAX] = {};
  const int file = open(path, O_PATH | O_CLOEXEC);
  std::to_chars(link + std::strlen(link), std::end(link) - 1, file);
  const bool found = readlink(link, target, sizeof target - 1) > 0;
  close(file);
  return found && is_word_of(base_name(target), "ccache sccache distcc icecc");
}

}  // namespace kiln::governor::launcher
