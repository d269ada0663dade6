#include "store/verify/dependencies.hpp"

#include "store/verify/script_imports.hpp"

namespace kiln::store {
namespace {

std::string name_of_module(const std::string& module) { return module.substr(0, module.find('/')); }

Strings with_all_they_load(const Store& store, Strings modules) {
  for (std::size_t i = 0; i < modules.size(); ++i) {
    for (const auto& other : store.loads_of(modules[i])) add_once(modules, other);
  }
  return modules;
}

class Declared {
 public:
  Declared(const Store& store, const InstallRecord& record, const Environment& loaded)
      : record_(record),
        to_run_(with_all_they_load(store, record.spec.dependencies)),
        to_build_(with_all_they_load(store, record.build_dependencies)) {
    // Another tool's module may name those that it loads otherwise than their folders.
    for (const auto& [variable, value] : loaded) {
      const fs::path root = value;
      if (variable.starts_with("EBROOT")) roots_.insert(root.parent_path().filename() / root.filename());
    }
    // A build dependency that is gone no longer tells what it has loaded.
    if (record.built_on && !std::all_of(to_build_.begin(), to_build_.end(),
                                        [&](const auto& one) { return has_folder(store, one); })) {
      for (const auto& entry : *record.built_on) formerly_.insert(entry.first);
    }
  }

  const Strings& to_build() const { return to_build_; }

  bool allows(const std::string& module) const {
    return module == record_.module || has(to_run_, module) || roots_.contains(module) ||
           has(record_.build_dependencies, module) ||
           (namesake_among(to_run_, module).empty() &&
            (has(to_build_, module) || formerly_.contains(module)));
  }

  // The version that stands for it in the recipe; empty if none does.
  std::string in_place_of(const std::string& module) const {
    Strings all{record_.module};
    append(all, to_run_);
    append(all, record_.build_dependencies);
    return namesake_among(all, module);
  }

 private:
  static std::string namesake_among(const Strings& modules, const std::string& module) {
    const auto found = std::find_if(modules.begin(), modules.end(), [&](const std::string& other) {
      return name_of_module(other) == name_of_module(module);
    });
    return found == modules.end() ? "" : *found;
  }

  const InstallRecord& record_;
  Strings to_run_;
  Strings to_build_;
  std::set<std::string> roots_;
  std::set<std::string> formerly_;
};

probes::Finding judge_other_versions(const Store& store, const InstallView& install, const Declared& declared,
                                     const Uses& uses) {
  Strings faults;
  Strings doubts;
  for (const auto& [modules, way] : uses.ways) {
    if (std::any_of(modules.begin(), modules.end(), [&](const auto& one) { return declared.allows(one); }))
      continue;
    for (const auto& other : modules) {
      const std::string meant = declared.in_place_of(other);
      if (meant.empty() || !has_folder(store, other) || is_excused(install.excused, other)) continue;
      add_once(way.is_taken ? faults : doubts,
               printable(fmt::format("it {} {} in place of {}: {}", way.is_taken ? "uses" : "names", other,
                                     meant, way.path)));
    }
  }
  return finding_of(
      "other versions", "only those that its recipe declares", faults, doubts, "none",
      "mend that path in the recipe or the sources; or add that module to the recipe's `excused`");
}

// The build dependency that has what a script calls; empty if none has.
std::string giver_of(const PathRun& run, const Store& store, const Declared& declared) {
  for (const auto& module : declared.to_build()) {
    if (run.as == PathRun::As::variable ? run.path == "EBROOT" + variable_stem(name_of_module(module))
                                        : is_program(store.usable_tree(module) / "bin" / run.path))
      return module;
  }
  return "";
}

// What that script imports, and only a build dependency has.
Strings lacking_imports(const Store& store, const InstallView& install, const Declared& declared,
                        const std::string& name, const std::string& text, const Environment& loaded) {
  Strings build_only = declared.to_build();
  std::erase_if(build_only,
                [&](const std::string& module) { return !root_of(loaded, name_of_module(module)).empty(); });
  if (build_only.empty()) return {};
  Strings lacks;
  for (const ScriptImport& one : imports_of(install.tree.scripts.at(name), text)) {
    const auto giver = std::ranges::find_if(
        build_only, [&](const std::string& module) { return one.is_in(store.usable_tree(module)); });
    if (giver != build_only.end() && !is_excused(install.excused, one.name) &&
        one.is_lacking(install, name, loaded))
      add_once(lacks, printable(fmt::format("{} imports {}, which only the build dependency {} gives", name,
                                            one.name, *giver)));
  }
  return lacks;
}

probes::Finding judge_commands(const Store& store, const InstallView& install, const Declared& declared,
                               const Environment& loaded) {
  const Tree& tree = install.tree;
  const Strings path = split(value_of(loaded, "PATH"), ":");
  const auto is_there = [&](const PathRun& run) {
    if (run.as == PathRun::As::variable) return loaded.contains(run.path);
    return std::any_of(path.begin(), path.end(), [&](const fs::path& folder) {
      const fs::path file = folder / run.path;
      return path_exists(is_within(file, install.dir)
                             ? as_installed(file.lexically_relative(install.dir), tree.root, install.dir)
                             : file);
    });
  };
  const std::set<std::string> programs = programs_in(tree, install.dir, path);
  std::map<std::string, Strings> lacks;
  Strings doubts;
  for (const auto& [name, text] : scripts_reached_from(programs, tree)) {
    if (!programs.contains(name) || !tree.scripts.contains(name) || is_excused(install.excused, name))
      continue;
    for (const auto& lack : lacking_imports(store, install, declared, name, text, loaded))
      add_once(lacks[name], lack);
    for (const PathRun& run : paths_run_by(tree, install.dir, name, text, loaded)) {
      if (run.path.starts_with("/") || !run.is_certain || has(install.excused, run.path) || is_there(run))
        continue;
      const std::string needs =
          fmt::format("{} needs {}{}", name, run.as == PathRun::As::variable ? "$" : "", run.path);
      if (const std::string giver = giver_of(run, store, declared); !giver.empty()) {
        add_once(lacks[name], printable(needs + ", which only the build dependency " + giver + " gives"));
      } else if (run.as != PathRun::As::word) {
        // The nodes that run it may have more programs, and users may load more modules.
        add_once(doubts, printable(needs + ", which its module does not give"));
      }
    }
  }
  // A library's foo-config may well call a build tool.
  const bool offers_more = programs.size() > lacks.size() || is_dir(tree.root / "include") ||
                           !glob_paths(tree.root, "lib*/lib*").empty() ||
                           !glob_paths(tree.root, "lib*/python*").empty();
  Strings faults;
  for (const auto& [name, texts] : lacks)
    append(!offers_more || is_named_like(install.module, name) ? faults : doubts, texts);
  return finding_of("commands", "scripts that find what they call", faults, doubts, "all",
                    "list its module under `dependencies`; or add the script to the recipe's `excused`");
}

}  // namespace

probes::Findings judge_dependencies(const Store& store, const InstallView& install,
                                    const InstallRecord& record, const Uses& uses,
                                    const Environment& loaded) {
  const Declared declared(store, record, loaded);
  probes::Findings findings{judge_other_versions(store, install, declared, uses),
                            judge_commands(store, install, declared, loaded)};
  std::erase_if(findings, [](const probes::Finding& one) { return one.status == probes::Status::passed; });
  return findings;
}

}  // namespace kiln::store
