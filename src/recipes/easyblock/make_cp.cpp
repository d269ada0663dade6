
#include "recipes/easyblock/make.hpp"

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

// `folder` is relative to the install. A new name may hold folders, or be one.
Action copy_matches(const Context& c, const std::string& glob, const fs::path& folder,
                    const fs::path& new_name) {
  const auto compute = [=](const action::Aftermath& after) -> Result<Actions> {
    const std::vector<fs::path> files = KILN_TRY(files_matching(c, glob));
    const bool renames = new_name.has_filename() && !is_dir(after.tree / folder / new_name);
    if (renames && files.size() > 1)
      return fail("files_to_copy: '{}' matches {}, and there is one new name", glob,
                  counted(files.size(), "file"));
    Actions actions;
    for (const auto& file : files) {
      const fs::path target = c.install_dir / folder / new_name;
      actions.emplace_back(action::Copy{fs::weakly_canonical(file),
                                        renames ? target : target / absolute_path(file).filename(),
                                        c.recipe.keeps_links});
    }
    return actions;
  };
  return action::Later{
      fmt::format("copy {} to {}", glob, absolute_path(c.install_dir / folder / new_name).string()), compute};
}

Result<Actions> copy_listed_files(const Context& c) {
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
      actions.push_back(copy_matches(c, glob, target.lexically_relative(c.install_dir), new_name));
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
