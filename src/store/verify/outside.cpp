#include "store/verify/outside.hpp"

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

class Reach {
 public:
  explicit Reach(const InstallView& install) : install_(install) {}

  // Both the path as it is written and where its links end must be open. The finding `reach` has the store.
  const std::optional<Barrier>& barrier(const fs::path& path) {
    static const Pattern of_node("^/(dev|proc|run|sys)/");
    const auto [known, is_new] = known_.try_emplace(path);
    if (!is_new || !path.is_absolute() || of_node.found_in(path.native()) || !is_there(path))
      return known->second;
    std::error_code ignored;
    for (const fs::path& one :
         {path.lexically_normal(),
          fs::weakly_canonical(as_installed(path, install_.tree.root, install_.dir), ignored)}) {
      const auto holds_it = [&](const std::string& store) { return one.native().starts_with(store); };
      if (known->second || std::ranges::any_of(install_.tree.stores, holds_it)) continue;
      known->second = barrier_to(one, install_.readers, install_.dir);
    }
    return known->second;
  }

  bool is_there(const fs::path& path) {
    const auto [known, is_new] = there_.try_emplace(path);
    if (is_new)
      known->second = path_exists(as_installed(path, install_.tree.root, install_.dir)) || errno == EACCES;
    return known->second;
  }

 private:
  const InstallView& install_;
  std::map<std::string, std::optional<Barrier>> known_;
  std::map<std::string, bool> there_;
};

// The loader passes over a folder that it cannot enter, so a later copy may serve.
void add_libraries(const std::string& name, const ElfFile& elf, bool is_vital, const Strings& folders,
                   Reach& reach, std::vector<OutsideNeed>& needs) {
  for (const auto& library : elf.libraries) {
    fs::path closed;
    bool has_open_copy = false;
    for (const fs::path folder : folders) {
      const fs::path file = folder / library;
      if (!file.is_absolute() || !reach.is_there(file)) continue;
      has_open_copy = !reach.barrier(file);
      if (has_open_copy) break;
      if (closed.empty()) closed = file;
    }
    if (!closed.empty()) needs.push_back({name, closed, is_vital && !has_open_copy});
  }
}

}  // namespace

probes::Finding judge_outside(const InstallView& install, const Programs& programs, const Environment& loaded,
                              std::vector<OutsideNeed> needs) {
  const Tree& tree = install.tree;
  const auto is_main = [&](const std::string& name) {
    return is_main_file(name) || programs.names.contains(name);
  };
  Reach reach(install);
  Strings searched = split(value_of(loaded, "LD_LIBRARY_PATH"), ":");
  append(searched, {"/lib64", "/usr/lib64", "/usr/lib"});
  for (const auto& folder : glob_paths("/usr/lib", "*-linux-gnu")) searched.push_back(folder);
  for (const auto& [name, lines] : tree.scripts)
    needs.push_back({name, interpreter_of(lines), is_main(name)});
  for (const auto& [name, destination] : tree.links)
    needs.push_back({name, (install.dir / name).parent_path() / destination,
                     is_main(name) || has(split("bin lib lib64 include"), name)});
  for (const auto& [name, elf] : tree.binaries) {
    needs.push_back({name, elf.interpreter, is_main(name)});
    const std::string origin = (install.dir / name).parent_path();
    Strings folders;
    for (const auto& folder : elf.run_path)
      folders.push_back(replace_all(replace_all(folder, "${ORIGIN}", origin), "$ORIGIN", origin));
    append(folders, searched);
    add_libraries(name, elf, is_main(name), folders, reach, needs);
  }
  // Such as PYTHONPATH, or the root of software that was adopted.
  for (const auto& [variable, value] : loaded) {
    if (!variable.starts_with("EBROOT") && !has(split("PYTHONPATH PERL5LIB R_LIBS_SITE CLASSPATH"), variable))
      continue;
    for (const auto& path : split(value, ":")) needs.push_back({variable, path});
  }
  Strings faults;
  Strings doubts;
  for (const OutsideNeed& need : needs) {
    const auto& barrier = reach.barrier(need.path);
    if (!barrier || is_excused(install.excused, need.file) || has(install.excused, std::string(".")))
      continue;
    // A group may be that of a licence, or of all users.
    (need.is_vital && barrier->is_personal() ? faults : doubts)
        .push_back(printable(fmt::format("{} needs {}, but {}{}", need.file, need.path.native(),
                                         barrier->path.native(), barrier->verdict())));
  }
  return finding_of(
      "outside", "an install whose users can get to what it needs", faults, doubts, "they can",
      "build it with a copy that they can read, and with no virtual environment active; or add the "
      "file to the recipe's `excused`");
}

}  // namespace kiln::store
