#include "nodes/cluster/fleet_run.hpp"

#include <mutex>
#include <thread>

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "probes/facts.hpp"

namespace kiln::nodes {
namespace {

// Only the node's own document counts: srun has been seen to exit 0 for a task that never started.
Result<> ask_node(const Strings& argv, const FleetOptions& options, const fs::path& facts_dir,
                  NodeResult& result) {
  const Captured ran =
      KILN_TRY(capture({.argv = argv, .environment = options.environment, .timeout = options.timeout}));
  if (ran.outcome.timed_out) return fail("no answer within {}", format_duration(options.timeout.count()));
  Json answer;
  probes::Facts facts;
  try {
    // A login script or a prolog may print before and after it.
    const std::size_t start = std::min(ran.out.find("{\n  \"schema\""), ran.out.size());
    answer = Json::parse(ran.out.substr(start, ran.out.rfind("\n}") + 2 - start));
    if (answer.contains("error")) return fail("kiln says: {}", printable(answer["error"].get<std::string>()));
    answer.value("facts", answer).get_to(facts);
    read_field(answer, "findings", result.findings);
  } catch (const Json::exception&) {
    return fail("{} {}", argv[0], ran.complaint());
  }
  facts.host = result.host;
  KILN_TRY(write_user_file(facts_dir / (result.host + ".json"), document_text(facts)));
  std::erase_if(result.findings,
                [](const probes::Finding& finding) { return finding.status == probes::Status::passed; });
  result.status = !answer.contains("ok") ? "probed" : answer["ok"] == true ? "passed" : "failed";
  return {};
}

NodeResult visit_node(const FleetNode& node, const FleetOptions& options, const fs::path& facts_dir) {
  const auto& [host, ways] = node;
  NodeResult result{host};
  Strings faults;
  for (const auto& [name, argv] : ways) {
    result.via = name;
    const auto asked = interrupted() ? fail("interrupted") : ask_node(argv, options, facts_dir, result);
    if (asked) return result;
    faults.push_back(asked.error().message);
  }
  (void)remove_tree(facts_dir / (host + ".json"));  // an earlier run's answer must not pass for this one's
  result.reason = join(faults, "; ");
  return result;
}

}  // namespace

KILN_JSON(NodeResult, host, status, via, reason, findings)

Result<std::vector<NodeResult>> run_on_fleet(const FleetOptions& options, const fs::path& facts_dir,
                                             const std::function<void(const NodeResult&)>& done) {
  const std::vector<FleetNode> nodes = KILN_TRY(find_nodes(options));
  KILN_TRY(make_dirs(facts_dir));

  std::vector<NodeResult> results(nodes.size());
  std::mutex mutex;
  std::size_t next = 0;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); next < nodes.size();) {
      const std::size_t index = next++;
      lock.unlock();
      results[index] = visit_node(nodes[index], options, facts_dir);
      lock.lock();
      done(results[index]);
    }
  };
  std::vector<std::jthread> workers;
  while (workers.size() < std::min<std::size_t>(options.fanout, nodes.size())) workers.emplace_back(work);
  workers.clear();
  return results;
}

}  // namespace kiln::nodes
