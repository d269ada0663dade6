#include "nodes/cluster/agents.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/interrupt.hpp"
#include "base/json.hpp"

namespace kiln::nodes {

struct Agents::Agent {
  std::optional<Process> process;
  Fd socket;  // its input and both outputs
  std::size_t ways_tried = 0;
  std::string fault = "not reached";
  std::string unread;
  std::string last_line;  // of what was no answer
  probes::VerbsFacts verbs;

  void lose(const std::string& why) {
    fault = why;
    socket = Fd();
  }

  // Reads what has come, and returns an answer if that completes one.
  std::optional<Json> read_some() {
    std::array<char, 16384> block;
    const ssize_t count = read(socket.get(), block.data(), block.size());
    if (count <= 0) lose("it ended" + (last_line.empty() ? "" : ": " + printable(last_line)));
    unread.append(block.data(), std::max<ssize_t>(count, 0));
    for (std::size_t end = 0; (end = unread.find('\n')) != unread.npos;) {
      const std::string line = trim(unread.substr(0, end));
      unread.erase(0, end + 1);
      if (const Json json = Json::parse(line, nullptr, false); json.is_object() && json.contains("kiln"))
        return std::optional<Json>(std::in_place, json["kiln"]);
      if (!line.empty()) last_line = line;
    }
    return std::nullopt;
  }
};

Agents::Agents(const std::vector<FleetNode>& nodes, const FleetOptions& options) : agents_(nodes.size()) {
  // Each takes two descriptors for as long as the test lasts.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  for (std::vector<std::size_t> batch{0}; !batch.empty() && !interrupted();) {
    batch.clear();
    for (std::size_t i = 0; i < nodes.size() && std::ssize(batch) < options.fanout; ++i) {
      if (!agents_[i].socket && agents_[i].ways_tried < nodes[i].ways.size()) batch.push_back(i);
    }
    start(batch, nodes, options);
  }
}

void Agents::start(const std::vector<std::size_t>& which, const std::vector<FleetNode>& nodes,
                   const FleetOptions& options) {
  for (const std::size_t i : which) {
    Agent& agent = agents_[i];
    const Way& way = nodes[i].ways[agent.ways_tried++];
    std::array<int, 2> ends{-1, -1};
    const bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
    const Fd far(ends[1]);
    agent.socket = Fd(ends[0]);
    auto process =
        made ? Process::start({.argv = way.argv, .environment = options.environment, .input = far.get()},
                              far.get(), far.get())
             : fail_errno("cannot make a socket");
    agent.fault.clear();
    process ? (void)agent.process.emplace(*std::move(process)) : agent.lose(process.error().message);
  }
  for (const auto& [i, answer] : collect(which, Seconds(60))) answer.get_to(agents_[i].verbs);
}

// At the end of their input they all end by themselves, and srun's jobs with them.
Agents::~Agents() {
  std::vector<std::size_t> all;
  for (std::size_t i = 0; i < agents_.size(); ++i) {
    if (agents_[i].socket && shutdown(agents_[i].socket.get(), SHUT_WR) == 0) all.push_back(i);
  }
  collect(all, Seconds(5));
}

std::map<std::size_t, Json> Agents::ask(const std::map<std::size_t, Json>& requests, Seconds time) {
  std::vector<std::size_t> waiting;
  for (const auto& [i, request] : requests) {
    const std::string line = json_text(request) + "\n";
    if (agents_[i].socket) send(agents_[i].socket.get(), line.data(), line.size(), MSG_NOSIGNAL);
    waiting.push_back(i);
  }
  return collect(waiting, time);
}

std::map<std::size_t, Json> Agents::collect(std::vector<std::size_t> waiting, Seconds time) {
  std::map<std::size_t, Json> answers;
  const auto start = Clock::now();
  while (true) {
    std::erase_if(waiting, [&](std::size_t i) { return !agents_[i].socket || answers.contains(i); });
    if (waiting.empty() || Clock::now() - start > time || interrupted()) break;
    std::vector<pollfd> watched;
    watched.reserve(waiting.size());
    for (const std::size_t i : waiting) watched.push_back({agents_[i].socket.get(), POLLIN, 0});
    poll(watched.data(), watched.size(), 100);
    for (std::size_t k = 0; k < waiting.size(); ++k) {
      if (watched[k].revents == 0) continue;
      if (const auto answer = agents_[waiting[k]].read_some()) answers[waiting[k]] = *answer;
    }
  }
  for (const std::size_t i : waiting)
    agents_[i].lose(interrupted() ? "interrupted" : "no answer within " + format_duration(time.count()));
  return answers;
}

const std::string& Agents::fault(std::size_t node) const { return agents_[node].fault; }
const probes::VerbsFacts& Agents::verbs(std::size_t node) const { return agents_[node].verbs; }

}  // namespace kiln::nodes
