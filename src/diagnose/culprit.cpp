// Who failed first, from what roster.cpp has gathered.

#include <csignal>

#include "diagnose/roster.hpp"

namespace kiln::diagnose {
namespace {

bool signal_fits(Cause cause, int signal) {
  if (cause == Cause::killed) return signal == SIGKILL;
  if (cause == Cause::illegal_instruction) return signal == SIGILL;
  return signal != SIGTERM && signal != SIGINT && (signal != SIGKILL || cause == Cause::oom_host);
}

// How well a way of dying fits the cause, beside others that may.
int signal_merit(Cause cause, int signal) {
  if (cause == Cause::oom_host) return signal == SIGKILL ? 1 : 0;
  if (cause == Cause::crash) return signal == 0 ? 0 : signal == SIGABRT ? 1 : 2;
  return cause == Cause::program_error && signal == 0 ? 1 : 0;
}

}  // namespace

std::string Culprit::describe() const {
  const std::string who =
      rank ? fmt::format("rank {}", *rank) + (host ? " on " + *host : "") : host.value_or("");
  return !device ? who : who.empty() ? *device : fmt::format("{} ({})", who, *device);
}

// Then a task that has said nothing stands for its rank.
bool Roster::has_one_rank_a_task() const {
  if (!task_ranks_.empty())
    return std::all_of(task_ranks_.begin(), task_ranks_.end(),
                       [](const auto& task) { return task.second == std::set{task.first}; });
  if (!ranks_.empty())
    return ranks_.size() == task_hosts_.size() && ranks_.rbegin()->first + 1 == std::ssize(ranks_);
  return !victim_tasks_.empty() && std::all_of(victim_tasks_.begin(), victim_tasks_.end(),
                                               [](const auto& task) { return task.second == 1; });
}

Origin Roster::completed(Origin who) const {
  if (!who.rank && who.pid) {
    std::set<std::int64_t> ranks;
    if (const auto exact = process_ranks_.find({who.host, *who.pid}); exact != process_ranks_.end()) {
      ranks.insert(exact->second);
    } else {
      for (const auto& [process, rank] : process_ranks_) {
        if (process.second == who.pid && !who.contradicts({.host = process.first})) ranks.insert(rank);
      }
    }
    if (ranks.size() == 1) who.rank = *ranks.begin();
  }
  if (!who.rank && who.task) {
    const auto ranks = task_ranks_.find(*who.task);
    // A launcher's task may have more ranks than have spoken.
    if (ranks == task_ranks_.end() && !tasks_are_launchers_) who.rank = who.task;
    if (ranks != task_ranks_.end() && ranks->second.size() == 1 &&
        (!tasks_are_launchers_ || ranks->second.contains(*who.task)))
      who.rank = *ranks->second.begin();
  }
  if (who.rank && ranks_.contains(*who.rank)) who.fill_from(ranks_.at(*who.rank).who);
  if (who.rank && !who.task && (!tasks_are_launchers_ || (who.host.empty() && has_one_rank_a_task())))
    who.task = who.rank;
  if (who.task && task_hosts_.contains(*who.task)) who.host = task_hosts_.at(*who.task);
  if (who.host.empty() && who.task && task_ranks_.contains(*who.task)) {
    for (const std::int64_t rank : task_ranks_.at(*who.task)) {
      if (ranks_.contains(rank)) who.fill_from({.host = ranks_.at(rank).who.host});
    }
  }
  return who;
}

Origin Roster::origin_in(const LogLine& line) const {
  Origin who = origin_of_line(line.text);
  if (const auto log = logs_.find(line.file); log != logs_.end()) {
    who.fill_from(log->second.named);
    // Among several files, one that knows one host or one rank is that one's. Slurm's own lines may be about
    // any.
    const bool is_own =
        logs_.size() > 1 && !contains(line.text, "srun: ") && !contains(line.text, "Node failure");
    if (is_own && log->second.hosts.size() == 1 && who.host.empty()) who.host = *log->second.hosts.begin();
    if (is_own && log->second.ranks.size() == 1 && !tasks_are_launchers_ && !who.task && !who.pid)
      who.fill_from({.rank = *log->second.ranks.begin()});
  }
  return completed(who);
}

bool Roster::is_victim(const Origin& who) const {
  if (who.rank && victim_ranks_.contains(*who.rank)) return true;
  if (who.pid && victim_processes_.contains({who.host, *who.pid})) return true;
  // A launcher's task has victims beside the rank that failed.
  const bool is_whole_task = !tasks_are_launchers_ || !who.rank ||
                             (who.task && task_ranks_.contains(*who.task) &&
                              task_ranks_.at(*who.task).size() == 1 && victim_ranks_.empty());
  return who.task && is_whole_task && victim_tasks_.contains(*who.task);
}

std::optional<Roster::Death> Roster::death_for(Cause cause, const Origin& who) const {
  std::vector<const Death*> best;
  std::pair<int, bool> most{-1, false};
  for (const Death& death : deaths_) {
    const Origin dead = completed(death.who);
    if (!signal_fits(cause, death.signal) || dead.contradicts(who)) continue;
    const bool is_named = (who.task && who.task == dead.task) || (who.rank && who.rank == dead.rank) ||
                          (who.pid && who.pid == dead.pid);
    if (!is_named && (who.rank || (cause != Cause::network && is_victim(dead)))) continue;
    const std::pair merit(signal_merit(cause, death.signal), dead.rank.has_value());
    if (merit > most) best.clear();
    if (merit >= most) best.push_back(&death);
    most = std::max(most, merit);
  }
  // Of several that ended alike, some may be victims whose lines have no name, and srun lists them in any
  // order.
  const auto is_another = [&](const Death* death) {
    return completed(death->who).contradicts(completed(best[0]->who));
  };
  const auto is_in_same_line = [&](const Death* death) {
    return death != best[0] && death->line.line == best[0]->line.line &&
           death->line.file == best[0]->line.file;
  };
  const bool in_doubt = has_victims() ? std::any_of(best.begin(), best.end(), is_another)
                                      : std::any_of(best.begin(), best.end(), is_in_same_line);
  if (best.empty() || !in_doubt) return best.empty() ? std::nullopt : std::optional(*best[0]);
  const std::string host = completed(best[0]->who).host;
  const bool on_one_host = std::all_of(
      best.begin(), best.end(), [&](const Death* death) { return completed(death->who).host == host; });
  return on_one_host && !host.empty() ? std::optional(Death{{.host = host}, best[0]->signal, best[0]->line})
                                      : std::nullopt;
}

Culprit Roster::as_culprit(const Origin& who) {
  return {who.host.empty() ? std::nullopt : std::optional(printable(who.host, 100)), who.rank};
}

Culprit Roster::culprit_of(Cause cause, std::vector<LogLine>& evidence, const LogLine& decisive) const {
  if (cause == Cause::node_failure) {
    for (const LogLine& line : evidence) {
      // Slurm's line on the cancelled job names the first node, not the failed one.
      if (!contains(line.text, "CANCELLED") && !origin_of_line(line.text).host.empty())
        return as_culprit({.host = origin_of_line(line.text).host});
    }
    return {};
  }
  Origin who = origin_in(decisive);
  std::string device = device_in(decisive.text);
  for (const LogLine& line : evidence) {
    const Origin other = origin_in(line);
    if (other.contradicts(who)) continue;
    who.fill_from(other);
    if (device.empty()) device = device_in(line.text);
  }
  who = completed(who);
  if (const auto death = who.rank && !who.host.empty() ? std::nullopt : death_for(cause, who)) {
    who.fill_from(death->who);
    who = completed(who);
    const auto is_it = [&](const LogLine& line) {
      return line.line == death->line.line && line.file == death->line.file;
    };
    if (std::none_of(evidence.begin(), evidence.end(), is_it)) evidence.push_back(death->line);
  }
  if (who.host.empty() && lost_peers_.size() == 1) who.host = *lost_peers_.begin();
  Culprit culprit = as_culprit(who);
  const bool of_gpu = cause == Cause::gpu_fault || cause == Cause::oom_gpu;
  if (cause == Cause::gpu_fault && !contains(device, ":") && who.rank && ranks_.contains(*who.rank) &&
      !ranks_.at(*who.rank).gpu.empty())
    device = ranks_.at(*who.rank).gpu;
  const bool is_port = !device.empty() && !device.starts_with("GPU") && !contains(device, ".");
  if (!device.empty() && (is_port ? cause == Cause::network : of_gpu)) culprit.device = device;
  if (cause != Cause::gpu_fault || culprit.rank) return culprit;
  for (const auto& [rank, member] : ranks_) {
    if (!device.empty() && member.gpu == device && member.who.host == who.host) culprit.rank = rank;
  }
  return culprit;
}

std::optional<LogLine> Roster::lone_abort() const {
  const auto death = death_for(Cause::crash, {});
  if (!death || death->signal != SIGABRT) return std::nullopt;
  // Only where the echoes have names can one tell that this rank printed none.
  const bool victims_are_named = !victim_ranks_.empty() || !victim_tasks_.empty();
  return victims_are_named && completed(death->who).rank ? std::optional(death->line) : std::nullopt;
}

std::optional<std::string> Roster::host_of_silent_task() const {
  if (!tasks_are_launchers_ || !ranks_.empty() || victim_tasks_.size() < 2) return std::nullopt;
  Strings hosts;
  for (const auto& [task, host] : task_hosts_) {
    if (!victim_tasks_.contains(task)) hosts.push_back(host);
  }
  // A task that srun has not listed may be silent too.
  const bool all_are_listed = std::ssize(task_hosts_) == std::ssize(victim_tasks_) + 1 &&
                              task_hosts_.rbegin()->first == std::ssize(victim_tasks_);
  return hosts.size() == 1 && all_are_listed ? std::optional(hosts[0]) : std::nullopt;
}

Culprit Roster::silent_one() const {
  if (missed_at_barrier_) return as_culprit(completed({.rank = missed_at_barrier_}));
  if (const auto host = host_of_silent_task()) return as_culprit({.host = *host});
  std::int64_t world = std::max(world_, ranks_.empty() ? 0 : ranks_.rbegin()->first + 1);
  if (!task_hosts_.empty()) world = std::max(world, task_hosts_.rbegin()->first + 1);
  const bool one_each = has_one_rank_a_task();
  std::vector<Origin> silent;
  for (std::int64_t rank = 0; rank < std::min<std::int64_t>(world, 1'000'000) && silent.size() <= 64;
       ++rank) {
    const Origin who = completed({.rank = rank, .task = one_each ? std::optional(rank) : std::nullopt});
    if (!is_victim(who)) silent.push_back(who);
  }
  // A log of one rank alone leaves all the others silent.
  const bool most_have_spoken =
      world > 2 * std::ssize(silent) || (world == 2 && (world_ == 2 || task_hosts_.size() == 2));
  if (silent.size() == 1 && most_have_spoken) return as_culprit(silent[0]);
  const auto elsewhere = [&](const Origin& who) { return who.host != silent[0].host; };
  if (!silent.empty() && world >= 2 * std::ssize(silent) && silent.size() <= 64 &&
      std::none_of(silent.begin(), silent.end(), elsewhere) && !silent[0].host.empty())
    return as_culprit({.host = silent[0].host});
  return lost_peers_.size() == 1 ? as_culprit({.host = *lost_peers_.begin()}) : Culprit{};
}

}  // namespace kiln::diagnose
