#include "build/parts_build.hpp"

#include "build/environment.hpp"
#include "build/module_spec.hpp"
#include "build/post_install.hpp"
#include "build/sources.hpp"

namespace kiln {
namespace {

Result<> build_part(Workspace& part, const fs::path& source_dir) {
  part.start_dir = KILN_TRY(start_dir_below(part, source_dir));
  KILN_TRY(apply_patches(part, source_dir == part.build_dir ? part.start_dir : source_dir));
  Easyblock block = easyblock_for(part.recipe);
  if (part.runner.session().options.tier == "none") block.test = nullptr;
  for (const auto& step : {block.configure, block.build, block.test, block.install}) {
    if (step) KILN_TRY(step(part));
  }
  return post_install(part);
}

}  // namespace

Result<Workspace> part_workspace(const Workspace& whole, const Recipe& part,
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
  workspace.object_folder = fmt::format("easybuild_obj_{}-{}", part.name, part.version);
  ModuleSpec so_far = KILN_TRY(make_module_spec(whole, whole.tree, {}));
  so_far.apply_to(workspace.environment);
  return workspace;
}

Result<> install_component(Workspace& component) { return build_part(component, component.build_dir); }

Result<> install_extension(Workspace& extension) {
  if (extension.recipe.sources.empty()) return build_part(extension, extension.start_dir);
  const fs::path dir = extension.build_dir / ".extensions" / extension.recipe.name;
  KILN_TRY(remove_tree(dir));
  return build_part(extension, KILN_TRY(unpack_sources(extension, dir)));
}

}  // namespace kiln
