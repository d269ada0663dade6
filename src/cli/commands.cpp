#include "cli/commands.hpp"

namespace kiln::cli {

std::vector<const build::Option*> CommandSpec::options() const {
  std::vector<const build::Option*> all;
  for (const auto& name : split(option_names + " config json")) {
    if (const build::Option* option = &build::option_named(name); !has(all, option)) all.push_back(option);
  }
  return all;
}

const std::vector<CommandGroup>& command_groups() {
  static const std::vector<CommandGroup> groups{
      {"Install software",
       {build_command(), check_command(), plan_command(), fetch_command(), search_command(), show_command()}},
      {"Run a site",
       {sync_command(), outdated_command(), cache_keygen_command(), cache_push_command(), sbom_command(),
        catalogue_command()}},
      {"Look after installs",
       {list_command(), test_command(), verify_command(), default_command(), remove_command(),
        clean_command()}},
      {"Stay within memory, and explain failures", {run_command(), diagnose_command(), report_command()}},
      {"Write recipes", {new_command(), bump_command(), import_command(), lint_command()}},
      {"Check nodes",
       {probe_command(), validate_command(), acknowledge_command(), fleet_run_command(),
        fleet_compare_command(), fleet_pairs_command(), fleet_agent_command()}},
      {"Work with pull requests",
       {pr_test_command(), pr_new_command(), pr_update_command(), pr_status_command()}},
      {"kiln itself", {settings_command(), generate_command()}},
  };
  return groups;
}

std::vector<CommandSpec> all_commands() {
  std::vector<CommandSpec> all;
  for (const auto& group : command_groups()) append(all, group.commands);
  return all;
}

}  // namespace kiln::cli
