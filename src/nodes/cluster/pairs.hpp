#pragma once

#include "base/json_fwd.hpp"
#include "nodes/cluster/reach.hpp"

namespace kiln::nodes {

struct PairOptions {
  bool only_tcp = false;
  std::string interface;
  std::optional<double> least_bandwidth;
  Seconds time{0.5};  // for each direction of each pair
};

// One direction.
struct MeasuredPair {
  std::string from;
  std::string to;
  double bandwidth = 0;           // bytes a second
  std::optional<double> latency;  // seconds
  std::string from_device;
  std::string to_device;
  std::string transport;  // rdma or tcp
  int round = 0;
  std::string error;
};

struct LinkEnd {
  std::string host;
  std::string device;
  std::string reason;
};

struct RailSummary {
  std::string name;
  std::size_t ends = 0;
  double bandwidth = 0;
  double latency = 0;
};

struct PairsReport {
  int rounds = 0;
  std::vector<RailSummary> rails;
  std::vector<MeasuredPair> pairs;
  std::vector<LinkEnd> suspects;
  std::vector<LinkEnd> untested;  // or tested with no result that tells

  bool ok() const { return suspects.empty() && untested.empty(); }
  std::string text() const;
};
KILN_DECLARE_JSON(PairsReport)

Result<PairsReport> measure_pairs(const FleetOptions& fleet, const PairOptions& options,
                                  const std::function<void(const std::string&)>& progress);

}  // namespace kiln::nodes
