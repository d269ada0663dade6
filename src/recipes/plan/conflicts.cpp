#include "recipes/plan/conflicts.hpp"

#include <set>

namespace kiln::recipes {
namespace {

std::string software_of(const std::string& module) { return module.substr(0, module.rfind('/')); }

class LoadGraph {
 public:
  LoadGraph(const std::vector<const PlannedModule*>& steps, const LoadsOf& loads_of) {
    Strings pending;
    for (const PlannedModule* planned : steps) {
      loads_[planned->module] = planned->dependencies;
      append(pending, planned->all_dependencies());
    }
    while (!pending.empty()) {
      const auto [entry, added] = loads_.try_emplace(pending.back());
      pending.pop_back();
      if (added) append(pending, entry->second = loads_of(entry->first));
    }
    for (const auto& entry : loads_) versions_[software_of(entry.first)] += is_version(entry.first) ? 1 : 0;
  }

  // Those among it and all that it loads whose name has another version somewhere. These are few, even in a
  // long plan.
  const std::set<std::string>& contested_with(const std::string& module) {
    const auto [entry, added] = contested_.try_emplace(module);
    if (!added) return entry->second;
    if (is_contested(module)) entry->second.insert(module);
    for (const auto& loaded : loads_.at(module)) entry->second.merge(std::set(contested_with(loaded)));
    return entry->second;
  }

  bool has_contest() const {
    return std::any_of(versions_.begin(), versions_.end(), [](const auto& name) { return name.second > 1; });
  }

  bool is_contested(const std::string& module) const {
    return is_version(module) && versions_.at(software_of(module)) > 1;
  }

 private:
  // Java/11 only stands for the Java/11.0.2 that it loads, and a bare name for whichever is there.
  bool is_version(const std::string& module) const {
    const Strings& loads = loads_.at(module);
    return contains(module, "/") && std::none_of(loads.begin(), loads.end(), [&](const std::string& other) {
             return software_of(other) == software_of(module);
           });
  }

  std::map<std::string, Strings> loads_;
  std::map<std::string, int> versions_;
  std::map<std::string, std::set<std::string>> contested_;
};

// By name, and then by module: how it comes to be loaded.
using Routes = std::map<std::string, StringMap>;

void add_routes(LoadGraph& graph, const Strings& modules, Routes& routes) {
  for (const auto& direct : modules) {
    for (const auto& module : graph.contested_with(direct))
      routes[software_of(module)].emplace(module, module == direct ? module : module + " through " + direct);
  }
}

}  // namespace

std::vector<Conflict> conflicts_in(const std::vector<const PlannedModule*>& steps, const LoadsOf& loads_of) {
  LoadGraph graph(steps, loads_of);
  std::vector<Conflict> conflicts;
  if (!graph.has_contest()) return conflicts;
  for (const PlannedModule* planned : steps) {
    Routes to_run;
    add_routes(graph, planned->dependencies, to_run);
    Routes to_build = to_run;
    add_routes(graph, planned->build_dependencies, to_build);
    if (graph.is_contested(planned->module))
      to_run[software_of(planned->module)].emplace(planned->module, planned->module);
    for (const auto& [name, while_building] : to_build) {
      const bool when_run = to_run[name].size() > 1;
      if (!when_run && while_building.size() < 2) continue;
      Conflict& conflict = conflicts.emplace_back(Conflict{planned->module, name, {}, !when_run});
      for (const auto& route : when_run ? to_run[name] : while_building)
        conflict.versions.push_back(route.second);
    }
    graph.contested_with(planned->module);  // now, so that no later step recurses deeply
  }
  return conflicts;
}

}  // namespace kiln::recipes
