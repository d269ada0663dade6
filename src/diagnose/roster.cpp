// What the lines of a job say about its ranks. culprit.cpp draws the conclusions.

#include "diagnose/roster.hpp"

#include <csignal>

#include "base/pattern.hpp"

namespace kiln::diagnose {
namespace {

constexpr std::size_t kMostDeaths = 100'000;

// Of "tasks 0-2,5". A job has no more than this many on one node.
std::vector<std::int64_t> tasks_in(const std::string& ranges) {
  constexpr std::size_t kMost = 1024;
  std::vector<std::int64_t> tasks;
  for (const auto& range : split(ranges, ",")) {
    const Strings ends = split(range, "-");
    if (ends.empty()) continue;
    for (std::int64_t task = parse_integer(ends.front()).value_or(0);
         task <= parse_integer(ends.back()) && tasks.size() < kMost; ++task)
      tasks.push_back(task);
  }
  return tasks;
}

int signal_in(const std::string& ending) {
  static const std::map<std::string, int> words{
      {"Killed", SIGKILL},   {"Out Of Memory", SIGKILL}, {"Segmentation", SIGSEGV},
      {"Bus error", SIGBUS}, {"Abort", SIGABRT},         {"Illegal", SIGILL},
      {"Floating", SIGFPE},  {"Terminated", SIGTERM},    {"Interrupt", SIGINT}};
  for (const auto& [word, signal] : words) {
    if (ending.starts_with(word)) return signal;
  }
  const std::int64_t code = parse_integer(split("0 " + ending).back()).value_or(0);
  return static_cast<int>(code < 0 ? -code : code > 128 && code < 160 ? code - 128 : 0);
}

}  // namespace

void Roster::read(const std::string& file, const ClassifiedLine& line) {
  static const Pattern peer(R"(by remote peer ([A-Za-z][\w.-]*)<)");
  static const Pattern barrier(R"([Rr]anks? (\d+) failed to pass monitoredBarrier)");
  const std::string_view text = line.text.substr(0, 1000);
  const auto [entry, added] = logs_.try_emplace(file);
  Log& log = entry->second;
  if (added) log.named = origin_of_file(file);
  Origin who = origin_of_line(text);
  who.fill_from(log.named);
  tasks_are_launchers_ = tasks_are_launchers_ || contains(text, "local_rank") ||
                         contains(text, "ChildFailedError") || contains(text, "sigkill_handler");
  if (contains(text, "JobEnvironment(") && !contains(text, "ChildFailedError")) tasks_are_launchers_ = false;
  if (line.match.sign == Sign::noted || (who.rank && line.match.sign <= Sign::ruling))
    read_member(text, who, log);
  if (line.match.sign != Sign::noted) read_death({line.number, std::string(text), file}, who);
  const Cause cause = line.match.rule->cause;
  const bool suffers = line.match.sign == Sign::echo
                           ? cause == Cause::timeout || cause == Cause::network
                           : cause == Cause::network && line.match.sign == Sign::symptom;
  if (!suffers) return;
  ++echoes_;
  if (who.rank) victim_ranks_.insert(*who.rank);
  if (who.task) ++victim_tasks_[*who.task];
  if (who.pid) victim_processes_.emplace(who.host, *who.pid);
  if (const Strings parts = contains(text, "remote peer") ? peer.groups(text) : Strings{}; !parts.empty())
    lost_peers_.insert(parts[1]);
  if (const Strings parts = contains(text, "monitoredBarrier") ? barrier.groups(text) : Strings{};
      !parts.empty() && !missed_at_barrier_)
    missed_at_barrier_ = parse_integer(parts[1]);
}

void Roster::read_member(std::string_view text, Origin who, Log& log) {
  static const Pattern nccl(R"( rank (\d+) n[rR]anks (\d+)(?:.* busId ([0-9a-f]{4,9}))?)");
  static const Pattern summary(R"(\b(host|rank)      : ([\w.-]+))");
  static const Pattern own_rank(R"((?i)(?:^|[^_a-z]|global_)rank[ =:]*(\d+)(?:(?:/| of |\()(\d+))?)");
  static const Pattern own_host(
      R"((?i)(?:host(?:name)?[=:] ?|\bon (?:host|node) |running on |\d on |from processor )([a-z][\w.-]*\w)|(?:^|: ?)\[([a-z][\w.-]*\d)\] )");
  static const Pattern pinned(R"(MPI startup\(\): (\d+) +(\d+) +([A-Za-z][\w.-]*) )");
  static const Pattern world(R"((?i)world[_ ]size[ =:]*(\d+))");
  Member member;
  if (const Strings parts = contains(text, " nranks ") ? nccl.groups(text) : Strings{}; !parts.empty()) {
    who.rank = parse_integer(parts[1]);
    member.world = parse_integer(parts[2]).value_or(0);
    const std::string bus = fmt::format("{:0>9}", parts[3]);
    if (!parts[3].empty())
      member.gpu = fmt::format("{}:{}:{}.{}", bus.substr(0, 4), bus.substr(4, 2), bus.substr(6, 2), bus[8]);
    // It has a rank in each smaller group too.
    if (member.world < world_) return;
    if (member.world > world_)
      std::erase_if(ranks_, [](const auto& entry) { return entry.second.world > 0; });
    if (member.world > world_) process_ranks_.clear();
  } else if (const Strings row = contains(text, "      : ") ? summary.groups(text) : Strings{};
             !row.empty()) {
    Origin& described = described_[who.task];
    if (row[1] == "host") described = {.task = who.task, .host = row[2] == "localhost" ? "" : row[2]};
    if (row[1] == "host") return;
    described.rank = parse_integer(row[2]);
    who = described;
  } else if (const Strings place = contains(text, "MPI startup") ? pinned.groups(text) : Strings{};
             !place.empty()) {
    who = {parse_integer(place[1]), parse_integer(place[1]), parse_integer(place[2]), place[3]};
  } else if (const Strings said = who.rank ? Strings{} : own_rank.groups(text); !said.empty()) {
    const Strings host = own_host.groups(text);
    const Strings size = world.groups(text);
    who.rank = parse_integer(said[1]);
    if (!host.empty() && host[1] != "localhost") who.host = host[1] + host[2];
    world_ = std::max(world_, parse_integer(size.empty() ? said[2] : size[1]).value_or(0));
  }
  if (!who.rank) return;
  world_ = std::max(world_, member.world);
  Member& known = ranks_[*who.rank];
  known.who.fill_from(who);
  if (member.world > 0) known = {known.who, member.gpu, member.world};
  if (who.task) task_ranks_[*who.task].insert(*who.rank);
  if (who.pid) process_ranks_[{who.host, *who.pid}] = *who.rank;
  if (!who.host.empty()) log.hosts.insert(who.host);
  log.ranks.insert(*who.rank);
}

void Roster::read_death(const LogLine& line, Origin who) {
  static const Pattern by_srun(R"(srun: error: \S+: tasks? ([\d,-]+): (.*))");
  static const Pattern by_torchrun(R"(exitcode  : (-?\d+))");
  static const Pattern by_mpirun(
      R"((?:exited on signal|KILLED BY SIGNAL:) (\d+)|EXIT CODE: (\d+)|Process name: \[\[|exiting improperly)");
  if (deaths_.size() >= kMostDeaths) return;
  if (contains(line.text, "RUNNING AT")) described_[{}] = who;
  if (contains(line.text, "RUNNING AT") && who.task) task_hosts_.emplace(*who.task, who.host);
  if (const Strings parts = contains(line.text, "srun: ") ? by_srun.groups(line.text) : Strings{};
      !parts.empty()) {
    for (const std::int64_t task : tasks_in(parts[1])) {
      task_hosts_[task] = who.host;
      deaths_.push_back({{.task = task, .host = who.host}, signal_in(parts[2]), line});
    }
  } else if (const Strings code =
                 contains(line.text, "exitcode  :") ? by_torchrun.groups(line.text) : Strings{};
             !code.empty()) {
    who.fill_from(described_[who.task]);
    if (who.rank && who.pid) process_ranks_[{who.host, *who.pid}] = *who.rank;
    deaths_.push_back({who, signal_in(code[1]), line});
  } else if (const Strings end = by_mpirun.groups(line.text); !end.empty()) {
    if (who.empty()) who = described_[{}];
    if (who.task && !who.host.empty()) task_hosts_.emplace(*who.task, who.host);
    // Hydra gives a signal as it is, or with 128 added.
    const std::int64_t number = parse_integer(end[1] + end[2]).value_or(0) % 128;
    if (!who.empty()) deaths_.push_back({who, number > 3 ? static_cast<int>(number) : 0, line});
  }
}

}  // namespace kiln::diagnose
