#include "cli/commands.hpp"
#include "cluster/node_facts.hpp"
#include "report/terminal.hpp"
#include "setup/host.hpp"
#include "setup/planning.hpp"

namespace kiln {
namespace {

// Saved Facts must answer for recipes that nobody has named yet: so all packages, the usual tools, and the
// files of every OS_PKG_* constant. Asking a Python takes longer than all the rest, and waits for --python.
Result<SoftwareQuery> inventory_query(const Settings& settings, World& world) {
  SoftwareQuery query{
      .packages = true,
      .search_path = search_path_of_steps({settings.tool_path.begin(), settings.tool_path.end()})};
  for (const auto& program : common_programs()) query.files.push_back("program:" + program);
  const Library library = KILN_TRY(open_library(settings, world));
  Problems told_when_used;
  for (const auto& name : library.constants().names()) {
    const Value& constant = *library.constants().find(name);
    if (!constant["packages"].is_null()) add_to_query(OsDependency::read(constant, told_when_used), query);
  }
  if (settings.python.empty())
    std::erase_if(query.files, [](const std::string& key) { return key.starts_with("python:"); });
  return query;
}

Result<Reply> run_probe(const Settings& settings, World& world) {
  SoftwareQuery query = settings.json ? KILN_TRY(inventory_query(settings, world)) : SoftwareQuery{};
  query.inventory = query.bmc = settings.json;
  Host host = host_of(settings);
  host.locality = true;
  host.longest_wait = host.deadline * Host::kPatience;
  const Facts facts = KILN_TRY(gather_health(settings, world, query, host));
  return Reply{facts, render_facts(facts)};
}

}  // namespace

CommandSpec probe_command() {
  return {"probe",
          "",
          "Print what this node has: CPUs, memory and limits, adapters, GPUs and kernel events",
          "kiln probe --json > node.json",
          "kernel-log state-dir sysroot topology probe-timeout python tool-path " + kRecipeOptions,
          run_probe,
          "json python"};
}

}  // namespace kiln
