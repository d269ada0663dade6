#include "build/slurm/client.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "base/pattern.hpp"
#include "base/secrets.hpp"

namespace kiln::build {
namespace {

constexpr int kAnswerSeconds = 120;

// sbatch expands %j and the like in a file name, unless that holds a backslash.
std::string literal_file_name(const std::string& path) {
  return contains(path, "\\") ? replace_all(path, "\\", "\\\\") : replace_all(path, "%", "%%");
}

std::string read_from_start(const Fd& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file, 64 * kMiB).value_or("");
}

Strings on_clusters(const std::string& clusters, Strings argv) {
  if (!clusters.empty()) argv.insert(argv.begin() + 1, "--clusters=" + clusters);
  return argv;
}

// The most memory that a node of these partitions has for jobs, from `scontrol --oneliner show node`.
Bytes most_memory_for_jobs(const std::string& nodes, const Strings& partitions) {
  static const Pattern real(R"( RealMemory=(\d+))");
  static const Pattern reserved(R"( MemSpecLimit=(\d+))");
  static const Pattern member_of(R"( Partitions=(\S+))");
  Bytes most = 0;
  for (const auto& node : split(nodes, "\n")) {
    const auto field = [&](const Pattern& pattern) {
      const Strings found = pattern.groups(node);
      return found.empty() ? std::string() : found[1];
    };
    const Bytes mib = parse_integer(field(real)).value_or(0) - parse_integer(field(reserved)).value_or(0);
    for (const auto& name : split(field(member_of), ",")) {
      if (has(partitions, name)) most = std::max(most, mib * kMiB);
    }
  }
  return most;
}

}  // namespace

bool JobStatus::ended() const {
  static const Strings ends{"",       "BOOT_FAIL", "CANCELLED", "COMPLETED",     "DEADLINE",
                            "FAILED", "NODE_FAIL", "PREEMPTED", "OUT_OF_MEMORY", "TIMEOUT"};
  return has(ends, state);
}

SlurmClient::SlurmClient(Environment environment) : environment_(without_token(std::move(environment))) {
  // Only sbatch reads the first, and it prefers the second.
  for (const char* name : {"SBATCH_CLUSTERS", "SLURM_CLUSTERS"}) {
    if (const auto variable = environment_.extract(name); variable && !variable.mapped().empty())
      clusters_ = variable.mapped();
  }
  // A user's filters would hide jobs, and the limits of a job that kiln itself runs in would be inherited.
  const Pattern unwanted("(SQUEUE|SCANCEL|SINFO|SLURM_MEM_PER|SLURM_CPUS_PER)_.*|SBATCH_(WAIT|ARRAY_INX)");
  std::erase_if(environment_, [&](const auto& variable) { return unwanted.matches(variable.first); });
}

Result<std::string> SlurmClient::ask(const Strings& argv) const {
  const Fd err(memfd_create("stderr", MFD_CLOEXEC));
  if (!err) return fail_errno("cannot hold a command's output");
  // Process::wait() stops a command after an interrupt, so wait first for the command to let go of a pipe.
  Pipe running = KILN_TRY(Pipe::open());
  Process process =
      KILN_TRY(Process::start({.argv = argv, .environment = environment_}, running.write.get(), err.get()));
  running.write = Fd();
  std::string output;
  for (std::array<char, 4096> block{};;) {
    pollfd watched{running.read.get(), POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&watched, 1, kAnswerSeconds * 1000)) <= 0)
      return fail("{} did not answer within {} s", argv[0], kAnswerSeconds);
    const ssize_t length = TEMP_FAILURE_RETRY(read(watched.fd, block.data(), block.size()));
    if (length <= 0) break;
    output.append(block.data(), length);
  }
  const Outcome outcome = process.wait();
  if (outcome.ok()) return output;
  const std::string complaint = printable(join(split(read_from_start(err), "\n"), "; "));
  return fail("{}", complaint.empty() ? argv[0] + " " + outcome.describe() : complaint);
}

