#include "cluster/fleet_run.hpp"

#include <mutex>
#include <thread>

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/pattern.hpp"
#include "probes/facts.hpp"

namespace kiln {
namespace {

struct SlurmPlace {
  std::string partition;
  std::string state;
};

// All nodes that Slurm knows, or those of one partition.
Result<std::map<std::string, SlurmPlace>> slurm_places(const FleetOptions& options) {
  Strings argv{"sinfo", "--noheader", "--Node", "--format", "%N %R %T"};
  if (!options.partition.empty()) append(argv, {"--partition", options.partition});
  std::map<std::string, SlurmPlace> places;
  for (const auto& line : split_lines(
           KILN_TRY(output_of({.argv = argv, .environment = options.environment, .timeout = Seconds(30)})))) {
    if (const Strings fields = split(line); fields.size() == 3)
      places.insert({fields[0], {fields[1], fields[2]}});
  }
  return places;
}

Strings srun_command(const std::string& host, const SlurmPlace& place, const FleetOptions& options) {
  // A whole node where that is to be had: a job sees only the GPUs that it was given.
  Strings argv{"srun",
               "--nodes=1",
               "--ntasks=1",
               "--nodelist=" + host,
               "--partition=" + place.partition,
               "--job-name=kiln-fleet",
               "--quiet",
               "--propagate=NONE",
               "--immediate=10",
               fmt::format("--time={}", static_cast<int>(options.timeout.count() / 60) + 1),
               place.state.starts_with("idle") ? "--exclusive" : "--oversubscribe"};
  append(argv, options.srun_arguments);
  append(argv, options.remote_command);
  return argv;
}

Strings ssh_command(const std::string& host, const FleetOptions& options) {
  Strings argv = options.ssh;
  append(argv, {host, "env SLURMD_NODENAME=" + host + " " + shell_join(options.remote_command)});
  return argv;
}

// Only the node's own document counts: srun has been seen to exit 0 for a task that never started.
Result<> ask_node(const Strings& argv, const FleetOptions& options, NodeResult& result) {
  const Captured ran =
      KILN_TRY(capture({.argv = argv, .environment = options.environment, .timeout = options.timeout}));
  if (ran.outcome.timed_out) return fail("no answer within {}", format_duration(options.timeout.count()));
  Json answer;
  Facts facts;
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
  KILN_TRY(save_document(options.facts_dir / (result.host + ".json"), facts));
  std::erase_if(result.findings, [](const Finding& finding) { return finding.status == Status::passed; });
  result.status = !answer.contains("ok") ? "probed" : answer["ok"] == true ? "passed" : "failed";
  return {};
}

NodeResult visit_node(const std::string& host, const SlurmPlace& place, const FleetOptions& options) {
  static const Pattern takes_jobs("^(idle|mixed|allocated|completing|planned)");
  std::vector<std::pair<std::string, Strings>> ways;
  if (options.via == "srun" || (options.via == "auto" && takes_jobs.found_in(place.state)))
    ways.emplace_back("srun", srun_command(host, place, options));
  // Also for a node whose jobs leave no room for one more.
  if (options.via == "ssh" || (options.via == "auto" && !place.state.starts_with("idle")))
    ways.emplace_back("ssh", ssh_command(host, options));
  NodeResult result{host};
  (void)remove_tree(options.facts_dir /
                    (host + ".json"));  // an earlier run's answer must not pass for this one's
  Strings faults;
  for (const auto& [name, argv] : ways) {
    result.via = name;
    const auto asked = interrupted() ? fail("interrupted") : ask_node(argv, options, result);
    if (asked) return result;
    faults.push_back(asked.error().message);
  }
  result.reason = join(faults, "; ");
  return result;
}

}  // namespace

KILN_JSON(NodeResult, host, status, via, reason, findings)

Result<std::vector<NodeResult>> run_on_fleet(const FleetOptions& options,
                                             const std::function<void(const NodeResult&)>& done) {
  std::map<std::string, SlurmPlace> places;
  const bool has_slurm = !find_program("sinfo", value_of(options.environment, "PATH")).empty();
  if (!options.partition.empty() || options.via == "srun" || (options.via == "auto" && has_slurm)) {
    const auto found = slurm_places(options);
    if (!found) return fail("{}; --via ssh with --nodes works without Slurm", found.error().message);
    places = *found;
  }
  Strings hosts = options.nodes;
  for (const auto& place : places) {
    if (options.nodes.empty()) hosts.push_back(place.first);
  }
  if (hosts.empty()) return fail("the partition '{}' has no nodes", options.partition);
  KILN_TRY(make_dirs(options.facts_dir));

  std::vector<NodeResult> results(hosts.size());
  std::mutex mutex;
  std::size_t next = 0;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); next < hosts.size();) {
      const std::size_t index = next++;
      const SlurmPlace place = places[hosts[index]];
      lock.unlock();
      results[index] = visit_node(hosts[index], place, options);
      lock.lock();
      done(results[index]);
    }
  };
  std::vector<std::jthread> workers;
  while (workers.size() < std::min<std::size_t>(options.fanout, hosts.size())) workers.emplace_back(work);
  workers.clear();
  return results;
}

}  // namespace kiln
