#include "build/step/execute_bits.hpp"

#include <sys/stat.h>

#include "store/contents/programs.hpp"

namespace kiln::build {
namespace {

bool is_meant_to_run(const store::Tree& tree, const fs::path& dir, const fs::path& name, bool is_checked) {
  if (const auto elf = tree.binaries.find(name); elf != tree.binaries.end()) return elf->second.is_program;
  const std::string head = read_head(tree.root / name, 256);
  // The shell runs a script that has no #! line.
  if (!head.starts_with("#!"))
    return is_checked && !name.has_extension() && !head.empty() && head.find('\0') == head.npos;
  // With its author's own interpreter, it can only be given to another, or imported.
  const fs::path interpreter = store::interpreter_of(head);
  return !contains(head.substr(0, head.find('\n')), "\r") &&
         (interpreter.is_relative() || path_exists(store::as_installed(interpreter, tree.root, dir)));
}

}  // namespace

Result<Strings> add_execute_bits(store::Tree& tree, const fs::path& dir, const Strings& program_path,
                                 const Strings& checked) {
  Strings changed;
  for (const auto& name : store::programs_in(tree, dir, program_path)) {
    const fs::path file = tree.root / name;
    struct stat status {};
    if (stat(file.c_str(), &status) != 0 || (status.st_mode & (S_ISUID | S_ISGID)) != 0) continue;
    const mode_t mode = status.st_mode | (status.st_mode & 0444) >> 2;
    if (mode == status.st_mode ||
        ((status.st_mode & S_IXUSR) == 0 && !is_meant_to_run(tree, dir, name, has(checked, name))))
      continue;
    if (chmod(file.c_str(), mode & 07777) != 0) return fail_errno("cannot change " + file.string());
    tree.read_again(name);
    changed.push_back(name);
  }
  return changed;
}

}  // namespace kiln::build
