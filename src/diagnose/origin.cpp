#include "diagnose/origin.hpp"

#include "base/pattern.hpp"

namespace kiln::diagnose {
namespace {

struct OriginForm {
  const char* needle;  // quicker to find than the pattern
  Pattern pattern;
  std::string_view groups;  // what each is: rank, task, pid or host, by its first letter
};

// The first to give a field counts. '@' stands for a host's name.
const std::vector<OriginForm>& origin_forms() {
  const auto with_host = [](const char* expression) {
    return Pattern(replace_all(expression, "@", R"(([A-Za-z\d][\w.-]*))"));
  };
  static const std::vector<OriginForm> forms{
      {"srun: error", with_host(R"(srun: error: @: tasks? (?:(\d+):)?)"), "ht"},
      {" failure on ", with_host("(?:[Nn]ode|Prolog) failure on (?:node )?@"), "h"},
      {"node ", with_host("(?:on failed node|update_node: node) @"), "h"},
      {"FailedNode=", with_host("FailedNode=@"), "h"},
      {"MaxRSSNode=", with_host(R"(OUT_OF_MEMORY.*MaxRSSNode=@(?: MaxRSSTask=(\d+))?)"), "ht"},
      {"process rank", with_host(R"(process rank (\d+) with PID (\d+) on(?: node @)?)"), "tph"},
      {"RUNNING AT", with_host(R"((?:RANK (\d+) )?PID (\d+) RUNNING AT @)"), "tph"},
      {"[rank", Pattern(R"(\[rank ?(\d+)\]:)"), "r"},
      {"<std", Pattern(R"(\[\d+,(\d+)\](?:\[[^\]]*\])?<std(?:out|err)>)"), "t"},
      {":", Pattern(R"(^(?:\S+[TZ]\S+ )? {0,4}(\d+): )"), "t"},
      {"] ", Pattern(R"(^\[(\d+)\] \D)"), "t"},
      {" NCCL ", with_host(R"(@:(\d+):\d+ \[\d+\] .*NCCL )"), "hp"},
      {":", with_host(R"(\[@ *:(\d+) *(?::\d+)*\] )"), "hp"},
      {": ", Pattern(R"(^((?:[a-z][a-z-]*(?:-\d|\d\d)|node\d|\d+\.\d+\.\d+\.\d)[a-z\d-]*): )"), "h"},
      {"slurmstepd-", with_host("slurmstepd-@: .*(?:oom|memory)"), "h"},
      {" kernel: ", with_host(R"(\d:\d\d\S* @ kernel: )"), "h"},
      {"(pid: ", Pattern(R"(\(pid: (\d+)\))"), "p"},
      {"by PID", Pattern(R"(received by PID (\d+))"), "p"},
      {"illed process", Pattern(R"(illed process (\d+))"), "p"},
      {"pid=", Pattern(R"(Xid .*pid=(\d+))"), "p"},
      {"Rank ", Pattern(R"(\[(?:PG (?:ID )?0\b[^\]]* )?Rank (\d+)\])"), "r"},
      {"]PETSC", Pattern(R"(\[(\d+)\]PETSC)"), "t"},
      {"Process name: ", Pattern(R"(Process name: \[\[\d+,\d+\],(\d+)\])"), "t"},
      {" on ", Pattern(R"((?:invoked on rank|ERROR on proc|Abort\(\d+\) on node) (\d+))"), "t"},
      {"MPI_Abort", Pattern(R"(called MPI_Abort.* - process (\d+))"), "t"},
      {"Process ", Pattern(R"((?i)(?:-- |Exception: )process (\d+) terminated)"), "r"},
  };
  return forms;
}

}  // namespace

void Origin::fill_from(const Origin& other) {
  if (!rank) rank = other.rank;
  if (!task) task = other.task;
  if (!pid) pid = other.pid;
  if (host.empty()) host = other.host;
}

bool Origin::contradicts(const Origin& other) const {
  const auto differ = [](const auto& a, const auto& b) { return a && b && a != b; };
  const auto short_name = [](const std::string& name) { return name.substr(0, name.find('.')); };
  // Slurm's name for a node need not be the one that the node gives.
  const bool same_process = (task && task == other.task) || (rank && rank == other.rank);
  return differ(rank, other.rank) || differ(task, other.task) || differ(pid, other.pid) ||
         (!same_process && !host.empty() && !other.host.empty() &&
          short_name(host) != short_name(other.host));
}

Origin origin_of_line(std::string_view line) {
  static const Pattern no_host(
      R"(.*\.(c|cc|cpp|cu|h|hpp|py|go|rs|[fF]\d*|log|mk|make)|(GNU)?[Mm]akefile.*|\d+|localhost|f951|(gcc|clang|gfortran|ld|flang|lto|python)-?\d.*)");
  Origin origin;
  for (const OriginForm& form : origin_forms()) {
    const Strings parts = contains(line, form.needle) ? form.pattern.groups(line) : Strings{};
    Origin found;
    for (std::size_t i = 1; i < parts.size(); ++i) {
      const char kind = form.groups[i - 1];
      if (kind == 'h') found.host = parts[i];
      if (kind != 'h')
        (kind == 'r' ? found.rank : kind == 't' ? found.task : found.pid) = parse_integer(parts[i]);
    }
    if (found.pid == 0) found.pid.reset();  // mpirun's word for one on another node
    if (found.host.empty() || !no_host.matches(found.host)) origin.fill_from(found);
  }
  return origin;
}

Origin origin_of_file(const std::string& name) {
  static const Pattern by_rank(R"((?i)(?:^|[/._-])rank[._-]?(\d+)(?:[._-][^/]*|/std(?:out|err)[^/]*)?$)");
  // submitit's, and those of `srun -o %j_%t` and WRF.
  static const Pattern by_task(R"((?:\d_(\d+)_log\.|task[._-]?(\d+)\b|rsl\.(?:error|out)\.(\d+))[^/]*$)");
  if (const Strings parts = by_rank.groups(name); !parts.empty()) return {.rank = parse_integer(parts[1])};
  const Strings parts = by_task.groups(name);
  return {.task = parts.empty() ? std::nullopt : parse_integer(parts[1] + parts[2] + parts[3])};
}

std::string device_in(std::string_view line) {
  static const Pattern address(R"((?i)(?:PCI:|GPU ?)([0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2})(\.\d)?)");
  static const Pattern port(R"(\b((?:mlx\d|hfi1|bnxt_re|irdma|efa|rxe)_?\w*\d(?::\d+)?)\b)");
  static const Pattern number(R"(\b(?:GPU|cuda:|[Dd]evice) ?(\d{1,2})\b)");
  if (const Strings parts = address.groups(line); !parts.empty())
    return lower(parts[1]) + (parts[2].empty() ? ".0" : parts[2]);
  if (const Strings parts = port.groups(line); !parts.empty()) return parts[1];
  const Strings parts = number.groups(line);
  return parts.empty() ? "" : "GPU " + parts[1];
}

std::string time_in(std::string_view line) {
  static const Pattern form(R"((?:\d{4}-(\d\d)-|\b[EWFI](\d\d?))(\d\d)[T _](\d\d:\d\d:\d\d)(?:[.,](\d+))?)");
  const Strings parts = form.groups(line);
  return parts.empty() ? ""
                       : fmt::format("{:0>2}{} {}.{}", parts[1] + parts[2], parts[3], parts[4], parts[5]);
}

}  // namespace kiln::diagnose
