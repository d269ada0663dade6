#include "nodes/cluster/compare.hpp"

#include <set>

#include "base/json.hpp"
#include "nodes/cluster/hostlist.hpp"

namespace kiln::nodes {
namespace {

// Nodes with the same traits.
struct Likeness {
  Strings values;
  std::vector<const NodeTraits*> hosts;
  std::set<std::string> stems;  // their names up to the first digit
};

// Gives sizes that are close one value: the median of each run of neighbours.
void level_sizes(std::vector<NodeTraits>& nodes, std::size_t trait) {
  std::vector<std::pair<Bytes, std::string*>> sizes;
  for (auto& node : nodes) {
    if (const auto bytes = parse_integer(node.values[trait])) sizes.emplace_back(*bytes, &node.values[trait]);
  }
  std::sort(sizes.begin(), sizes.end());
  for (std::size_t first = 0, end = 1; first < sizes.size(); first = end++) {
    while (end < sizes.size() && sizes_are_alike(sizes[end - 1].first, sizes[end].first)) ++end;
    for (std::size_t i = first; i < end; ++i)
      *sizes[i].second = std::to_string(sizes[(first + end) / 2].first);
  }
}

// Where older Facts are silent, they count as those of the newer nodes that are like them in all else.
void fill_older_facts(std::vector<NodeTraits>& nodes) {
  const auto shape_of_node = [](const NodeTraits& node) {
    Strings values = node.values;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = traits()[i].needs_health ? "" : values[i];
    return values;
  };
  if (std::all_of(nodes.begin(), nodes.end(),
                  [&](const NodeTraits& node) { return node.has_health == nodes[0].has_health; }))
    return;
  std::map<Strings, std::map<Strings, int>> newer;
  for (const NodeTraits& node : nodes) {
    if (node.has_health) ++newer[shape_of_node(node)][node.values];
  }
  for (NodeTraits& node : nodes) {
    const auto alike = node.has_health ? newer.end() : newer.find(shape_of_node(node));
    if (alike != newer.end())
      node.values =
          std::max_element(alike->second.begin(), alike->second.end(), [](const auto& a, const auto& b) {
            return a.second < b.second;
          })->first;
  }
}

std::vector<Likeness> gather_alike(std::vector<NodeTraits>& nodes) {
  for (std::size_t trait = 0; trait < traits().size(); ++trait) {
    if (traits()[trait].is_size) level_sizes(nodes, trait);
  }
  fill_older_facts(nodes);
  std::sort(nodes.begin(), nodes.end(), [](const auto& a, const auto& b) { return a.host < b.host; });
  std::map<Strings, std::vector<const NodeTraits*>> hosts_by_values;
  for (const auto& node : nodes) hosts_by_values[node.values].push_back(&node);
  std::vector<Likeness> all;
  for (auto& [values, hosts] : hosts_by_values) {
    Likeness& alike = all.emplace_back(Likeness{values, std::move(hosts)});
    for (const auto* node : alike.hosts)
      alike.stems.insert(node->host.substr(0, node->host.find_first_of("0123456789")));
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.hosts.size() > b.hosts.size(); });
  return all;
}

// Nobody buys nodes with one of their four or more ports or GPUs unlike those of the other nodes.
bool differs_in_one_of_many(const NodeTraits& node, const NodeTraits& model) {
  const std::vector<Difference> found = differences_between(node, model);
  return !found.empty() && std::all_of(found.begin(), found.end(), [&](const Difference& one) {
    const Trait& trait = traits()[trait_index(one.fact)];
    return !one.device.empty() && !contains(one.device, ",") &&
           model.by_device[trait_index(trait.counts.empty() ? trait.name : trait.counts)]->size() >= 4;
  });
}

// How far a few nodes are from being healthy members of a larger group; nothing if they are a type of their
// own. A fault takes something away, touches few parts, and strikes few nodes of those named alike.
std::optional<int> oddness(const Likeness& few, const Likeness& many) {
  const bool single = few.hosts.size() == 1;
  if (many.hosts.size() <= few.hosts.size()) return std::nullopt;
  if (!single && many.hosts.size() < 3 * few.hosts.size() &&
      !differs_in_one_of_many(*few.hosts[0], *many.hosts[0]))
    return std::nullopt;
  std::set<std::string> families;
  int differences = 0;
  bool has_more = false;
  bool has_half = false;
  bool other_model = false;
  bool has_far_less = false;
  for (std::size_t i = 0; i < traits().size(); ++i) {
    if (few.values[i] == many.values[i]) continue;
    const std::string& name = traits()[i].name;
    ++differences;
    families.insert(traits()[i].family);
    const double ratio =
        parse_number(few.values[i]).value_or(0) / (parse_number(many.values[i]).value_or(HUGE_VAL) + 1e-9);
    has_more = has_more || (has(Strings{"total_memory", "cpu.cores", "cuda.devices", "gpus.devices"}, name) &&
                            ratio > 1.25);
    has_far_less =
        has_far_less ||
        (has(Strings{"total_memory", "cpu.cores", "gpus.devices", "ibverbs.devices"}, name) && ratio < 0.55);
    has_half = has_half || (name == "total_memory" && ratio < 0.55);
    other_model = other_model || name == "cpu.model" ||
                  (name == "gpus.model" && few.values[i] != "none" && few.values[i] != "unknown");
  }
  // Many nodes with half of what the others have were bought that way.
  if (has_far_less && !single && many.hosts.size() < 10 * few.hosts.size()) return std::nullopt;
  // Where nearly every node has a name of its own, names say nothing.
  const bool named_alike = 2 * many.stems.size() > many.hosts.size() ||
                           std::any_of(few.stems.begin(), few.stems.end(),
                                       [&](const auto& stem) { return many.stems.contains(stem); });
  const bool odd = single ? families.size() <= (has_more && other_model ? 1 : 3)
                          : !has_more && !has_half && !other_model && families.size() <= 2;
  return odd && named_alike ? std::optional(differences) : std::nullopt;
}

// Sorts the nodes of one type into its group and the outliers. The first is the model for the others.
void judge_type(const std::vector<const NodeTraits*>& nodes, Comparison& comparison) {
  auto stray = stray_figures(nodes);
  NodeGroup group;
  const std::size_t first_outlier = comparison.outliers.size();
  for (const NodeTraits* node : nodes) {
    std::vector<Difference> found = differences_between(*node, *nodes[0]);
    const bool ecc_said = std::any_of(
        found.begin(), found.end(), [](const Difference& one) { return one.fact == "GPUs with ECC errors"; });
    for (const auto& [check, concern] : node->faults) {
      if (check != "gpus.ecc" || !ecc_said)
        found.push_back({check, concern.what, "no such fault", concern.device});
    }
    for (const Difference& figure : stray[node]) {
      const auto says_it = [&](const NodeFault& fault) {
        return fault.concern.device == figure.device &&
               "error_growth:" + fault.concern.what == figure.fact + " grows";
      };
      if (std::none_of(node->faults.begin(), node->faults.end(), says_it)) found.push_back(figure);
    }
    found.empty() ? group.nodes.push_back(node->host)
                  : comparison.outliers.push_back({node->host, comparison.groups.size(), 0, found});
  }
  for (std::size_t i = first_outlier; i < comparison.outliers.size(); ++i)
    comparison.outliers[i].peers = group.nodes.size();
  group.hostlist = compress_hostlist(group.nodes);
  comparison.groups.push_back(std::move(group));
}

std::vector<SharedFault> shared_faults(const std::vector<Outlier>& outliers) {
  std::map<std::tuple<std::size_t, std::string, std::string, std::string>, std::size_t> places;
  std::vector<SharedFault> faults;
  std::vector<std::map<std::string, Strings>> nodes_by_device;
  for (const Outlier& outlier : outliers) {
    for (const Difference& one : outlier.differences) {
      const auto [place, added] =
          places.try_emplace({outlier.group, one.fact, one.value, one.expected}, faults.size());
      if (added) {
        faults.push_back({.peers = outlier.peers, .difference = one});
        nodes_by_device.emplace_back();
      }
      Strings& nodes = faults[place->second].nodes;
      if (nodes.empty() || nodes.back() != outlier.host) nodes.push_back(outlier.host);
      add_once(nodes_by_device[place->second][one.device], outlier.host);
    }
  }
  for (std::size_t i = 0; i < faults.size(); ++i) {
    SharedFault& fault = faults[i];
    fault.hostlist = compress_hostlist(fault.nodes);
    std::map<std::string, Strings> devices;
    for (const auto& [device, nodes] : nodes_by_device[i])
      devices[compress_hostlist(nodes)].push_back(device);
    fault.difference.device = devices.size() == 1 ? join(devices.begin()->second, ", ") : "";
    for (const auto& [hostlist, names] : devices.size() == 1 ? decltype(devices){} : devices)
      fault.places.push_back(trim(hostlist + " " + join(names, ", ")));
  }
  return faults;
}

}  // namespace

