#include "build/slurm/job_account.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"

namespace kiln::build {
namespace {

// Slurm's bare number is in MiB. Older releases add n for a node's, or c for a CPU's.
std::optional<Bytes> slurm_size(const std::string& text, std::int64_t cpus_per_node = 1) {
  const Strings parts = Pattern(R"(^([\d.]+)([KMGT]?)([nc]?)$)").groups(text);
  const Bytes bytes =
      parts.empty() ? 0 : parse_size(parts[1] + (parts[2].empty() ? "M" : parts[2])).value_or(0);
  return bytes == 0 ? std::nullopt : std::optional(bytes * (parts[3] == "c" ? cpus_per_node : 1));
}

std::string expanded(const std::string& file, const JobAccount& job, const std::string& raw_id) {
  const Strings array = split(job.id + "_0", "_");
  return replace_all(
      replace_all(replace_all(replace_all(file, "%j", raw_id), "%A", array[0]), "%a", array[1]), "%N", "*");
}

void add_output(const std::string& file, JobAccount& job) {
  if (file.empty() || file == "/dev/null") return;
  for (const auto& path : contains(file, "*") ? glob_paths("/", file.substr(1)) : std::vector<fs::path>{file})
    add_once(job.output, path);
}

Result<> read_controller(const std::string& shown, JobAccount& job) {
  const auto field = [&](const std::string& key) {
    const Strings parts =
        Pattern("(?m)(?:^|\\s)" + key + (key.starts_with("Std") ? "=(.*)$" : "=(\\S*)")).groups(shown);
    return parts.empty() || parts[1] == "(null)" ? "" : parts[1];
  };
  if (shown.find("JobState=") != shown.rfind("JobState="))
    return fail("job {0} is several jobs; name one, like {0}_1", job.id);
  job.state = field("JobState");
  job.exit_code = field("ExitCode");
  job.nodes = field("NodeList");
  job.failed_node = field("FailedNode");
  job.elapsed = field("RunTime");
  job.time_limit = field("TimeLimit");
  const std::int64_t cpus = parse_integer(field("NumCPUs")).value_or(1) /
                            std::max<std::int64_t>(parse_integer(field("NumNodes")).value_or(1), 1);
  job.memory_limit = field("MinMemoryCPU").empty() ? slurm_size(field("MinMemoryNode"))
                                                   : slurm_size(field("MinMemoryCPU") + "c", cpus);
  for (const char* key : {"StdOut", "StdErr"}) add_output(expanded(field(key), job, field("JobId")), job);
  return {};
}

constexpr const char* kAccountFields =
    "JobID,State,ExitCode,MaxRSS,MaxRSSNode,ReqMem,Elapsed,Timelimit,NodeList,NCPUS,NNodes,WorkDir";

void read_accounting(const std::string& rows, JobAccount& job) {
  for (const auto& line : split(rows, "\n")) {
    Strings row = split(replace_all(line, "|", " |") + " ", "|");
    row.resize(12);
    for (auto& field : row) field = trim(field);
    if (const auto peak = slurm_size(row[3]); peak > job.peak_memory) {
      job.peak_memory = peak;
      job.peak_node = row[4];
    }
    if (row[0].starts_with(job.id + ".")) add_once(job.step_states, row[1]);
    if (row[0] != job.id || !job.state.empty()) continue;
    job.state = row[1];
    job.exit_code = row[2];
    job.elapsed = row[6];
    job.time_limit = row[7];
    job.nodes = row[8];
    const std::int64_t nodes = std::max<std::int64_t>(parse_integer(row[10]).value_or(1), 1);
    job.memory_limit = slurm_size(row[5], parse_integer(row[9]).value_or(1) / nodes);
    if (job.memory_limit && !row[5].ends_with("n") && !row[5].ends_with("c")) *job.memory_limit /= nodes;
    // Accounting has the file's name only from 24.05 on. This is where it goes by default.
    if (!row[11].empty()) add_output(row[11] + "/slurm-" + job.id + ".out", job);
  }
}

}  // namespace

KILN_JSON(JobAccount, id, state, exit_code, nodes, elapsed, time_limit, memory_limit, peak_memory, output)

bool JobAccount::has_failed() const {
  return !has(Strings{"COMPLETED", "RUNNING", "PENDING", "COMPLETING", "SUSPENDED", "CONFIGURING"}, state);
}

std::string JobAccount::as_log() const {
  const bool step_had_no_memory = has_failed() && has(step_states, "OUT_OF_MEMORY");
  std::string line = fmt::format("JobId={} JobState={}", id, step_had_no_memory ? "OUT_OF_MEMORY" : state);
  const auto add = [&](const char* key, const std::string& value) {
    line += value.empty() ? "" : fmt::format(" {}={}", key, value);
  };
  add("RunTime", elapsed);
  add("TimeLimit", time_limit);
  add("MemoryLimit", memory_limit ? std::to_string(*memory_limit) : "");
  add("MaxRSS", peak_memory ? std::to_string(*peak_memory) : "");
  add("MaxRSSNode", peak_node);
  // With one node, that is the one that died.
  add("FailedNode",
      failed_node.empty() && state == "NODE_FAIL" && !contains(nodes, "[") && !contains(nodes, ",")
          ? nodes
          : failed_node);
  return line;
}

Result<JobAccount> ask_about_job(const std::string& id, const Environment& environment) {
  if (!Pattern(R"(\d+([_+]\d+)?)").matches(id))
    return fail("'{}' is not a job's id, like 1234 or 1234_5", printable(id));
  const auto ask = [&](const Strings& argv) {
    return output_of({.argv = argv, .environment = environment, .timeout = Seconds(60)});
  };
  JobAccount job{.id = id};
  const auto shown = ask({"scontrol", "show", "job", id});
  if (shown) KILN_TRY(read_controller(*shown, job));
  const auto rows = ask({"sacct", "--noheader", "--parsable2", "--jobs", id, "--format", kAccountFields});
  if (rows) read_accounting(*rows, job);
  if (job.state.empty())
    return fail("Slurm knows no job {}: {}; {}", id,
                shown ? "scontrol gives no state" : shown.error().message,
                rows ? "sacct has no record" : rows.error().message);
  return job;
}

}  // namespace kiln::build
