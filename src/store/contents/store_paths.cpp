#include "store/contents/store_paths.hpp"

#include <unistd.h>

#include <cstring>

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

constexpr std::size_t kContext = 4 * kKiB;

// Takes what stands before a path, and the path's part below its install.
using CountsAsUse = bool (*)(std::string_view before, std::string_view below);

bool counts_in_code(std::string_view before, std::string_view /*below*/) {
  static const Pattern comment(R"([ \t]*(#[^!]|//|-- |;|% ))");
  return comment.length_at_start(before.substr(before.rfind('\n') + 1)) == 0;
}

// Go and Rust do not end their constants, so a path may directly follow another's last letter.
bool counts_in_constants(std::string_view before, std::string_view below) {
  static const Pattern of_sources(
      R"(^/(include|src|lib/(gcc|rustlib/src))/|\.(h|hh|hpp|hxx|cuh|c|cc|cpp|rs|go)$)");
  static const Pattern in_a_sentence(R"((?s).*([^&|;] |[=,'"]|-[ILB]|-isystem))");
  return !of_sources.found_in(below) &&
         !in_a_sentence.matches(before.substr(before.size() - std::min<std::size_t>(before.size(), 8)));
}

// It must be a whole value: neither an option, nor a command with its options, nor a part of a sentence.
void add_build_paths(StorePaths& paths, std::string_view text, std::size_t first, std::size_t last,
                     CountsAsUse counts) {
  static const Pattern whole(R"([\w.+~@/-]*)");
  static const Pattern starts_value(R"((["']|[=:] *)$)");
  static const Pattern of_option(R"((^|[\s"'])-[\w,-]+=? ?\\?["']?$)");
  static const Pattern record(
      R"(/(\.|CMake)|/(configure|config\.\w+|(GNU)?[Mm]akefile|libtool|[\w-]*(cc|\+\+|clang|fortran))$|\.log$)");
  for (const auto& builds : paths.builds) {
    for (std::size_t at = first; at < text.size(); ++at) {
      const void* hit = memmem(&text[at], text.size() - at, builds.data(), builds.size());
      if (hit == nullptr || (at = static_cast<const char*>(hit) - text.data()) >= last) break;
      const std::string_view rest = text.substr(at + builds.size());
      const std::string_view path = rest.substr(0, whole.length_at_start(rest));
      const std::size_t back = std::min(at, kContext);
      const std::string_view before = text.substr(at - back, back);
      const bool is_value =
          counts == counts_in_code
              ? starts_value.found_in(before) && !of_option.found_in(before)
              : before.empty() || std::isprint(static_cast<unsigned char>(before.back())) == 0;
      if (is_value && counts(before, "") && !rest.substr(path.size()).starts_with(" ") &&
          !is_compiler_file(path) && !record.found_in(fs::path(path).lexically_normal().native()))
        paths.of_builds.emplace(path);
    }
  }
}

// Of the paths that start from `first` to before `last`.
void add_store_paths(StorePaths& paths, std::string_view text, std::size_t first, std::size_t last,
                     CountsAsUse counts) {
  static const Pattern module(R"([\w.+~@-]+/[\w.+~@-]+)");
  static const Pattern rest(R"((/[\w.+~@-]*)*)");
  add_build_paths(paths, text, first, last, counts);
  for (const auto& store : paths.stores) {
    for (std::size_t at = first; at < text.size(); ++at) {
      const void* hit = memmem(&text[at], text.size() - at, store.data(), store.size());
      if (hit == nullptr || (at = static_cast<const char*>(hit) - text.data()) >= last) break;
      const std::size_t length = store.size() + module.length_at_start(text.substr(at + store.size()));
      const std::string_view below = text.substr(at + length);
      const std::size_t back = std::min(at, kContext);
      if (counts(text.substr(at - back, back), below.substr(0, rest.length_at_start(below))))
        paths.found.emplace(text.substr(at, length));
    }
  }
}

void add_store_paths(StorePaths& paths, const Fd& file, std::uint64_t offset, std::uint64_t size,
                     CountsAsUse counts) {
  constexpr std::uint64_t kStep = 256 * kKiB;
  std::string block;
  for (std::uint64_t done = 0; done < size; done += kStep) {
    const std::size_t back = done == 0 ? 0 : kContext;
    block.resize(back + std::min(size - done, kStep + kContext));
    const ssize_t count =
        pread(file.get(), block.data(), block.size(), static_cast<off_t>(offset + done - back));
    if (count <= static_cast<ssize_t>(back)) return;
    add_store_paths(paths, std::string_view(block).substr(0, count), back, back + kStep, counts);
  }
}

}  // namespace

void StorePaths::add_from_code(const Fd& file, std::string_view head, bool is_whole) {
  if (is_whole) return add_store_paths(*this, head, 0, head.size(), counts_in_code);
  add_store_paths(*this, file, 0, std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0), counts_in_code);
}

void StorePaths::add_from_constants(const Fd& file, std::uint64_t offset, std::uint64_t size) {
  add_store_paths(*this, file, offset, size, counts_in_constants);
}

// Fortran, Go and Rust do not end their constants.
bool is_compiler_file(std::string_view path) {
  static const Pattern kinds(
      R"(\.(?i:[ch](c|h|pp|xx|\+\+)?|cuh?|hip|f(or|pp|tn|\d\d)?|in[cl]|[it]pp|tcc|def|s|asm|l|ll|y|yy|p(yx|xd|xi)|xs|)"
      R"(d|ml|hs|ad[bs]|zig|[oa]|l[oa]|mod|gc(da|no))$|\.(rs|go|[fF]\d\d)[^/]*$|\.(rs|go)/)");
  return kinds.found_in(path);
}

bool may_be_run(const std::string& name, std::string_view head) {
  static const std::set<std::string, std::less<>> suffixes{
      ".py",  ".pl", ".pm",   ".R",   ".r",    ".rb",  ".tcl",  ".lua", ".jl",   ".js",   ".m",   ".sh",
      ".csh", ".rc", ".bash", ".cfg", ".conf", ".ini", ".toml", ".yml", ".yaml", ".json", ".site"};
  const std::size_t dot = std::min(name.rfind('.'), name.size());
  return head.starts_with("#!") || suffixes.contains(std::string_view(name).substr(dot)) ||
         name.starts_with("etc/");
}

bool only_tells_of_its_build(const std::string& name) {
  static const Pattern record(
      R"(^(easybuild|\.meta)/|^(share/)?(docs?|examples?|tests?)/|-info/|/CMakeFiles/|)"
      R"((^|/)(_sysconfig[^/]*|__config__\.py|_?build[_-]?(info|config)\.\w+|Config_heavy\.pl|rbconfig\.rb|)"
      R"(\w+Config\.sh|config\.status|libtool|compile_commands\.json)$|-linux[^/]*/Config\.pm$)");
  return record.found_in(name);
}

}  // namespace kiln::store
