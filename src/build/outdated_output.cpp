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

// One of `names` that a file below `dir` includes, as C and Fortran do.
std::string first_included(const Strings& names, const fs::path& dir) {
  static const Pattern include(R"((?i)^\s*#?\s*include\s*["'<]([^"'>]+))");
  for (const auto& file : names.empty() ? std::vector<fs::path>{} : list_tree(dir)) {
    const std::string text = is_file(file) ? read_file(file, 16 * kMiB).value_or("") : "";
    if (std::none_of(names.begin(), names.end(),
                     [&](const std::string& name) { return contains(text, name); }))
      continue;
    for (const auto& line : split(text, "\n")) {
      const Strings found = include.groups(line);
      if (!found.empty() && has(names, fs::path(found[1]).filename().string())) return found[1];
    }
  }
  return "";
}

// CMake and Meson know what a header or a module of Fortran reaches. A makefile may not.
bool is_tracked(const std::string& path, bool tracks_headers) {
  static const Pattern source(R"((?i).*\.(c|cc|cpp|cxx|c\+\+|cu|hip|f|for|f77|s))");
  static const Pattern header(R"((?i).*\.(cuh|f\d\d|h|hh|hpp|hxx|inc|inl))");
  return source.matches(path) || (tracks_headers && header.matches(path));
}

// As a.o, a.c.o or Automake's libx_la-a.lo.
bool is_object_of(const fs::path& object, const fs::path& source) {
  const std::string stem = "-" + object.stem().native();
  return is_object(object) &&
         (stem.ends_with("-" + source.stem().native()) || stem.ends_with("-" + source.filename().native()));
}

// A file that a step has made, and that has the name or holds the old text of a changed one.
std::string first_copy(const Renewal& renewal, const FolderHistory::Work& work) {
  StringMap texts;
  for (const auto& path : renewal.changed) texts[path] = read_value(renewal.built / path);
  for (const fs::path made : work.made_text) {
    if (fs::is_symlink(renewal.built / made)) continue;
    const std::string text = read_file(renewal.built / made).value_or("");
    for (const auto& [path, old] : texts) {
      if (made.filename() == fs::path(path).filename() || (!old.empty() && contains(text, old))) return made;
    }
  }
  return "";
}

// Plain make is trusted only to compile a source into its own object, and to link.
std::string doubt_about_make(const Renewal& renewal, const FolderHistory::Work& built) {
  for (const auto& path : built.made) {
    const fs::path file = renewal.built / path;
    if (!is_from_compiler(path) && !is_note_of_a_tool(path) && !is_dir(file) && !is_stamp(file) &&
        !is_linked(file))
      return fmt::format("its sources have changed, and make may not know what {} comes from", path);
  }
  Strings targets = built.made;
  append(targets, renewal.failed_targets);
  Strings names;
  for (const fs::path path : renewal.changed) {
    if (std::none_of(targets.begin(), targets.end(),
                     [&](const std::string& target) { return is_object_of(target, path); }))
      return path.native() + " has changed, and has no object of its own";
    names.push_back(path.filename());
  }
  const std::string included = first_included(names, renewal.fresh);
  return included.empty() ? "" : included + " has changed, and make may not know what includes it";
}

std::string doubt_about(Renewal& renewal, bool tracks_headers) {
  for (const auto& path : renewal.changed) {
    // Its object would still be linked, or it may hide a header of the same name.
    if (!path_exists(renewal.fresh / path)) return path + " is gone from its sources";
    if (!path_exists(renewal.built / path)) return path + " is new among its sources";
    // What it leads to may be older than the objects.
    if (fs::is_symlink(renewal.fresh / path)) return "what " + path + " leads to has changed";
    if (!is_tracked(path, tracks_headers))
      return path + " has changed, and the build tool may not know what that reaches";
  }
  for (const Task& task : renewal.tasks) {
    if (task.stage != recipes::Stage::configure && task.stage != recipes::Stage::build) continue;
    // What configuring has made can be made again, if the build tool then compiles what includes it.
    const bool is_redone = tracks_headers && task.stage == recipes::Stage::configure;
    if ((!task.own_commands.empty() && !is_redone) ||
        renewal.recipe.scripts.instead.contains(name_of(task.stage)))
      return fmt::format("its sources have changed, and {} has shell commands of its own", task.name.text());
    if (const std::string copy = first_copy(renewal, renewal.work[task.history_name()]); !copy.empty())
      return copy + " may be a copy of a source that has changed";
  }
  return "";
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

tl::expected<Strings, std::string> output_outdated_by(Renewal renewal) {
  const bool tracks = recipes::easyblock_for(renewal.recipe).tracks_changes;
  const FolderHistory::Work& built = renewal.work[report::StepName{report::Step::build}.text()];
  std::string doubt = doubt_about(renewal, tracks);
  if (doubt.empty() && !tracks) doubt = doubt_about_make(renewal, built);
  if (!doubt.empty()) return tl::unexpected(doubt);

  std::set<fs::path> reached;  // by their stems, since libtool's a.lo stands for a.o and .libs/a.o
  for (const fs::path path : tracks ? Strings{} : built.made) {
    if (is_object(path) && may_come_from(renewal.built / path, renewal.changed)) reached.insert(path.stem());
  }
  const auto stays = [&](const fs::path& path) {
    if (tracks) return !is_stamp_of_cmake(renewal.built / path);
    return is_object(path) ? !reached.contains(path.stem())
                           : is_from_compiler(path) || is_note_of_a_tool(path);
  };
  std::set<fs::path> kept;
  Strings outdated = all_but(built, stays, kept);
  for (const Task& task : renewal.tasks) {
    const bool configures = task.stage == recipes::Stage::configure;
    // A configure script, CMake and Meson write their files again. A test may have noted that it has passed.
    if (task.stage == recipes::Stage::build || (configures && task.own_commands.empty())) continue;
    const auto is_note = [&](const std::string& path) { return configures && is_note_of_a_tool(path); };
    append(outdated, all_but(std::exchange(renewal.work[task.history_name()], {}), is_note, kept));
  }
  return outdated;
}

}  // namespace kiln::build
