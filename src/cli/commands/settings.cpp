#include "build/settings/layers.hpp"
#include "build/setup/build_options.hpp"
#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "build/setup/slurm_options.hpp"
#include "cli/replies.hpp"
#include "report/table.hpp"
#include "site/site_trees.hpp"

namespace kiln::cli {
namespace {

Reply settings_in_effect(build::Settings settings) {
  settings.statements.insert({"prefix", {{build::prefix_of(settings)}, "the default"}});
  const Secrets secrets(settings.environment);
  Json listed = Json::array();
  std::vector<Strings> rows{{"SETTING", "VALUE", "FROM"}};
  for (const build::Option& option : build::all_options()) {
    const build::Statement* statement = settings.statement_of(option.field);
    if (statement == nullptr || option.field == build::Field(&build::Settings::json) ||
        option.field == build::Field(&build::Settings::target))
      continue;
    Strings values;
    for (const auto& value : statement->values) values.push_back(secrets.mask(value));
    const std::string origin = replace_all(statement->origin, ": " + option.name, "");
    listed.push_back({{"name", option.name}, {"values", values}, {"origin", origin}});
    rows.push_back({option.name, printable(join(values, " "), 4000), origin});
  }
  return {{{"settings", listed}}, report::aligned(rows)};
}

// Some values can be judged only by putting them to use.
Result<> check_values(build::Settings settings, build::World& world) {
  const store::Store store = KILN_TRY(build::store_of(settings));
  KILN_TRY(build::build_options(settings, store));
  KILN_TRY(build::plan_options(settings, store, {}));
  KILN_TRY(build::open_recipe_path(settings, world));
  settings.slurm = true;
  KILN_TRY(build::slurm_options(settings, "build", {}));
  return {};
}

Result<Reply> run_settings(const build::Settings& settings, build::World& world) {
  if (settings.operands.empty() && !settings.target.empty())
    return settings.bad(&build::Settings::target, "it needs a site file");
  const std::vector<site::SiteTree> trees =
      settings.operands.empty() ? std::vector<site::SiteTree>{{"", "", settings}}
                                : KILN_TRY(site::open_site(settings.operands[0], settings, world)).trees;
  Reply reply;
  for (const site::SiteTree& tree : trees) {
    KILN_TRY(check_values(tree.settings, world));
    add_target(reply, settings_in_effect(tree.settings), tree.target);
  }
  reply.text += "\nAll others have their defaults. The config files, the strongest first:\n";
  build::Paths files = build::config_files(settings);
  if (!settings.config.empty()) files.insert(files.begin(), settings.config);
  for (const auto& file : files) {
    reply.object["config_files"].push_back({{"path", file.string()}, {"exists", path_exists(file)}});
    reply.text += fmt::format("  {}{}\n", file.string(), path_exists(file) ? "" : " (not there)");
  }
  return reply;
}

}  // namespace

CommandSpec settings_command() {
  Strings options{"target"};
  for (const build::Option& option : build::all_options()) {
    if (option.kind == build::Option::Kind::setting) options.push_back(option.name);
  }
  return {"settings",
          "[SITE_FILE]",
          "Show the settings in effect, and where each comes from",
          "kiln settings site.yaml",
          join(options, " "),
          run_settings,
          "config target"};
}

}  // namespace kiln::cli
