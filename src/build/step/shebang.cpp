#include "build/step/shebang.hpp"

#include <fcntl.h>

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

constexpr std::size_t kShebangLimit = 127;

// Empty when the line works as it is.
std::string relayed(const std::string& line, const std::string& next_line, const std::string& software) {
  const std::string command = trim(std::string_view(line).substr(2));
  const std::size_t skipped = command.starts_with(software + "/") ? software.size() : 0;
  const auto blank_from = [&](std::size_t at) {
    return std::min(command.find_first_of(" \t", at), command.size());
  };
  std::size_t end = blank_from(skipped);
  // Elsewhere, only what exists shows which blanks are part of the path.
  for (std::size_t later = end; !is_file(command.substr(0, end)) && later < command.size();) {
    later = blank_from(later + 1);
    if (is_file(command.substr(0, later))) end = later;
  }
  const std::string program = command.substr(0, end);
  if (!program.starts_with("/") ||
      (line.size() <= kShebangLimit && program.find_first_of(" \t") == program.npos))
    return "";
  const std::string name = fs::path(program).filename();
  Strings words{program};
  if (end < command.size())
    words.push_back(trim(command.substr(end)));  // as the kernel passes it: in one piece
  // Python and Ruby look for this on the second line; to the shell it is a comment.
  const bool names_encoding = next_line.starts_with("#") && contains(next_line, "coding");
  // Perl and Ruby run a script themselves only if its first line holds their name.
  return fmt::format(R"(#!/usr/bin/env -S sh -c '{{ read -r l;read -r l;}}<"$0";eval "exec ${{l#??}}"' #{})"
                     "\n{}{}",
                     name.substr(0, 20),
                     name.starts_with("lua")    ? "--"
                     : name.starts_with("node") ? "//"
                                                : "# ",
                     shell_join(words) + R"( "$0" "$@")" + (names_encoding ? " " + next_line : ""));
}

// Keeps the mode, even of a read-only file in a read-only folder.
Result<> rewrite_script(const fs::path& file, const std::string& text) {
  const fs::perms mode = fs::status(file).permissions();
  fs::permissions(file, fs::perms::owner_write, fs::perm_options::add);
  const bool written = write_all(KILN_TRY(open_file(file, O_WRONLY | O_TRUNC)), text).has_value();
  if (!written) return fail_errno("cannot write " + file.string());
  fs::permissions(file, mode);
  return {};
}

}  // namespace

Result<> fix_shebangs(const fs::path& tree, const Strings& wildcards, const std::string& language) {
  const Pattern own_line("^#! *[^\n]*[/ ]" + language);
  for (const auto& wildcard : wildcards) {
    for (const auto& found : glob_paths(tree, wildcard)) {
      const fs::path file = fs::weakly_canonical(found);
      const std::string head = read_head(file, 4 * kKiB);
      const bool has_line = head.starts_with("#!");
      if (head.empty() || head.find('\0') != head.npos || (has_line && !own_line.found_in(head)) ||
          !is_within(file, fs::weakly_canonical(tree)))
        continue;
      std::string text = KILN_TRY(read_file(file));
      text.replace(0, has_line ? text.find('\n') : 0, "#!/usr/bin/env " + language + (has_line ? "" : "\n"));
      KILN_TRY(rewrite_script(file, text));
    }
  }
  return {};
}

Result<Strings> relay_long_shebangs(store::Tree& tree, const fs::path& software) {
  Strings scripts;
  for (const auto& [name, head] : tree.scripts) {
    const std::size_t end = head.find('\n');
    const std::string lines =
        end == head.npos ? "" : relayed(head.substr(0, end), head.substr(end + 1), software);
    if (lines.empty()) continue;
    // Through a hard link, it may have been rewritten already.
    if (read_head(tree.root / name, std::ssize(head)) == head) {
      KILN_TRY(
          rewrite_script(tree.root / name, KILN_TRY(read_file(tree.root / name)).replace(0, end, lines)));
    }
    scripts.push_back(name);
  }
  for (const auto& name : scripts) tree.read_again(name);
  return scripts;
}

}  // namespace kiln::build
