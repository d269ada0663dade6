#include "recipes/easyblock/post_install.hpp"

namespace kiln::recipes {

bool has_post_install(const Recipe& recipe) {
  const PostInstall& after = recipe.post_install;
  return !after.commands.empty() || !after.patches.empty() || !after.messages.empty() ||
         !after.shebangs.empty() || after.links_library_folders || after.opens_to_readers;
}

Result<Actions> post_install(const Context& c, const fs::path& last_dir) {
  const PostInstall& after = c.recipe.post_install;
  Actions actions;
  if (after.links_library_folders) {
    const auto link = [dir = c.install_dir](const action::Aftermath& now) {
      if (is_dir(now.tree / "lib")) return Actions{action::Link{"lib", dir / "lib64"}};
      return is_dir(now.tree / "lib64") ? Actions{action::Link{"lib64", dir / "lib"}} : Actions{};
    };
    actions.emplace_back(action::Later{"link the missing one of lib and lib64 to the other", link});
  }
  for (const auto& script : after.commands)
    append(actions, KILN_TRY(c.run(script, after.follows_install ? last_dir : c.start_dir)));
  for (const auto& [language, wildcards] : after.shebangs) {
    action::FixShebangs fix{{}, language};
    for (const auto& wildcard : wildcards) fix.wildcards.push_back(KILN_TRY(c.expand(wildcard)));
    if (!wildcards.empty()) actions.emplace_back(fix);
  }
  if (after.opens_to_readers) actions.emplace_back(action::OpenToReaders{});
  for (const auto& message : after.messages) {
    const std::string text = KILN_TRY(c.expand(message));
    actions.emplace_back(action::Tell{trim(text)});
  }
  return actions;
}

}  // namespace kiln::recipes
