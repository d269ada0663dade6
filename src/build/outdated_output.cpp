#include "build/outdated_output.hpp"

#include <set>

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

// An object, or what a compiler writes beside one.
bool is_from_compiler(const std::string& path) {
  static const Pattern endings(R"(.*\.(o|os|lo|d|mod|smod|gcno|dwo))");
  return endings.matches(path);
}

// A library or a program. A makefile may not know what those come from, as with `libv.a: ; $(MAKE) -C lib`.
bool is_linked(const fs::path& file) {
  static const Pattern of_libtool(R"(.*\.lai?)");
  return has(Strings{"\177ELF", "!<ar", "!<th"}, read_head(file, 4)) || fs::is_symlink(file) ||
         of_libtool.matches(file.native());
}

bool is_stamp(const fs::path& file) { return is_file(file) && read_head(file, 1).empty(); }

// As ExternalProject leaves them, which does not look at its project's sources again.
bool is_stamp_of_cmake(const fs::path& file) {
  return (file.parent_path().native().ends_with("-stamp") || file.native().ends_with("-complete")) &&
         is_stamp(file);
}

bool is_object(const fs::path& file) { return has(Strings{".o", ".os", ".lo"}, file.extension().string()); }

// A compiler notes its source's name in the object. An assembler does not.
bool may_come_from(const fs::path& object, const Strings& sources) {
  const std::string bytes = read_file(object).value_or("");
  return std::any_of(sources.begin(), sources.end(), [&](const fs::path& source) {
    return object.stem() == source.stem() || contains(bytes, source.filename().native() + '\0');
  });
}

// CMake and Meson know all that such a file reaches.
bool is_tracked(const std::string& path) {
  static const Pattern names(
      R"((?i).*(\.(c|cc|cpp|cxx|c\+\+|cuh?|hip|f|for|f\d\d|s|h|hh|hpp|hxx|inc|inl|cmake)|/CMakeLists\.txt|/meson\.build))");
  return names.matches("/" + path);
}

// All that `work` has made, but for the files that `stay` and the folders that hold those.
template <typename Test>
Strings all_but(const FolderHistory::Work& work, const Test& stays, std::set<fs::path>& kept) {
  for (const auto& file : work.made) {
    for (fs::path path = stays(file) ? file : ""; !path.empty() && kept.insert(path).second;)
      path = path.parent_path();
  }
  Strings paths = work.made;
  std::erase_if(paths, [&](const std::string& path) { return kept.contains(path); });
  return paths;
}

}  // namespace

Strings output_outdated_by(const Strings& changed, const FolderHistory& history,
                           const std::vector<Task>& tasks, const recipes::Recipe& recipe,
                           const fs::path& build_dir) {
  auto work = history.work();
  const auto has_own_commands = [&](recipes::Stage stage) {
    return std::any_of(tasks.begin(), tasks.end(),
                       [&](const Task& task) { return task.stage == stage && !task.own_commands.empty(); });
  };
  const FolderHistory::Work& built = work[report::StepName{report::Step::build}.text()];
  const bool tracks = recipes::easyblock_for(recipe).tracks_changes;
  const bool knows_all = tracks && !has_own_commands(recipes::Stage::build) &&
                         std::all_of(changed.begin(), changed.end(), is_tracked);
  // Any object may depend on a file that make has generated, and only its rule may make that file again.
  const bool only_compiled = std::all_of(built.made.begin(), built.made.end(), [&](const std::string& path) {
    const fs::path file = build_dir / path;
    return is_from_compiler(path) || is_note_of_a_tool(path) || is_dir(file) || is_stamp(file) ||
           is_linked(file);
  });
  const bool keeps_objects =
      (tracks || only_compiled) && !recipe.scripts.instead.contains(name_of(recipes::Stage::build));

  std::set<fs::path> reached;  // by their stems, since libtool's a.lo stands for a.o and .libs/a.o
  for (const fs::path path : keeps_objects && !tracks ? built.made : Strings{}) {
    if (is_object(path) && may_come_from(build_dir / path, changed)) reached.insert(path.stem());
  }

  std::set<fs::path> kept;
  Strings outdated = all_but(
      built,
      [&](const std::string& path) {
        if (!keeps_objects) return false;
        if (is_note_of_a_tool(path)) return true;
        if (is_from_compiler(path)) return !is_object(path) || !reached.contains(fs::path(path).stem());
        return knows_all && !is_stamp_of_cmake(build_dir / path);
      },
      kept);
  std::set<std::string> seen;
  for (const Task& task : tasks) {
    if (task.stage == recipes::Stage::build || !seen.insert(task.history_name()).second) continue;
    // A configure script, CMake and Meson write their files again. A test may have noted that it has passed.
    const bool configures = task.stage == recipes::Stage::configure;
    if (configures && task.own_commands.empty()) continue;
    append(outdated, all_but(
                         work[task.history_name()],
                         [&](const std::string& path) {
                           return configures && keeps_objects && is_note_of_a_tool(path);
                         },
                         kept));
  }
  return outdated;
}

}  // namespace kiln::build
