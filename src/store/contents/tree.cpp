#include "store/contents/tree.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <deque>
#include <mutex>

#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "store/contents/store_paths.hpp"
#include "store/store.hpp"

namespace kiln::store {
namespace {

// Most files are of no interest, and cost one `open` and one `read`.
void look_at(const std::string& name, Tree& tree, std::mutex& writing) {
  const std::string path = tree.root.native() + "/" + name;
  const Fd file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file) {
    const bool is_closed = errno == EACCES;
    std::error_code no_link;
    const std::string destination = fs::read_symlink(path, no_link);
    const std::scoped_lock lock(writing);
    if (!no_link) tree.links[name] = destination;
    if (is_closed) tree.unreadable.push_back(name);
    return;
  }
  std::array<char, 16 * kKiB> block;
  const std::string_view head(block.data(),
                              std::max<ssize_t>(pread(file.get(), block.data(), block.size(), 0), 0));
  StorePaths paths{tree.stores, tree.builds};
  if (auto elf = head.starts_with("\177ELF") ? read_elf(file) : std::nullopt) {
    for (const auto& [offset, size] : elf->data) paths.add_from_constants(file, offset, size);
    const std::scoped_lock lock(writing);
    tree.binaries[name] = *std::move(elf);
  } else if (may_be_run(name, head)) {
    paths.add_from_code(file, head, head.size() < block.size());
  }
  if (head.starts_with("#!") && is_program(path)) {
    const std::size_t first_end = head.find('\n');
    const std::scoped_lock lock(writing);
    tree.scripts[name] = head.substr(0, first_end == head.npos ? first_end : head.find('\n', first_end + 1));
  }
  if ((paths.found.empty() && paths.of_builds.empty()) || only_tells_of_its_build(name)) return;
  const std::scoped_lock lock(writing);
  if (!paths.of_builds.empty()) tree.build_paths[name] = {paths.of_builds, paths.found};
  tree.named_installs.merge(paths.found);
}

}  // namespace

void Tree::read_again(const std::string& name) {
  const auto place = std::lower_bound(names.begin(), names.end(), name);
  if (place == names.end() || *place != name) names.insert(place, name);
  std::mutex alone;
  look_at(name, *this, alone);
}

Strings names_in(const fs::path& root) {
  const std::size_t skipped = (root / "").native().size();
  Strings names;
  for (const auto& path : list_tree(root)) {
    std::string name = path.native().substr(skipped);
    if (!name.starts_with(".kiln/")) names.push_back(std::move(name));
  }
  return names;
}

Tree read_tree(const Store& store, const fs::path& root) {
  Tree tree{root, names_in(root)};
  for (const fs::path& software : {store.software, store.site_software}) {
    if (software.empty()) continue;
    std::error_code gone;
    for (const fs::path& spelling : {software, fs::weakly_canonical(software, gone)}) {
      if (!spelling.empty()) add_once(tree.stores, spelling / "");
    }
  }
  std::error_code ignored;
  for (const fs::path& spelling : {store.builds, fs::weakly_canonical(store.builds, ignored)}) {
    if (!spelling.empty()) add_once(tree.builds, spelling / "");
  }
  if (!unreadable_folder(root).empty()) tree.unreadable = {"."};
  std::mutex writing;
  in_parallel(tree.names.size(), [&](std::size_t i) { look_at(tree.names[i], tree, writing); });
  std::sort(tree.unreadable.begin(), tree.unreadable.end());
  return tree;
}

std::string interpreter_of(const std::string& first_lines) {
  // kiln and pip both move an interpreter that is too long for the first line to the second.
  static const Pattern moved(R"re(\n(?:# |--|//|'''exec' )(?:'([^']+)'|"([^"]+)"|(/\S+)) .*"\$0" "\$@")re");
  if (const Strings found = moved.groups(first_lines); !found.empty()) return found[1] + found[2] + found[3];
  const Strings words = split(first_lines.substr(0, first_lines.find('\n')).substr(2));
  if (words.empty()) return "";
  const auto program = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
    return !word.starts_with("-") && !contains(word, "=");
  });
  return words[0].ends_with("/env") && program != words.end() ? *program : words[0];
}

fs::path as_installed(const fs::path& name, const fs::path& root, const fs::path& dir) {
  if (root == dir) return root / name;
  constexpr int kMostLinks = 40;  // as in the kernel
  std::error_code ignored;
  const fs::path final_path = fs::weakly_canonical(dir, ignored);
  const auto stored = [&](const fs::path& path) {
    return is_within(path, final_path) ? root / path.lexically_relative(final_path) : path;
  };
  std::deque<fs::path> left(name.begin(), name.end());
  fs::path at = final_path;
  for (int links = 0; !left.empty() && links < kMostLinks;) {
    const fs::path step = left.front();
    left.pop_front();
    if (step.empty() || step == ".") continue;
    const fs::path next = step == ".." ? at.parent_path() : at / step;
    std::error_code no_link;
    const fs::path target = fs::read_symlink(stored(next), no_link);
    if (no_link) at = next;
    left.insert(left.begin(), target.begin(), target.end());
    links += no_link ? 0 : 1;
  }
  return left.empty() ? stored(at) : fs::path();
}

}  // namespace kiln::store
