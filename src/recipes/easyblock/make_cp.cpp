#include "base/sha256.hpp"
#include "recipes/easyblock/make.hpp"
#include "recipes/recipe/lost_inputs.hpp"

namespace kiln::recipes {
namespace {

constexpr ListSetting kFilesToCopy{
    "files_to_copy", Stage::install,
    "Files, folders and wildcards to install; `[[files], folder]` puts them in a folder"};
constexpr FlagSetting kWithConfigure{"with_configure", Stage::sources, "Runs `./configure` first"};

// The matches of a wildcard in the start folder, or else among the sources or in the build folder.
Result<std::vector<fs::path>> files_matching(const Context& c, const std::string& glob) {
  for (const auto& dir : {c.start_dir, c.source_dir, c.build_dir}) {
    auto paths = path_exists(dir / glob) ? std::vector{dir / glob} : glob_paths(dir, glob);
    if (!paths.empty()) return paths;
  }
  return fail("files_to_copy: nothing in {} matches '{}'", c.start_dir.string(), glob);
}

// The files that one step has copied so far, to notice when a later one takes the place of an earlier.
class Copies {
 public:
  // `is_named` says that the recipe gives this very name, and no wildcard.
  void add(const fs::path& from, const fs::path& to, bool is_named) {
    add_file(from, to, is_named);
    for (const auto& file : list_tree(from)) add_file(file, to / file.lexically_relative(from), false);
  }

  // For the files that were replaced since the last call.
  Result<Actions> judge(const Context& c) {
    Strings lost;
    for (const auto& [earlier, later] : std::exchange(replaced_, {})) {
      lost.push_back(fmt::format("{} replaces {}", later.lexically_relative(c.start_dir).string(),
                                 earlier.file.lexically_relative(c.start_dir).string()));
      if (earlier.is_named && must_lose_nothing(c.recipe))
        return fail("files_to_copy: {}; {}", lost.back(), kAdvice);
    }
    if (lost.empty()) return Actions{};
    return Actions{
        action::Warn{"files_to_copy", "a name of its own for each file", first_few(lost, 3), kAdvice}};
  }

 private:
  static constexpr const char* kAdvice =
      "give one another folder, or a new name as in [[[FILE, NAME]], FOLDER]";
  struct Copied {
    fs::path file;
    bool is_named = false;
  };

  void add_file(const fs::path& from, const fs::path& to, bool is_named) {
    if (!is_file(from)) return;
    Copied& copied = by_target_[to.lexically_normal()];
    if (!copied.file.empty() && sha256_of_file(copied.file).value_or("") != sha256_of_file(from).value_or(""))
      replaced_.emplace_back(copied, from);
    copied = {from, is_named};
  }

  std::map<std::string, Copied> by_target_;
  std::vector<std::pair<Copied, fs::path>> replaced_;
};

// `folder` is relative to the install. A new name may hold folders, or be one.
Action copy_matches(const Context& c, const std::string& glob, const fs::path& folder,
                    const fs::path& new_name, const std::shared_ptr<Copies>& copies) {
  const auto compute = [=](const action::Aftermath& after) -> Result<Actions> {
    const std::vector<fs::path> files = KILN_TRY(files_matching(c, glob));
    const bool renames = new_name.has_filename() && !is_dir(after.tree / folder / new_name);
    if (renames && files.size() > 1)
      return fail("files_to_copy: '{}' matches {}, and there is one new name", glob,
                  counted(files.size(), "file"));
    Actions actions;
    for (const auto& file : files) {
      fs::path target = c.install_dir / folder / new_name;
      if (!renames) target /= absolute_path(file).filename();
      copies->add(file, target, glob.find_first_of("*?[") == glob.npos);
      actions.emplace_back(action::Copy{fs::weakly_canonical(file), target, c.recipe.keeps_links});
    }
    append(actions, KILN_TRY(copies->judge(c)));
    return actions;
  };
  return action::Later{
      fmt::format("copy {} to {}", glob, absolute_path(c.install_dir / folder / new_name).string()), compute};
}

Result<Actions> copy_listed_files(const Context& c) {
  const auto copies = std::make_shared<Copies>();
  Actions actions;
  for (const auto& entry : c.recipe.value_of(kFilesToCopy).items) {
    const bool to_folder = entry.items.size() == 2;
    if (!to_folder && !entry.is_text())
      return fail_with({{entry.where, "an entry of files_to_copy is a name or [[names], folder]"}});
    const fs::path target =
        absolute_path(c.install_dir / (to_folder ? KILN_TRY(c.expand(entry.items[1].text)) : ""));
    if (!is_within(target, c.install_dir))
      return fail_with({{entry.where, "files_to_copy: the folder is outside the install"}});
    actions.emplace_back(action::MakeFolder{target});
    for (const auto& item : (to_folder ? entry.items[0] : entry).as_list()) {
      // An inner pair is [name, new name].
      const Strings names = item.as_texts();
      if (names.empty()) continue;
      const fs::path new_name = names.size() > 1 ? KILN_TRY(c.expand(names[1])) : "";
      if (!is_within(target / new_name, c.install_dir))
        return fail_with({{entry.where, "files_to_copy: the new name is outside the install"}});
      const std::string glob = KILN_TRY(c.expand(names[0]));
      actions.push_back(copy_matches(c, glob, target.lexically_relative(c.install_dir), new_name, copies));
    }
  }
  return actions;
}

Easyblock make_and_copy(const Recipe& recipe) {
  Easyblock block = configure_and_make(recipe);
  if (!recipe.is_on(kWithConfigure)) block.configure = nullptr;
  block.install = copy_listed_files;
  return block;
}

}  // namespace

EasyblockKind make_cp() {
  return {"MakeCp", make_and_copy, joined(configure_parameters(), {&kFilesToCopy, &kWithConfigure})};
}

}  // namespace kiln::recipes
