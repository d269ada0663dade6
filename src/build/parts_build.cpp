#include "build/parts_build.hpp"

#include "base/json.hpp"
#include "base/sha256.hpp"
#include "build/checkpoint.hpp"
#include "build/environment.hpp"
#include "build/module_spec.hpp"
#include "build/post_install.hpp"
#include "build/sources.hpp"
#include "recipe/parameters.hpp"

namespace kiln {
namespace {

// Components share one unpacked tree, so a resumed build may find this one's patches in it.
Result<> patch_component(const Workspace& component) {
  if (component.recipe.patches.empty()) return {};
  const fs::path mark =
      component.build_dir / ".patches" /
      sha256_of_text(component.start_dir.string() + json_text(component.recipe.keys["patches"]));
  const std::string patches = identity_of_patches(component.recipe, component.files);
  if (path_exists(mark)) {
    if (KILN_TRY(read_file(mark)) == patches) return {};
    return component.runner.failed(
        "patch",
        fmt::format("the patches of {} have changed, or were left half applied", component.recipe.name),
        "put them back as they were, or build without --resume");
  }
  KILN_TRY(write_file(mark, ""));
  KILN_TRY(apply_patches(component, component.start_dir));
  return write_file(mark, patches);
}

Result<> build_part(Workspace& part) {
  Easyblock block = easyblock_for(part.recipe);
  if (part.runner.session().options.tier == "none") block.test = nullptr;
  for (const auto& step : {block.configure, block.build, block.test, block.install}) {
    if (step) KILN_TRY(step(part));
  }
  return {};
}

}  // namespace

Result<Workspace> part_workspace(const Workspace& whole, const Parts& parts, const Recipe& part,
                                 const std::vector<fs::path>& files) {
  Workspace workspace{part,
                      whole.runner,
                      whole.install_dir,
                      whole.build_dir,
                      whole.start_dir,
                      whole.tree,
                      std::min(whole.jobs, jobs_for(part, whole.runner.session().options))};
  workspace.environment = whole.environment;
  workspace.templates = whole.templates;
  workspace.files = files;
  workspace.is_part = true;
  // Numbered as EasyBuild does, since recipes refer to these folders.
  int number = -1;
  for (auto earlier = parts.components.begin(); earlier != parts.components.end() && &*earlier != &part;
       ++earlier) {
    const Value& folder = earlier->keys["separate_build_dir"];
    if (find_parameter("separate_build_dir")->is_for(earlier->easyblock) &&
        (folder.is_null() || folder.as_bool() == true))
      workspace.object_folder = fmt::format("easybuild_obj_{}", ++number);
  }
  ModuleSpec so_far = KILN_TRY(make_module_spec(whole, whole.tree, {}, {}));
  so_far.apply_to(workspace.environment);
  return workspace;
}

Result<> install_component(Workspace& component) {
  component.start_dir = KILN_TRY(start_dir_below(component, component.build_dir));
  KILN_TRY(patch_component(component));
  KILN_TRY(build_part(component));
  return component.recipe.follows_easybuild ? Result<>()
                                            : post_install(component);  // EasyBuild has no such step here
}

Result<> install_extension(Workspace& extension) {
  fs::path dir = extension.start_dir;
  if (!extension.recipe.sources.empty()) {
    dir = extension.build_dir / ".extensions" / extension.recipe.name;
    KILN_TRY(remove_tree(dir));
    dir = KILN_TRY(unpack_sources(extension, dir));
  }
  extension.start_dir = KILN_TRY(start_dir_below(extension, dir));
  KILN_TRY(apply_patches(extension, dir == extension.build_dir ? extension.start_dir : dir));
  KILN_TRY(build_part(extension));
  return post_install(extension);
}

}  // namespace kiln
