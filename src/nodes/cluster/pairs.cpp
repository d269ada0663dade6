#include "nodes/cluster/pairs.hpp"

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "nodes/cluster/agents.hpp"
#include "nodes/cluster/link_search.hpp"

namespace kiln::nodes {
namespace {

struct RailEnd {
  std::size_t node;
  Json request;  // that opens its channel
  std::string device;
  std::string error;  // of its last pair
  bool left_out = false;
};

// The ports that stand in the same place on each node.
struct Rail {
  std::vector<RailEnd> ends;
  std::optional<LinkSearch> search;
};

std::string speed_text(double bandwidth, double latency) {
  return fmt::format("{}/s and {:.3g} µs", format_size(static_cast<Bytes>(bandwidth)), latency * 1e6);
}

class PairTest {
 public:
  PairTest(const std::vector<FleetNode>& nodes, const FleetOptions& fleet, const PairOptions& options)
      : nodes_(nodes), options_(options), agents_(nodes, fleet) {
    lay_rails();
    for (auto& entry : rails_) entry.second.search.emplace(entry.second.ends.size(), options.least_bandwidth);
  }

  // Rail after rail, because the ports of a node may share its PCIe links. Returns the number of pairs.
  std::size_t run_round(int round) {
    std::size_t count = 0;
    for (auto& entry : rails_) {
      Rail& rail = entry.second;
      const std::vector<LinkSearch::Pair> pairs = rail.search->next_round();
      if (pairs.empty()) continue;
      report_.rounds = round;
      measure(rail, pairs);
      count += pairs.size();
    }
    return count;
  }

  PairsReport conclude() {
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (!agents_.fault(node).empty())
        report_.untested.push_back({nodes_[node].host, "", "unreachable: " + agents_.fault(node)});
    }
    for (const auto& [name, rail] : rails_) {
      report_.rails.push_back(
          {name, rail.ends.size(), rail.search->usual().bandwidth, rail.search->usual().latency});
      for (std::size_t i = 0; i < rail.ends.size(); ++i) conclude_end(rail, i);
    }
    return report_;
  }

 private:
  using Answers = std::map<std::size_t, Json>;

  void lay_rails() {
    bool some_have_none = options_.only_tcp;
    std::vector<std::size_t> reached;
    std::map<std::string, std::vector<LinkEnd>> inactive;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (!agents_.fault(node).empty()) continue;
      reached.push_back(node);
      if (options_.only_tcp) continue;
      if (agents_.verbs(node).state == probes::State::failed)
        report_.suspects.push_back({nodes_[node].host, "", agents_.verbs(node).reason});
      some_have_none = !add_ports(node, inactive) || some_have_none;
    }
    // A port that is down on most nodes is not in use.
    for (const auto& [name, ends] : inactive) {
      if (rails_.contains(name) && rails_[name].ends.size() >= ends.size()) append(report_.suspects, ends);
    }
    for (const std::size_t node : some_have_none ? reached : std::vector<std::size_t>{})
      rails_["TCP"].ends.push_back({node, {{"interface", options_.interface}}, options_.interface});
  }

  // Whether it has an active one.
  bool add_ports(std::size_t node, std::map<std::string, std::vector<LinkEnd>>& inactive) {
    std::vector<probes::VerbsDevice> devices = agents_.verbs(node).devices;
    std::sort(devices.begin(), devices.end(), [](const auto& a, const auto& b) {
      return std::tie(a.address, a.name) < std::tie(b.address, b.name);
    });
    std::map<std::string, int> seen;
    bool any = false;
    for (const probes::VerbsDevice& device : devices) {
      for (const probes::VerbsPort& port :
           device.transport == probes::Transport::efa ? std::vector<probes::VerbsPort>{} : device.ports) {
        const std::string kind = device.transport == probes::Transport::iwarp ? "iWARP"
                                 : port.link_layer == "Ethernet"              ? "RoCE"
                                                                              : "InfiniBand";
        const std::string rail = fmt::format("{} {}", kind, ++seen[kind]);
        any = any || port.state == "active";
        if (port.state == "active") {
          rails_[rail].ends.push_back(
              {node, {{"adapter", device.name}, {"port", port.number}}, device.name_of_port(port)});
        } else {
          inactive[rail].push_back({nodes_[node].host, device.name_of_port(port), "it is " + port.state});
        }
      }
    }
    return any;
  }

