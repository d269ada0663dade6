#pragma once

// `kiln fleet agent` runs on each node, and answers one line of JSON for each that it reads.

#include <memory>

#include "base/json_fwd.hpp"
#include "nodes/cluster/reach.hpp"
#include "probes/probe.hpp"

namespace kiln::nodes {

// The node's side. It ends with its standard input.
void serve_as_agent(const probes::Host& host);

class Agents {
 public:
  // Starts one on each node, `fanout` at a time.
  Agents(const std::vector<FleetNode>& nodes, const FleetOptions& options);
  ~Agents();

  // Sends all requests at once, and returns the answers that come in time. An agent that gives none is lost.
  std::map<std::size_t, Json> ask(const std::map<std::size_t, Json>& requests, Seconds time);

  // Why a node is lost; empty while it answers.
  const std::string& fault(std::size_t node) const;
  const probes::VerbsFacts& verbs(std::size_t node) const;

 private:
  struct Agent;
  std::map<std::size_t, Json> collect(std::vector<std::size_t> waiting, Seconds time);
  void start(const std::vector<std::size_t>& which, const std::vector<FleetNode>& nodes,
             const FleetOptions& options);

  std::vector<Agent> agents_;
};

}  // namespace kiln::nodes
