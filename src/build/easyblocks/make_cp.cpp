#include "build/easyblock.hpp"

namespace kiln {
namespace {

// The matches of a wildcard in the start folder, or else among the sources or in the build folder.
Result<Strings> files_matching(const Workspace& w, const std::string& written) {
  const std::string glob = KILN_TRY(w.expand(written));
  for (const auto& dir : {w.start_dir, w.source_dir, w.build_dir}) {
    if (dir.empty()) continue;
    const auto paths = path_exists(dir / glob) ? std::vector{dir / glob} : glob_paths(dir, glob);
    if (!paths.empty()) return Strings(paths.begin(), paths.end());
  }
  return fail("files_to_copy: nothing in {} matches '{}'", w.start_dir.string(), glob);
}

Result<> copy_listed_files(Workspace& w) {
  for (const auto& entry : w.recipe.keys["files_to_copy"].items) {
    const bool to_folder = entry.items.size() == 2;
    if (!to_folder && !entry.is_text()) {
      return fail_with({{entry.where, "an entry of files_to_copy is a name or [[names], folder]"}});
    }
    const fs::path target = w.tree / (to_folder ? KILN_TRY(w.expand(entry.items[1].text)) : "");
    if (!stays_inside(target.lexically_normal().lexically_relative(w.tree))) {
      return fail_with({{entry.where, "files_to_copy: the folder is outside the install"}});
    }
    KILN_TRY(make_dirs(target));
    for (const auto& item : (to_folder ? entry.items[0] : entry).as_list()) {
      // An inner pair is [name, new name].
      const Strings names = item.as_texts();
      if (names.empty()) continue;
      for (const fs::path file : KILN_TRY(files_matching(w, names[0]))) {
        const fs::path name =
            names.size() > 1 ? fs::path(KILN_TRY(w.expand(names[1]))) : absolute_path(file).filename();
        w.runner.log("copying " + file.string());
        KILN_TRY(copy_tree(fs::weakly_canonical(file), target / name.filename()));
      }
    }
  }
  return {};
}

}  // namespace

Easyblock make_cp(const Recipe& recipe) {
  Easyblock block = configure_make(recipe);
  if (!recipe.flag("with_configure")) block.configure = nullptr;
  block.install = copy_listed_files;
  return block;
}

}  // namespace kiln
