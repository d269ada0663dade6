#include "nodes/cluster/reach.hpp"

#include "base/pattern.hpp"

namespace kiln::nodes {
namespace {

struct SlurmPlace {
  std::string partition;
  std::string state;
  std::int64_t cpus = 0;
  int gpus = 0;

  bool idle() const { return state.starts_with("idle"); }
};

// All nodes that Slurm knows, or those of one partition.
Result<std::map<std::string, SlurmPlace>> slurm_places(const FleetOptions& options) {
  Strings argv{"sinfo", "--noheader", "--Node", "--format", "%N %R %T %c %G"};
  if (!options.partition.empty()) append(argv, {"--partition", options.partition});
  std::map<std::string, SlurmPlace> places;
  for (const auto& line : split_lines(
           KILN_TRY(output_of({.argv = argv, .environment = options.environment, .timeout = Seconds(30)})))) {
    Strings fields = split(line);
    if (fields.size() < 3) continue;
    fields.resize(5);
    places.insert(
        {fields[0], {fields[1], fields[2], parse_integer(fields[3]).value_or(0), gpus_in_gres(fields[4])}});
  }
  return places;
}

// A step sees only the GPUs, CPUs and memory that it asks for, even on a node that its job has to itself.
Strings srun_command(const std::string& host, const SlurmPlace& place, const FleetOptions& options) {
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
               place.idle() ? "--exclusive" : "--oversubscribe"};
  const std::string own = " " + join(options.srun_arguments, " ");
  if (place.gpus > 0 && !Pattern(" (--gres|--gpus|-G)").found_in(own))
    argv.push_back(fmt::format("--gres=gpu:{}", place.gpus));
  if (place.idle() && place.cpus > 0 && !Pattern(" (--cpus|-c)").found_in(own))
    argv.push_back(fmt::format("--cpus-per-task={}", place.cpus));
  if (place.idle() && !Pattern(" --mem(=| |-per)").found_in(own)) argv.emplace_back("--mem=0");
  append(argv, options.srun_arguments);
  append(argv, options.remote_command);
  return argv;
}

Strings ssh_command(const std::string& host, const FleetOptions& options) {
  Strings argv = options.ssh;
  append(argv, {host, "env SLURMD_NODENAME=" + host + " " + shell_join(options.remote_command)});
  return argv;
}

std::vector<Way> ways_to(const std::string& host, const SlurmPlace& place, const FleetOptions& options) {
  static const Pattern takes_jobs("^(idle|mixed|allocated|completing|planned)");
  const bool by_itself = options.via == "auto";
  std::vector<Way> ways;
  // Slurm would hardly give all the GPUs of a busy node.
  if (options.via == "srun" ||
      (by_itself && takes_jobs.found_in(place.state) && (place.idle() || place.gpus == 0)))
    ways.push_back({"srun", srun_command(host, place, options)});
  // Also for a node whose jobs leave no room for one more.
  if (options.via == "ssh" || (by_itself && !place.idle()))
    ways.push_back({"ssh", ssh_command(host, options)});
  return ways;
}

}  // namespace

int gpus_in_gres(const std::string& gres) {
  std::int64_t count = 0;
  for (const auto& entry : split(Pattern(R"(\([^)]*\))").replace(gres, ""), ",")) {
    if (const Strings parts = split(entry, ":"); !parts.empty() && parts[0] == "gpu")
      count += parse_integer(parts.back()).value_or(1);
  }
  return static_cast<int>(count);
}

Result<std::vector<FleetNode>> find_nodes(const FleetOptions& options) {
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
  std::vector<FleetNode> nodes;
  for (const auto& host : hosts) nodes.push_back({host, ways_to(host, places[host], options)});
  return nodes;
}

}  // namespace kiln::nodes
