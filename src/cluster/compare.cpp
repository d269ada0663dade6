#include "cluster/compare.hpp"

#include <set>

#include "base/json.hpp"
#include "cluster/hostlist.hpp"

namespace kiln {
namespace {

// Nodes with the same traits.
struct Likeness {
  Strings values;
  Strings hosts;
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

std::vector<Likeness> gather_alike(std::vector<NodeTraits>& nodes) {
  for (std::size_t trait = 0; trait < traits().size(); ++trait) {
    if (traits()[trait].is_size) level_sizes(nodes, trait);
  }
  std::map<Strings, Strings> hosts_by_values;
  for (auto& node : nodes) hosts_by_values[std::move(node.values)].push_back(node.host);
  std::vector<Likeness> all;
  for (auto& [values, hosts] : hosts_by_values) {
    Likeness& alike = all.emplace_back(Likeness{values, std::move(hosts)});
    std::sort(alike.hosts.begin(), alike.hosts.end());
    for (const auto& host : alike.hosts) alike.stems.insert(host.substr(0, host.find_first_of("0123456789")));
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.hosts.size() > b.hosts.size(); });
  return all;
}

// How far a few nodes are from being healthy members of a larger group; nothing if they are a type of their
// own. A fault takes something away, touches few parts, and strikes few nodes of those named alike.
std::optional<int> oddness(const Likeness& few, const Likeness& many) {
  const bool single = few.hosts.size() == 1;
  if (many.hosts.size() < (single ? 2 : 10 * few.hosts.size())) return std::nullopt;
  std::set<std::string> families;
  int differences = 0;
  bool has_more = false;
  bool has_half = false;
  bool other_model = false;
  for (std::size_t i = 0; i < traits().size(); ++i) {
    if (few.values[i] == many.values[i]) continue;
    const std::string& name = traits()[i].name;
    ++differences;
    families.insert(traits()[i].family);
    const double ratio =
        parse_number(few.values[i]).value_or(0) / (parse_number(many.values[i]).value_or(HUGE_VAL) + 1e-9);
    has_more = has_more || (has(Strings{"total_memory", "cpu.cores", "cuda.devices"}, name) && ratio > 1.25);
    has_half = has_half || (name == "total_memory" && ratio < 0.55);
    other_model = other_model || name == "cpu.model" ||
                  (name == "cuda.model" && few.values[i] != "none" && few.values[i] != "unknown");
  }
  // Where nearly every node has a name of its own, names say nothing.
  const bool named_alike = 2 * many.stems.size() > many.hosts.size() ||
                           std::any_of(few.stems.begin(), few.stems.end(),
                                       [&](const auto& stem) { return many.stems.contains(stem); });
  const bool odd = single ? families.size() <= (has_more && other_model ? 1 : 3)
                          : !has_more && !has_half && !other_model && families.size() <= 2;
  return odd && named_alike ? std::optional(differences) : std::nullopt;
}

std::vector<Difference> differences_between(const Strings& values, const Strings& expected) {
  std::vector<Difference> found;
  for (std::size_t i = 0; i < traits().size(); ++i) {
    const auto a = parse_integer(values[i]);
    const auto b = parse_integer(expected[i]);
    if (values[i] == expected[i] || (traits()[i].is_size && a && b && sizes_are_alike(*a, *b))) continue;
    found.push_back({traits()[i].name, show_trait(i, values[i]), show_trait(i, expected[i])});
  }
  return found;
}

}  // namespace

KILN_JSON(Difference, fact, value, expected)
KILN_JSON(NodeGroup, nodes, hostlist, differences)
KILN_JSON(Outlier, host, group, peers, differences)
KILN_JSON(Drift, nodes, hostlist, differences)
KILN_JSON(Comparison, groups, outliers, drift)

Comparison compare_fleet(std::vector<NodeTraits> nodes) {
  constexpr std::size_t kMostGroupsTried = 64;  // keeps the time in proportion when every node differs
  const std::vector<Likeness> all = gather_alike(nodes);
  std::vector<const Likeness*> types;
  Comparison comparison;
  for (const Likeness& alike : all) {
    std::optional<std::pair<int, std::size_t>> nearest;
    for (std::size_t type = 0; type < std::min(types.size(), kMostGroupsTried); ++type) {
      const auto distance = oddness(alike, *types[type]);
      if (distance && (!nearest || *distance < nearest->first)) nearest = {*distance, type};
    }
    if (!nearest) types.push_back(&alike);
    for (const auto& host : nearest ? alike.hosts : Strings{}) {
      const Likeness& peers = *types[nearest->second];
      comparison.outliers.push_back(
          {host, nearest->second, peers.hosts.size(), differences_between(alike.values, peers.values)});
    }
  }
  std::sort(comparison.outliers.begin(), comparison.outliers.end(),
            [](const auto& a, const auto& b) { return a.host < b.host; });
  for (const Likeness* type : types)
    comparison.groups.push_back({type->hosts, compress_hostlist(type->hosts)});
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
    note(node.host, old ? differences_between(node.values, old.mapped()->values)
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

}  // namespace kiln
