#pragma once

#include "base/exit.hpp"
#include "base/json.hpp"
#include "build/settings/options.hpp"
#include "build/setup/world.hpp"

namespace kiln::cli {

// What a command prints on standard output, and how it ends.
struct Reply {
  Json object;       // for --json; null where the text is all that there is
  std::string text;  // otherwise
  Exit exit = Exit::success;
};

struct CommandSpec {
  std::string name;
  std::string operands;  // "RECIPE" for one, "RECIPE..." for one or more, "[RECIPE]" for optional
  std::string summary;
  std::string example;
  std::string option_names;  // separated by spaces
  Result<Reply> (*run)(const build::Settings& settings, build::World& world);
  std::string common_names;  // of the options that --help lists first

  // With those that every command has.
  std::vector<const build::Option*> options() const;
};

// One heading of `kiln --help`.
struct CommandGroup {
  std::string task;
  std::vector<CommandSpec> commands;
};

const std::vector<CommandGroup>& command_groups();
std::vector<CommandSpec> all_commands();

CommandSpec build_command();
CommandSpec check_command();
CommandSpec plan_command();
CommandSpec fetch_command();
CommandSpec search_command();
CommandSpec show_command();
CommandSpec sync_command();
CommandSpec outdated_command();
CommandSpec cache_keygen_command();
CommandSpec cache_push_command();
CommandSpec sbom_command();
CommandSpec catalogue_command();
CommandSpec list_command();
CommandSpec test_command();
CommandSpec verify_command();
CommandSpec default_command();
CommandSpec remove_command();
CommandSpec clean_command();
CommandSpec run_command();
CommandSpec diagnose_command();
CommandSpec report_command();
CommandSpec new_command();
CommandSpec bump_command();
CommandSpec import_command();
CommandSpec lint_command();
CommandSpec probe_command();
CommandSpec validate_command();
CommandSpec acknowledge_command();
CommandSpec fleet_run_command();
CommandSpec fleet_compare_command();
CommandSpec fleet_pairs_command();
CommandSpec fleet_agent_command();
CommandSpec pr_test_command();
CommandSpec pr_new_command();
CommandSpec pr_update_command();
CommandSpec pr_status_command();
CommandSpec settings_command();
CommandSpec generate_command();

}  // namespace kiln::cli
