#include "store/contents/uses.hpp"

#include "store/contents/programs.hpp"
#include "store/store.hpp"

namespace kiln::store {
namespace {

// Follows what an install's files name, and notes the modules that this leads into.
class UseFinder {
 public:
  UseFinder(const Store& store, const std::string& module, const Tree& tree, const Environment& loaded)
      : module_(module),
        tree_(tree),
        dir_(store.tree(module)),
        program_path_(split(value_of(loaded, "PATH"), ":")),
        library_path_(split(value_of(loaded, "LD_LIBRARY_PATH"), ":")) {}

  Uses find(const ModuleSpec& spec) {
    for (const StringMap* values : {&spec.variables, &spec.derived_variables, &spec.aliases}) {
      for (const auto& entry : *values) note_stores_in(entry.second);
    }
    for (const auto& entry : spec.paths) note_stores_in(join(entry.second, ":"));
    note_stores_in(spec.lua_footer + "\n" + spec.tcl_footer);
    for (const auto& [name, destination] : tree_.links) note((dir_ / name).parent_path() / destination);
    const StringMap reached = scripts_reached_from(programs_in(tree_, dir_, program_path_), tree_);
    for (const auto& [name, lines] : tree_.scripts)
      note_first(interpreter_of(lines), program_path_,
                 reached.contains(name) ? Need::always : Need::at_times);
    for (const auto& script : reached) note_paths_in(script.first, script.second);
    for (const auto& install : tree_.named_installs) note(install, Need::perhaps);
    for (const auto& name : tree_.names) note_python_paths_in(name);
    std::set<std::string> every_run_path;
    std::set<std::string> not_found;
    for (const auto& [name, elf] : tree_.binaries) {
      note(elf.interpreter);
      const Strings run_path = run_path_of(name, elf);
      for (const auto& library : elf.named_libraries) {
        if (!contains(library, "/") || is_file(library)) note_first(library, run_path, Need::at_times);
      }
      every_run_path.insert(run_path.begin(), run_path.end());
      // A folder of an RPATH counts only if a library comes from it: the linker is given every build tool's.
      for (const auto& library : elf.libraries) {
        if (!note_first(library, run_path) && !note_first(library, library_path_)) not_found.insert(library);
      }
    }
    // A library also searches the RPATH of whatever loads it.
    const Strings inherited(every_run_path.begin(), every_run_path.end());
    for (const auto& library : not_found) note_first(library, inherited, Need::at_times);
    return uses_;
  }

 private:
  enum class Need { always, at_times, perhaps };

  Strings run_path_of(const std::string& name, const ElfFile& elf) const {
    const std::string origin = (dir_ / name).parent_path();
    Strings folders;
    for (const auto& folder : elf.run_path)
      folders.push_back(replace_all(replace_all(folder, "${ORIGIN}", origin), "$ORIGIN", origin));
    return folders;
  }

  void note_paths_in(const std::string& name, const std::string& script) {
    for (const PathRun& run : paths_run_by(tree_, dir_, name, script, {}))
      note(run.path, run.is_certain ? Need::always : Need::perhaps);
    note_stores_in(script);
  }

  void note_stores_in(const std::string& text) {
    for (const std::string& start : tree_.stores) {
      for (std::size_t at = text.find(start); at != text.npos; at = text.find(start, at + 1)) {
        const std::size_t end = text.find_first_of(" \t\r\n\"'`\\:;,(){}[]<>|&$", at + start.size());
        note(text.substr(at, end - at), Need::perhaps);
      }
    }
  }

  // The files by which Python finds packages elsewhere. PyTorch's weights end in .pth too, in other folders.
  void note_python_paths_in(const std::string& name) {
    if (name.ends_with("pyvenv.cfg")) note(field_of(read_head(tree_.root / name, 64 * kKiB), "home", '='));
    if (!name.ends_with(".pth") && !name.ends_with(".egg-link") && !name.ends_with("_finder.py")) return;
    const fs::path file = dir_ / name;
    if (!file.parent_path().native().ends_with("-packages") || !is_file(readable(file))) return;
    const bool is_code = file.extension() == ".py";  // that of an editable install
    if (is_code && !file.filename().native().starts_with("__editable__")) return;
    for (const auto& line : split(read_head(readable(file), kMiB), "\r\n")) {
      if (line.starts_with("#")) continue;
      if (is_code || line.starts_with("import ") || line.starts_with("import\t")) {
        for (const auto& quoted : split(line, "'\"")) note(quoted);
      } else {
        note(file.parent_path() / trim(line));
      }
    }
  }

  // Whether one of the folders has it. A name with a slash is not searched for.
  bool note_first(const std::string& name, const Strings& folders, Need need = Need::always) {
    if (name.empty() || contains(name, "/")) return note(name, need);
    return std::any_of(folders.begin(), folders.end(), [&](const std::string& folder) {
      const auto [known, is_new] = exists_.emplace(std::pair{folder + "/" + name, need}, false);
      const std::string& file = known->first.first;
      if (is_new) known->second = path_exists(readable(file)) && note(file, need);
      return known->second;
    });
  }

  fs::path readable(const fs::path& path) const {
    return is_within(path, dir_)
               ? as_installed(path.lexically_normal().lexically_relative(dir_), tree_.root, dir_)
               : path;
  }

  // False for a relative path, which depends on where a program is started.
  bool note(const fs::path& path, Need need = Need::always) {
    if (!path.is_absolute() || is_within(path, dir_)) return path.is_absolute();
    // Both the module that it names and the one where its links end are needed.
    std::error_code ignored;
    Strings modules;
    for (const fs::path& file : {path.lexically_normal(), fs::weakly_canonical(path, ignored)}) {
      for (const std::string& software : tree_.stores) {
        const Strings below = split(file.lexically_relative(software).native(), "/");
        if (below.size() < 2 || below[0].starts_with(".") || below[1].starts_with(".")) continue;
        add_once(modules, below[0] + "/" + below[1]);
      }
    }
    for (const auto& other : modules) {
      if (other != module_) (need == Need::perhaps ? uses_.named : uses_.certain).insert(other);
    }
    if (Uses::Way& way = uses_.ways[modules]; way.path.empty() || (need == Need::always && !way.is_taken))
      way = {path, need == Need::always};
    return true;
  }

  const std::string& module_;
  const Tree& tree_;
  const fs::path dir_;
  const Strings program_path_;
  const Strings library_path_;
  std::map<std::pair<std::string, Need>, bool> exists_;
  Uses uses_;
};

}  // namespace

Uses uses_of(const Store& store, const std::string& module, const Tree& tree, const Environment& loaded,
             const ModuleSpec& spec) {
  return UseFinder(store, module, tree, loaded).find(spec);
}

bool has_folder(const Store& store, const std::string& module) {
  return is_dir(store.tree(module)) || (!store.site_software.empty() && is_dir(store.site_software / module));
}

}  // namespace kiln::store
