#include "build/setup/host.hpp"
#include "build/setup/planning.hpp"
#include "cli/commands.hpp"
#include "nodes/cluster/node_facts.hpp"
#include "report/terminal.hpp"

namespace kiln::cli {
namespace {

// Saved Facts must answer for recipes that nobody has named yet: so all packages, the usual tools, and the
// files of every OS_PKG_* constant. Asking a Python takes longer than all the rest, and waits for --python.
Result<probes::SoftwareQuery> inventory_query(const build::Settings& settings, build::World& world) {
  probes::SoftwareQuery query{
      .packages = true,
      .search_path = build::search_path_of_steps({settings.tool_path.begin(), settings.tool_path.end()})};
  for (const auto& program : probes::common_programs()) query.files.push_back("program:" + program);
  const recipes::RecipePath recipe_path = KILN_TRY(build::open_recipe_path(settings, world));
  Problems told_when_used;
  for (const auto& name : recipe_path.constants().names()) {
    const Value& constant = *recipe_path.constants().find(name);
    if (!constant["packages"].is_null())
      probes::add_to_query(probes::OsDependency::read(constant, told_when_used), query);
  }
  if (settings.python.empty())
    std::erase_if(query.files, [](const std::string& key) { return key.starts_with("python:"); });
  return query;
}

Result<Reply> run_probe(const build::Settings& settings, build::World& world) {
  probes::SoftwareQuery query =
      settings.json ? KILN_TRY(inventory_query(settings, world)) : probes::SoftwareQuery{};
  query.inventory = query.bmc = settings.json;
  probes::Host host = build::host_of(settings);
  host.locality = true;
  host.longest_wait = host.deadline * probes::Host::kPatience;
  const probes::Facts facts = KILN_TRY(nodes::gather_health(settings, world, query, host));
  return Reply{facts, report::render_facts(facts)};
}

}  // namespace

CommandSpec probe_command() {
  return {"probe",
          "",
          "Print what this node has: CPUs, memory and limits, adapters, GPUs and kernel events",
          "kiln probe --json > node.json",
          "kernel-log state-dir sysroot topology probe-timeout python tool-path " + build::kRecipeOptions,
          run_probe,
          "json python"};
}

}  // namespace kiln::cli
