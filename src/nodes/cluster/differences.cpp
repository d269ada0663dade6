#include "nodes/cluster/differences.hpp"

#include <cmath>

namespace kiln::nodes {
namespace {

bool values_agree(const Trait& trait, const std::string& a, const std::string& b) {
  return a == b || (trait.is_size && parse_integer(a) && parse_integer(b) &&
                    sizes_are_alike(*parse_integer(a), *parse_integer(b)));
}

// Empty where the two nodes name their devices differently.
Strings missing_devices(const StringMap& own, const StringMap& model) {
  Strings missing;
  for (const auto& entry : model) {
    if (!own.contains(entry.first)) missing.push_back(entry.first);
  }
  return own.size() + missing.size() == model.size() ? missing : Strings{};
}

// What the model has for this device, or else for most of its own.
std::string counterpart(const std::string& device, const std::string& value, const StringMap& model) {
  if (model.contains(device)) return model.at(device);
  std::map<std::string, int> counts;
  for (const auto& entry : model) ++counts[entry.second];
  if (counts.empty() || counts.contains(value)) return value;
  return std::max_element(counts.begin(), counts.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

// Nothing where all that differs is that devices are missing, which their count tells.
std::vector<Difference> differences_in(std::size_t index, const NodeTraits& node, const NodeTraits& model) {
  const Trait& trait = traits()[index];
  const auto shown = [&](const std::string& value, const std::string& expected, const std::string& device) {
    return Difference{trait.name, show_trait(index, value, expected), show_trait(index, expected, value),
                      device};
  };
  Difference whole = shown(node.values[index], model.values[index], "");
  if (!trait.counts.empty()) {
    const std::size_t list = trait_index(trait.counts);
    whole.device = join(missing_devices(*node.by_device[list], *model.by_device[list]), ", ");
    return {whole};
  }
  const StringMap& own = *node.by_device[index];
  const StringMap& others = *model.by_device[index];
  std::map<std::pair<std::string, std::string>, Strings> devices;
  Strings at_fault;
  for (const auto& [device, value] : own) {
    if (value.empty() && !others.contains(device)) at_fault.push_back(device);
    if (const std::string expected = counterpart(device, value, others);
        !values_agree(trait, value, expected))
      devices[{value, expected}].push_back(device);
  }
  whole.device = join(at_fault, ", ");
  std::vector<Difference> found;
  found.reserve(devices.size());
  for (const auto& [values, names] : devices)
    found.push_back(shown(values.first, values.second, join(names, ", ")));
  const bool only_fewer = !others.empty() && !others.begin()->second.empty() && own.size() < others.size();
  return found.empty() && !only_fewer ? std::vector{whole} : found;
}

double quantile(const std::vector<double>& sorted, double share) {
  return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size() - 1))];
}

// The range outside which a figure is stray. Few must be there, however many healthy devices are busy or
// slow.
std::pair<double, double> usual_range(const std::string& name, const std::vector<double>& sorted) {
  const double median = quantile(sorted, 0.5);
  const double spread =
      (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.35;  // a normal distribution's deviation
  if (name.starts_with("error_growth")) return {0, std::max(10.0, 20 * quantile(sorted, 0.85))};
  // Where it is not known which GPUs are busy, a warm group may be those.
  const double beyond_the_busy =
      name.ends_with("celsius") && !contains(name, "loaded") ? quantile(sorted, 0.85) + 10 : 0;
  if (contains(name, "celsius"))
    return {-HUGE_VAL, std::max(median + std::max(15.0, 5 * spread), beyond_the_busy)};
  return {std::min(0.8 * median, median - 5 * spread), HUGE_VAL};
}

std::string figure_text(const std::string& name, double value) {
  if (contains(name, "bandwidth")) return format_size(static_cast<Bytes>(value)) + "/s";
  if (name == "gpu_flops") return fmt::format("{:.3g} TFLOP/s", value / 1e12);
  return fmt::format("{:.0f}{}", value, contains(name, "celsius") ? " °C" : "");
}

}  // namespace

std::vector<Difference> differences_between(const NodeTraits& node, const NodeTraits& model) {
  std::vector<Difference> found;
  for (std::size_t i = 0; i < traits().size(); ++i) {
    if (values_agree(traits()[i], node.values[i], model.values[i])) continue;
    if (traits()[i].needs_health && node.has_health != model.has_health) continue;
    for (const Difference& difference : differences_in(i, node, model)) {
      // CUDA has often said the same of an NVIDIA GPU.
      const bool said = std::any_of(found.begin(), found.end(), [&](const Difference& earlier) {
        return replace_all(earlier.fact, "cuda.", "gpus.") == difference.fact &&
               earlier.value == difference.value;
      });
      if (!said) found.push_back(difference);
    }
  }
  return found;
}

std::map<const NodeTraits*, std::vector<Difference>> stray_figures(
    const std::vector<const NodeTraits*>& peers) {
  constexpr std::size_t kFewest = 5;
  using Key = std::pair<const std::string*, const std::string*>;
  // A device is held to those in its place on other nodes, since places differ in airflow and in links.
  std::map<Key, std::vector<double>> samples;
  for (const NodeTraits* node : peers) {
    for (const Figure& figure : node->figures) {
      samples[{figure.name, figure.device}].push_back(figure.value);
      samples[{figure.name, nullptr}].push_back(figure.value);
    }
  }
  for (auto& [key, values] : samples) {
    // Only what has grown is listed.
    if (key.first->starts_with("error_growth") && key.second != nullptr) values.resize(peers.size());
    std::sort(values.begin(), values.end());
  }
  std::map<const NodeTraits*, std::vector<Difference>> stray;
  for (const NodeTraits* node : peers) {
    for (const Figure& figure : node->figures) {
      const std::string& name = *figure.name;
      const std::vector<double>* values = &samples[{figure.name, figure.device}];
      if (values->size() < kFewest && contains(name, "celsius")) values = &samples[{figure.name, nullptr}];
      if (values->size() < kFewest) continue;
      if (const auto [least, most] = usual_range(name, *values); figure.value < least || figure.value > most)
        stray[node].push_back({name, figure_text(name, figure.value),
                               "about " + figure_text(name, quantile(*values, 0.5)), *figure.device});
    }
  }
  return stray;
}

}  // namespace kiln::nodes
