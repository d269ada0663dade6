#include "store/verify/runnable.hpp"

#include <sys/stat.h>

#include "store/contents/programs.hpp"

namespace kiln::store {
namespace {

bool exists_for(const InstallView& install, const fs::path& file) {
  return path_exists(is_within(file, install.dir)
                         ? as_installed(file.lexically_relative(install.dir), install.tree.root, install.dir)
                         : file);
}

struct Obstacle {
  std::string text;
  bool is_on_every_node = false;  // those that run it may have more of the system's packages than this one
};

std::optional<Obstacle> obstacle_to(const std::string& lines, const InstallView& install,
                                    const Strings& program_path) {
  const std::string program = interpreter_of(lines);
  const std::string first = lines.substr(0, lines.find('\n'));
  if (program.empty()) return std::nullopt;
  if (first.ends_with(program + "\r") && !contains(first, " -S"))
    return Obstacle{"has a carriage return after " + program, true};
  if (program.starts_with("/")) {
    if (exists_for(install, program)) return std::nullopt;
    return Obstacle{"needs " + program, !is_within(program, "/usr") && !is_within(program, "/bin")};
  }
  const auto has_it = [&](const fs::path& folder) { return exists_for(install, folder / program); };
  if (!contains(first, "/env")) return Obstacle{"needs a whole path for " + program};
  if (program_path.empty() || contains(program, "/") || contains(program, "$") ||
      std::any_of(program_path.begin(), program_path.end(), has_it))
    return std::nullopt;
  return Obstacle{"needs " + program + " on the PATH"};
}

// A script with a suffix may be meant to be sourced or imported.
bool lacks_execute_bit(const Tree& tree, const fs::path& name) {
  struct stat status {};
  if (stat((tree.root / name).c_str(), &status) != 0 || (status.st_mode & 0111) != 0) return false;
  if (const auto elf = tree.binaries.find(name); elf != tree.binaries.end()) return elf->second.is_program;
  return !name.has_extension() && read_head(tree.root / name, 2) == "#!";
}

// Whatever the readers cannot use, but for what may be a key.
Strings closed_side_files(const InstallView& install, Readers readers) {
  Strings closed;
  for (const auto& name : install.tree.names) {
    const auto barrier =
        install.tree.links.contains(name) ? std::nullopt : barrier_at(install.tree.root / name, readers);
    if (barrier && !is_excused(install.excused, name) && !contains(name, "__pycache__") &&
        (barrier->admits_group || name.starts_with("lib") || name.starts_with("include/")))
      closed.push_back(printable(name) + barrier->verdict());
  }
  return closed;
}

}  // namespace

probes::Finding judge_interpreters(const InstallView& install, const std::set<std::string>& programs,
                                   const Strings& program_path, Rigour rigour) {
  const Tree& tree = install.tree;
  std::map<std::string, Obstacle> obstacles;
  for (const auto& [name, lines] : tree.scripts) {
    const fs::path folder = fs::path(name).parent_path();
    if (is_excused(install.excused, name) ||
        (!programs.contains(name) && folder != "lib" && folder != "lib64"))
      continue;
    if (const auto obstacle = obstacle_to(lines, install, program_path)) obstacles[name] = *obstacle;
  }
  for (const auto& name : programs) {
    if (lacks_execute_bit(tree, name) && !is_excused(install.excused, name))
      obstacles[name] = {"has no execute bit"};
  }
  // Much sound software has a side script in a language that it does not depend on.
  const bool offers_more =
      is_dir(tree.root / "include") || !list_dir(tree.root / "lib").empty() ||
      std::any_of(tree.binaries.begin(), tree.binaries.end(),
                  [&](const auto& binary) { return !obstacles.contains(binary.first); }) ||
      std::any_of(programs.begin(), programs.end(), [&](const std::string& name) {
        return !obstacles.contains(name) && is_program(tree.root / name);
      });
  Strings faults;
  Strings doubts;
  for (const auto& [name, obstacle] : obstacles) {
    const bool matters = !offers_more || is_named_like(install.module, name) ||
                         (rigour == Rigour::main_files && obstacle.is_on_every_node);
    (matters ? faults : doubts).push_back(printable(name + " " + obstacle.text));
  }
  for (const auto& [name, elf] : tree.binaries) {
    if (elf.interpreter.empty() || !elf.is_for_this_cpu || is_excused(install.excused, name) ||
        (elf.interpreter.starts_with("/") && exists_for(install, elf.interpreter)))
      continue;
    // Elsewhere it may be a vendor's copy for another system, or a cross compiler's.
    (programs.contains(name) ? faults : doubts)
        .push_back(printable(name + " needs the loader " + elf.interpreter));
  }
  return finding_of(
      "interpreters", "one for each program", faults, doubts, "all",
      "install it; or name another, with fix_python_shebang_for or patchelf --set-interpreter; or add "
      "the program to the recipe's `excused`");
}

probes::Finding judge_modes(const Tree& tree, const Strings& excused, mode_t umask) {
  Strings doubts;
  const auto judge = [&](const std::string& name) {
    struct stat status {};
    if (lstat((tree.root / name).c_str(), &status) != 0 || is_excused(excused, name)) return;
    Strings traits;
    if ((status.st_mode & S_ISUID) != 0) traits.emplace_back("set-uid");
    if ((status.st_mode & S_ISGID) != 0) traits.emplace_back("set-gid");
    if ((status.st_mode & S_IWOTH & ~umask) != 0) traits.emplace_back("writable by everyone");
    if (!traits.empty()) doubts.push_back(printable(name + " is " + join(traits, " and ")));
  };
  for (const auto& binary : tree.binaries) judge(binary.first);
  for (const auto& script : tree.scripts) judge(script.first);
  return finding_of("modes", "no program that is set-uid, set-gid or writable by everyone", {}, doubts,
                    "none", "add a chmod to postinstallcmds; or add the file to the recipe's `excused`");
}

probes::Finding judge_access(const InstallView& install, const Strings& program_path, mode_t umask) {
  const Tree& tree = install.tree;
  std::set<std::string> offered = programs_in(tree, install.dir, program_path);
  std::erase_if(offered, [&](const std::string& name) { return !is_program(tree.root / name); });
  for (const auto& name : tree.names) {
    const bool is_library = (name.starts_with("lib/lib") || name.starts_with("lib64/lib")) &&
                            name.find('/') == name.rfind('/') && !tree.links.contains(name);
    if (is_library || name == "include") offered.insert(name);
  }
  // In a private store nobody else is kept out by it.
  const bool is_private = install.readers == Readers::owner;
  const Readers readers = is_private ? Readers::group : install.readers;
  struct stat usual {};
  stat(nearest_existing(install.dir.parent_path()).c_str(), &usual);
  Strings closed;
  bool offers_more = false;
  bool is_useless = false;
  // Who has given it to another group means it for that one.
  const auto shuts_out = [&](const Barrier& barrier, const std::string& name) {
    add_once(closed, printable(name) + barrier.verdict());
    return !barrier.admits_other_than(usual.st_gid);
  };
  if (const auto top = barrier_at(tree.root, readers)) is_useless = shuts_out(*top, "its top folder");
  for (const auto& name : offered) {
    const auto barrier = barrier_to(tree.root / name, readers, tree.root);
    if (!barrier || is_excused(install.excused, name) ||
        !shuts_out(*barrier, barrier->path.lexically_relative(tree.root))) {
      offers_more = true;
      continue;
    }
    is_useless = is_useless || is_named_like(install.module, name);
  }
  const bool matters = (is_useless || (!offers_more && !offered.empty())) && !is_private;
  if (closed.empty() && !is_private) closed = closed_side_files(install, readers);
  if ((~umask & 0044) == 0 || has(install.excused, std::string("."))) closed.clear();
  return finding_of("access", "an install that its users can read", matters ? closed : Strings{}, closed,
                    "they can",
                    "add `chmod -R go+rX %(installdir)s` to postinstallcmds; or add the file, or `.` for "
                    "all, to the recipe's `excused`");
}

}  // namespace kiln::store
