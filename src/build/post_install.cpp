#include "build/post_install.hpp"

#include "base/pattern.hpp"
#include "build/parts_build.hpp"
#include "build/shebang.hpp"
#include "build/sources.hpp"

namespace kiln {
namespace {

const Strings kShebangLanguages{"bash", "perl", "python"};

std::string shebang_key(const std::string& language) { return "fix_" + language + "_shebang_for"; }

void link_library_folders(const fs::path& tree) {
  std::error_code exists_already;
  if (is_dir(tree / "lib")) fs::create_directory_symlink("lib", tree / "lib64", exists_already);
  if (is_dir(tree / "lib64")) fs::create_directory_symlink("lib64", tree / "lib", exists_already);
}

// EasyBuild stays where the last install step ran, and its recipes count on that.
Result<fs::path> folder_after_install(const Workspace& workspace) {
  const Parts parts = parts_of(workspace.recipe);
  if (!workspace.recipe.follows_easybuild || !parts.extensions.empty()) return workspace.start_dir;
  if (!parts.components.empty()) {
    Workspace last = KILN_TRY(part_workspace(workspace, parts, parts.components.back(), {}));
    last.start_dir = KILN_TRY(start_dir_below(last, last.build_dir));
    return folder_after_install(last);
  }
  const FolderOf folder = easyblock_for(workspace.recipe).installs_from;
  return folder && is_dir(folder(workspace)) ? folder(workspace) : workspace.start_dir;
}

// Archives and installers often keep files to their owner.
void open_to_readers(const fs::path& tree) {
  std::vector<fs::path> paths = list_tree(tree);
  paths.push_back(tree);
  for (const auto& path : paths) {
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(path, ignored);
    const fs::perms wanted = status.permissions() | fs::perms(fs::is_directory(status) ? 0555 : 0444);
    if (wanted != status.permissions()) fs::permissions(path, wanted, ignored);
  }
}

}  // namespace

bool has_post_install(const Recipe& recipe) {
  return recipe.follows_easybuild || !recipe.texts("postinstallcmds").empty() ||
         !recipe.texts("postinstallmsgs").empty() ||
         std::any_of(kShebangLanguages.begin(), kShebangLanguages.end(), [&](const std::string& language) {
           return !recipe.texts(shebang_key(language)).empty();
         });
}

Result<> fix_shebangs(const Workspace& workspace, const Strings& globs, const std::string& language) {
  const Pattern own_line("^#! *[^\n]*[/ ]" + language);
  for (const auto& glob : globs) {
    for (const auto& found : glob_paths(workspace.tree, KILN_TRY(workspace.expand(glob)))) {
      const fs::path file = fs::weakly_canonical(found);
      const std::string head = read_head(file, 4 * kKiB);
      const bool has_line = head.starts_with("#!");
      if (head.empty() || head.find('\0') != head.npos || (has_line && !own_line.found_in(head)) ||
          !stays_inside(file.lexically_relative(fs::weakly_canonical(workspace.tree))))
        continue;
      std::string text = KILN_TRY(read_file(file));
      text.replace(0, has_line ? text.find('\n') : 0, "#!/usr/bin/env " + language + (has_line ? "" : "\n"));
      KILN_TRY(rewrite_script(file, text));
    }
  }
  return {};
}

Result<> post_install(Workspace& workspace) {
  const Recipe& recipe = workspace.recipe;
  if (recipe.follows_easybuild && !workspace.is_part) link_library_folders(workspace.tree);
  for (const auto& script : recipe.texts("postinstallcmds"))
    KILN_TRY(workspace.shell(workspace.strictly(script), KILN_TRY(folder_after_install(workspace))));
  for (const auto& language : kShebangLanguages)
    KILN_TRY(fix_shebangs(workspace, recipe.texts(shebang_key(language)), language));
  if (recipe.follows_easybuild && !workspace.is_part) open_to_readers(workspace.tree);
  for (const auto& message : recipe.texts("postinstallmsgs"))
    workspace.runner.session().observer.note(workspace.runner.result().module,
                                             trim(KILN_TRY(workspace.expand(message))));
  return {};
}

}  // namespace kiln