Result<std::string> SlurmClient::submit(const Submission& job) const {
  Strings argv{"sbatch", "--parsable", "--job-name=" + job.name, "--output=" + literal_file_name(job.log)};
  if (!job.after.empty())
    append(argv, {"--dependency=afterok:" + join(job.after, ":"), "--kill-on-invalid-dep=yes"});
  append(argv, job.request.sbatch_args());
  argv.push_back(job.script);
  const std::string answer = KILN_TRY(ask(on_clusters(clusters_, argv)));
  const Strings id = Pattern(R"((?m)^(\d+)(?:;(\S*).*)?$)").groups(answer);
  if (id.empty()) return fail("sbatch gave no job id: {}", printable(answer));
  if (!id[2].empty()) clusters_ = id[2];
  return id[1];
}

Result<std::map<std::string, JobStatus>> SlurmClient::jobs() const {
  // By user, because squeue fails when it is asked for one job that it has forgotten.
  const std::string listing = KILN_TRY(ask(on_clusters(
      clusters_, {"squeue", "--noheader", "--all", "--states=all", fmt::format("--user={}", getuid()),
                  "--Format=JobID:0|,State:0|,NodeList:0|,TimeLimit:0|,tres-alloc:0|,Reason:0"})));
  static const Pattern row(R"(^(\d+)\|(\w+)\|([^|]*)\|([^|]*)\|([^|]*)\|(.*))");
  static const Pattern memory(R"(\bmem=([\d.]+[KMGT]))");
  std::map<std::string, JobStatus> statuses;
  for (const auto& line : split(listing, "\n")) {
    const Strings cells = row.groups(line);
    if (cells.empty()) continue;
    const Strings granted = memory.groups(cells[5]);
    statuses[cells[1]] = {.state = cells[2],
                          .node = cells[3],
                          .reason = trim(cells[6]),
                          .memory = granted.empty() ? 0 : parse_size(granted[1]).value_or(0),
                          .minutes = parse_slurm_minutes(cells[4]).value_or(0)};
  }
  return statuses;
}

Strings SlurmClient::cancel_command(const Strings& ids) const {
  Strings argv{"scancel", "--quiet"};
  append(argv, ids);
  return on_clusters(clusters_, argv);
}

Result<> SlurmClient::cancel(const Strings& ids) const {
  if (!ids.empty()) KILN_TRY(ask(cancel_command(ids)));
  return {};
}

Result<PartitionLimits> SlurmClient::limits(const std::string& partition) const {
  PartitionLimits least;
  for (const auto& cluster : clusters_.empty() ? Strings{""} : split(clusters_, ",")) {
    const PartitionLimits there = KILN_TRY(limits_on(cluster, partition));
    least = {std::min(least.memory, there.memory), std::min(least.minutes, there.minutes)};
  }
  return least;
}

Result<PartitionLimits> SlurmClient::limits_on(const std::string& cluster,
                                               const std::string& partition) const {
  const std::string listing =
      KILN_TRY(ask(on_clusters(cluster, {"sinfo", "--noheader", "--all", "--exact", "--format=%P %m %l"})));
  PartitionLimits most{0, 0};
  Strings chosen;
  for (const auto& line : split(listing, "\n")) {
    const Strings cells = split(line);
    if (cells.size() != 3) continue;
    const std::string name = replace_all(cells[0], "*", "");
    if (partition.empty() ? !cells[0].ends_with("*") : !has(split(partition, ","), name)) continue;
    add_once(chosen, name);
    most.memory = std::max(most.memory, parse_integer(cells[1]).value_or(0) * kMiB);
    most.minutes = std::max(most.minutes, parse_slurm_minutes(cells[2]).value_or(PartitionLimits{}.minutes));
  }
  // A site's submit filter may choose the partition, and sbatch is the one to refuse a wrong name.
  if (most.memory == 0) return PartitionLimits{};

  // sinfo's figure includes MemSpecLimit, which no job can have. Only scontrol shows that.
  const auto nodes = ask(on_clusters(cluster, {"scontrol", "--all", "--oneliner", "show", "node"}));
  if (const Bytes usable = most_memory_for_jobs(nodes.value_or(""), chosen); usable > 0) most.memory = usable;
  return most;
}

}  // namespace kiln::build
