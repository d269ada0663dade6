#include "cli/replies.hpp"
#include "report/table.hpp"
#include "settings/layers.hpp"
#include "setup/open_store.hpp"
#include "site/site_trees.hpp"

namespace kiln {
namespace {

Reply settings_in_effect(Settings settings) {
  settings.statements.insert({"prefix", {{prefix_of(settings)}, "the default"}});
  const Secrets secrets(settings.environment);
  Json listed = Json::array();
  std::vector<Strings> rows{{"SETTING", "VALUE", "FROM"}};
  for (const Option& option : all_options()) {
    const Statement* statement = settings.statement_of(option.field);
    if (statement == nullptr || option.field == Field(&Settings::json) ||
        option.field == Field(&Settings::target))
      continue;
    Strings values;
    for (const auto& value : statement->values) values.push_back(secrets.mask(value));
    const std::string origin = replace_all(statement->origin, ": " + option.name, "");
    listed.push_back({{"name", option.name}, {"values", values}, {"origin", origin}});
    rows.push_back({option.name, printable(join(values, " "), 4000), origin});
  }
  return {{{"settings", listed}}, aligned(rows)};
}

Result<Reply> run_settings(const Settings& settings, World& world) {
  if (settings.operands.empty() && !settings.target.empty())
    return settings.bad(&Settings::target, "it needs a site file");
  const std::vector<SiteTree> trees = settings.operands.empty()
                                          ? std::vector<SiteTree>{{"", "", settings}}
                                          : KILN_TRY(open_site(settings.operands[0], settings, world)).trees;
  Reply reply;
  for (const SiteTree& tree : trees) add_target(reply, settings_in_effect(tree.settings), tree.target);
  reply.text += "\nAll others have their defaults. The config files, the strongest first:\n";
  Paths files = config_files(settings);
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
  for (const Option& option : all_options()) {
    if (option.kind == Option::Kind::setting) options.push_back(option.name);
  }
  return {"settings",
          "[SITE_FILE]",
          "Show the settings in effect, and where each comes from",
          "kiln settings site.yaml",
          join(options, " "),
          run_settings,
          "config target"};
}

}  // namespace kiln
