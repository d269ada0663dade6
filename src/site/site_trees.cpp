#include "site/site_trees.hpp"

#include "build/settings/layers.hpp"
#include "build/settings/options.hpp"
#include "build/setup/open_store.hpp"

namespace kiln::site {
namespace {

Result<build::Settings> with_settings_of(const SiteFile& file, build::Settings settings) {
  KILN_TRY(build::adopt_settings(settings, file.settings, file.folder()));
  if (const Value& off = file.settings["no-sandbox"];
      off.as_bool() == true && file.settings["sandbox"].as_bool() == true)
    return fail_with({{off.where, "'no-sandbox' contradicts 'sandbox'"}});
  settings.operands.clear();
  for (const auto& entry : file.entries) {
    if (entry.recipe.starts_with("/")) settings.operands.push_back(entry.recipe);
  }
  if (!settings.no_sandbox && !settings.is_set(&build::Settings::sandbox)) {
    KILN_TRY(
        settings.state(&build::Settings::sandbox,
                       {.values = {"true"}, .origin = "the default for a site file", .is_implied = true}));
  }
  return settings;
}

}  // namespace

Strings site_settings() {
  Strings names = split(build::kBuildOptions);
  std::erase_if(names, [](const std::string& name) {
    return build::option_named(name).kind != build::Option::Kind::setting;
  });
  names.emplace_back("tier");
  return names;
}

Result<SiteTree> Site::tree_of(const SiteTarget& target) const {
  if (common.is_flag(&build::Settings::optarch) || !file.settings["optarch"].text.empty())
    return common.bad(&build::Settings::optarch, "each target has its own; set it there");
  if (common.is_flag(&build::Settings::cuda_compute_capabilities) && !target.capabilities().empty() &&
      common.only.empty())
    return common.bad(&build::Settings::cuda_compute_capabilities,
                      fmt::format("the target {} has its own; set it there", target.name));
  SiteTree tree{target.name, target.cpu, KILN_TRY(build::with_folders_of_target(common, target.name))};
  build::Settings& own = tree.settings;
  KILN_TRY(build::adopt_settings(own, target.settings, file.folder()));
  const fs::path prefix = build::prefix_of(common);
  const std::string origin = "the target " + target.name;
  if (!own.is_set(&build::Settings::sourcepath))
    KILN_TRY(own.state(&build::Settings::sourcepath, {{prefix / "sources"}, origin}));
  // A Slurm job, which has --only, is told the very folder for its report.
  if (!common.report_dir.empty() && common.only.empty())
    KILN_TRY(own.state(&build::Settings::report_dir, {{common.report_dir / target.name}, origin}));
  // A login has put one target's tree on the MODULEPATH, or the tree from before there were targets. Its
  // modules must not count for another.
  const fs::path modules = common.installpath_modules.empty() ? prefix : common.installpath_modules;
  Strings dirs = split(value_of(own.environment, "MODULEPATH"), ":");
  std::erase_if(dirs, [&](const std::string& dir) {
    return is_within(dir, modules / (common.installpath_modules.empty() ? "modules" : "all")) ||
           std::any_of(file.targets.begin(), file.targets.end(),
                       [&](const SiteTarget& each) { return is_within(dir, modules / each.name); });
  });
  own.environment["MODULEPATH"] = join(dirs, ":");
  return tree;
}

Result<Site> open_site(const fs::path& file, const build::Settings& settings, build::World& world) {
  Site site{.file = KILN_TRY(read_site_file(file, site_settings())), .of_run = settings};
  for (const auto& note : site.file.notes) world.tell("kiln: " + note);
  if (path_exists(site.file.lock_file())) site.lock = KILN_TRY(read_site_lock(site.file.lock_file()));
  site.common = KILN_TRY(with_settings_of(site.file, settings));
  Strings names;
  for (const auto& target : site.file.targets) {
    names.push_back(target.name);
    if (settings.target.empty() || has(settings.target, target.name))
      site.trees.push_back(KILN_TRY(site.tree_of(target)));
  }
  for (const auto& name : settings.target) {
    if (!has(names, name))
      return settings.bad(
          &build::Settings::target,
          fmt::format("{} has no target '{}'{}", site.file.file.string(), name, suggestion(name, names)));
  }
  if (names.empty()) site.trees.push_back({"", "", site.common});
  return site;
}

}  // namespace kiln::site