  void measure(Rail& rail, const std::vector<LinkSearch::Pair>& pairs) {
    std::vector<std::string> errors(pairs.size());
    // `request` is given an end, its partner and whether it leads. A pair goes no further after a fault.
    const auto step = [&](const std::function<Json(const RailEnd&, const RailEnd&, bool)>& request) {
      Answers requests;
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (!errors[i].empty()) continue;
        const RailEnd& first = rail.ends[pairs[i].first];
        const RailEnd& second = rail.ends[pairs[i].second];
        requests[first.node] = request(first, second, true);
        requests[second.node] = request(second, first, false);
      }
      Answers answers = agents_.ask(requests, 3 * options_.time + Seconds(60));
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        for (const std::size_t end : {pairs[i].first, pairs[i].second}) {
          if (!requests.contains(rail.ends[end].node)) continue;
          const std::string error = take_answer(rail, end, answers);
          if (errors[i].empty()) errors[i] = error;
        }
      }
      return answers;
    };
    Answers offers = step([](const RailEnd& end, const RailEnd&, bool) {
      Json request = end.request;
      request["step"] = "offer";
      return request;
    });
    step([&](const RailEnd&, const RailEnd& other, bool leads) {
      return Json{{"step", "join"}, {"offer", offers[other.node]["offer"]}, {"leads", leads}};
    });
    std::array<Answers, 2> sent;
    for (const bool forth : {true, false})
      sent[forth ? 0 : 1] = step([&](const RailEnd&, const RailEnd&, bool leads) {
        return Json{{"step", leads == forth ? "send" : "receive"}, {"seconds", options_.time.count()}};
      });
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      RailEnd& first = rail.ends[pairs[i].first];
      RailEnd& second = rail.ends[pairs[i].second];
      if (first.left_out || second.left_out) continue;
      first.error = second.error = errors[i];
      const Speed forth = add_pair(first, second, sent[0][first.node], errors[i]);
      const Speed back = add_pair(second, first, sent[1][second.node], errors[i]);
      rail.search->record(pairs[i],
                          {std::min(forth.bandwidth, back.bandwidth), std::min(forth.latency, back.latency)});
    }
  }

  // Returns its error, if it has one.
  std::string take_answer(Rail& rail, std::size_t index, const Answers& answers) {
    RailEnd& end = rail.ends[index];
    const Json answer =
        answers.contains(end.node) ? answers.at(end.node) : Json{{"error", "no answer"}, {"hindered", true}};
    end.device = answer.value("device", end.device);
    if (answer.value("hindered", false)) {
      rail.search->drop(index);
      end.left_out = true;
      end.error = answer.value("error", "");
    }
    return answer.value("error", "");
  }

  Speed add_pair(const RailEnd& from, const RailEnd& to, const Json& answer, const std::string& error) {
    const bool measured = answer.contains("bandwidth");
    const Speed speed = measured ? Speed{answer["bandwidth"], answer["latency"]} : Speed{};
    report_.pairs.push_back({nodes_[from.node].host, nodes_[to.node].host, speed.bandwidth,
                             measured ? std::optional(speed.latency) : std::nullopt, from.device, to.device,
                             from.request.contains("adapter") ? "rdma" : "tcp", report_.rounds,
                             measured ? "" : error});
    return speed;
  }

  void conclude_end(const Rail& rail, std::size_t index) {
    const RailEnd& end = rail.ends[index];
    const LinkSearch::Verdict verdict = rail.search->verdict(index);
    if (verdict == LinkSearch::Verdict::good || !agents_.fault(end.node).empty()) return;
    const Speed best = rail.search->best_of(index);
    const Speed usual = rail.search->usual();
    std::string reason = best.bandwidth > 0  ? "at best " + speed_text(best.bandwidth, best.latency)
                         : end.error.empty() ? "no other node has such a port that works"
                                             : end.error;
    if (verdict == LinkSearch::Verdict::bad)
      reason += ", where others have " + speed_text(usual.bandwidth, usual.latency);
    if (verdict == LinkSearch::Verdict::unsure && !end.left_out && (best.bandwidth > 0 || !end.error.empty()))
      reason += "; too few good ends to tell whose fault that is";
    (verdict == LinkSearch::Verdict::bad ? report_.suspects : report_.untested)
        .push_back({nodes_[end.node].host, end.device, reason});
  }

  const std::vector<FleetNode>& nodes_;
  const PairOptions& options_;
  Agents agents_;
  std::map<std::string, Rail> rails_;
  PairsReport report_;
};

}  // namespace

KILN_JSON(MeasuredPair, from, to, bandwidth, latency, from_device, to_device, transport, round, error)
KILN_JSON(LinkEnd, host, device, reason)
KILN_JSON(RailSummary, name, ends, bandwidth, latency)
KILN_JSON(PairsReport, rounds, rails, pairs, suspects, untested)

std::string PairsReport::text() const {
  std::string text;
  for (const RailSummary& rail : rails)
    text += fmt::format("{}: {}, {}\n", rail.name, counted(rail.ends, "end"),
                        rail.bandwidth > 0 ? "the better ones at " + speed_text(rail.bandwidth, rail.latency)
                                           : "none measured");
  for (const auto& [word, ends] : {std::pair{"SUSPECT", &suspects}, {"UNTESTED", &untested}}) {
    for (const LinkEnd& end : *ends)
      text += fmt::format("{:<10}{}: {}\n", word, trim(end.host + " " + end.device), end.reason);
  }
  return text + fmt::format("\n{} in {}: {}, {} untested\n", counted(pairs.size() / 2, "pair"),
                            counted(rounds, "round"), counted(suspects.size(), "suspect"), untested.size());
}

Result<PairsReport> measure_pairs(const FleetOptions& fleet, const PairOptions& options,
                                  const std::function<void(const std::string&)>& progress) {
  const std::vector<FleetNode> nodes = KILN_TRY(find_nodes(fleet));
  if (nodes.size() < 2) return fail("pairs need two nodes or more");
  PairTest test(nodes, fleet, options);
  // One more than there are, in which each search learns that it is over.
  for (int round = 1; round <= LinkSearch::kMostRounds + 1 && !interrupted(); ++round) {
    if (const std::size_t pairs = test.run_round(round))
      progress(fmt::format("round {}: {}", round, counted(pairs, "pair")));
  }
  return test.conclude();
}

}  // namespace kiln::nodes
