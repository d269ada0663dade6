#include "store/easybuild_installs.hpp"

#include <sys/stat.h>

#include <array>
#include <ctime>

#include "base/parallel.hpp"

namespace kiln::store {
namespace {

std::string time_written(const fs::path& file) {
  struct stat status {};
  std::tm time{};
  std::array<char, 32> text{};
  if (stat(file.c_str(), &status) != 0 || gmtime_r(&status.st_mtime, &time) == nullptr) return "";
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &time)};
}

class EasybuildReader {
 public:
  EasybuildReader(const Store& store, const Inventory& inventory) : store_(store) {
    for (const auto& entry : inventory) {
      const ModulePlace& place = places_[entry.first] = store.place_of(entry.first);
      by_name_.emplace(place.name, entry.first);
      by_stem_[replace_all((place.dir / place.name).lexically_relative(store.module_path()), "/", "-")] =
          entry.first;
    }
  }

  void read(Install& install) const {
    const fs::path own = store_.tree(install.module) / "easybuild";
    const ModulePlace& place = places_.at(install.module);
    install.installed_at = time_written(own);
    const Strings loaded = loaded_while_building(own);
    Strings to_run = modules_loaded_by(place.dir, place.name);
    // In a hierarchy, a module does not load the compiler and the MPI of its level.
    const Strings level = split(place.dir.lexically_relative(store_.module_path()).string(), "/");
    for (std::size_t i = 1; i + 1 < level.size(); i += 2) {
      for (const auto& name :
           level[i] == "intel" ? Strings{"intel-compilers", "iccifort"} : Strings{level[i]}) {
        if (by_name_.contains(name + "/" + level[i + 1])) to_run.push_back(name + "/" + level[i + 1]);
      }
    }
    for (const auto& name : to_run) {
      for (const auto& module : meanings_of(name, place, loaded)) add_once(install.dependencies, module);
    }
    Strings all = loaded;
    // The script that sets up its build again names kiln's modules too.
    for (const auto& script : glob_paths(own, "reprod/*.env")) {
      for (const auto& line : split(read_value(script), "\n")) {
        if (line.starts_with("module load "))
          append(all, meanings_of(plain_name(split(line).back()), place, loaded));
      }
    }
    for (const auto& module : all) {
      if (module != install.module && !has(install.dependencies, module))
        add_once(install.build_dependencies, module);
    }
  }

 private:
  // A module for developers loads NAME-VERSION-easybuild-devel for each of EasyBuild's that the build had
  // loaded.
  Strings loaded_while_building(const fs::path& own) const {
    constexpr std::string_view kSuffix = "-easybuild-devel";
    Strings modules;
    for (const auto& file : glob_paths(own, "*-easybuild-devel")) {
      for (const auto& word : words_of_module_file(file)) {
        if (!word.ends_with(kSuffix)) continue;
        const auto found =
            by_stem_.find(replace_all(word.substr(0, word.size() - kSuffix.size()), "-.", "-"));
        if (found != by_stem_.end()) add_once(modules, found->second);
      }
    }
    return modules;
  }

  Strings meanings_of(const std::string& name, const ModulePlace& from, const Strings& loaded) const {
    Strings all;
    Strings likely;
    const std::string own_level = from.dir.lexically_relative(store_.module_path());
    for (auto [entry, end] = by_name_.equal_range(name); entry != end; ++entry) {
      const std::string level = places_.at(entry->second).dir.lexically_relative(store_.module_path());
      const std::string compiler = replace_all(level.substr(level.find('/') + 1), "GCCcore/", "GCC/");
      all.push_back(entry->second);
      if (has(loaded, entry->second)) return {entry->second};
      if (level == own_level || level == "Core" || contains(own_level + "/", "/" + compiler + "/"))
        likely.push_back(entry->second);
    }
    return all.empty() ? Strings{name} : likely.empty() ? all : likely;
  }

  const Store& store_;
  std::map<std::string, ModulePlace> places_;
  std::multimap<std::string, std::string> by_name_;  // modules, by the name that a module tool knows
  StringMap by_stem_;                                // by their whole path with hyphens
};

}  // namespace

void read_easybuild_installs(const Store& store, Inventory& inventory) {
  std::vector<Install*> theirs;
  for (auto& entry : inventory) {
    if (entry.second.tool == Install::Tool::easybuild) theirs.push_back(&entry.second);
  }
  if (theirs.empty()) return;
  const EasybuildReader reader(store, inventory);
  in_parallel(theirs.size(), [&](std::size_t i) { reader.read(*theirs[i]); });
}

}  // namespace kiln::store