KILN_JSON(Difference, fact, value, expected, device)
KILN_JSON(NodeGroup, nodes, hostlist, differences)
KILN_JSON(Outlier, host, group, peers, differences)
KILN_JSON(Drift, nodes, hostlist, differences)
KILN_JSON(SharedFault, nodes, hostlist, peers, difference, places)
KILN_JSON(Comparison, groups, outliers, faults, drift)

Comparison compare_fleet(std::vector<NodeTraits> nodes) {
  constexpr std::size_t kMostGroupsTried = 64;  // keeps the time in proportion when every node differs
  const std::vector<Likeness> all = gather_alike(nodes);
  std::vector<const Likeness*> types;
  std::vector<std::vector<const NodeTraits*>> members;  // of each type
  Comparison comparison;
  for (const Likeness& alike : all) {
    std::optional<std::pair<int, std::size_t>> nearest;
    for (std::size_t type = 0; type < std::min(types.size(), kMostGroupsTried); ++type) {
      const auto distance = oddness(alike, *types[type]);
      if (distance && (!nearest || *distance < nearest->first)) nearest = {*distance, type};
    }
    if (!nearest) types.push_back(&alike);
    members.resize(types.size());
    append(members[nearest ? nearest->second : types.size() - 1], alike.hosts);
  }
  for (const auto& of_one_type : members) judge_type(of_one_type, comparison);
  std::sort(comparison.outliers.begin(), comparison.outliers.end(),
            [](const auto& a, const auto& b) { return a.host < b.host; });
  comparison.faults = shared_faults(comparison.outliers);
  for (std::size_t i = 0; i < traits().size(); ++i) {
    if (std::all_of(types.begin(), types.end(),
                    [&](const Likeness* type) { return type->values[i] == types[0]->values[i]; }))
      continue;
    for (std::size_t type = 0; type < types.size(); ++type)
      comparison.groups[type].differences.push_back(
          {traits()[i].name, show_trait(i, types[type]->values[i])});
  }
  return comparison;
}

std::vector<Drift> find_drift(const std::vector<NodeTraits>& before, const std::vector<NodeTraits>& now) {
  std::map<std::string, const NodeTraits*> earlier;
  for (const auto& node : before) earlier[node.host] = &node;
  std::map<std::string, Drift> by_change;
  const auto note = [&](const std::string& host, const std::vector<Difference>& differences) {
    if (!differences.empty())
      by_change.try_emplace(json_text(differences), Drift{.differences = differences})
          .first->second.nodes.push_back(host);
  };
  for (const auto& node : now) {
    const auto old = earlier.extract(node.host);
    note(node.host, old ? differences_between(node, *old.mapped())
                        : std::vector<Difference>{{"node", "present", "absent"}});
  }
  for (const auto& gone : earlier) note(gone.first, {{"node", "absent", "present"}});
  std::vector<Drift> drift;
  for (auto& entry : by_change) {
    entry.second.hostlist = compress_hostlist(entry.second.nodes);
    drift.push_back(std::move(entry.second));
  }
  return drift;
}

}  // namespace kiln::nodes
