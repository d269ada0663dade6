#include "recipes/plan/views.hpp"

#include <set>

namespace kiln::recipes {
namespace {

std::map<std::string, const PlannedModule*> steps_by_module(const Plan& plan) {
  std::map<std::string, const PlannedModule*> steps;
  for (const auto& planned : plan) steps[planned.module] = &planned;
  return steps;
}

bool only_builds(const PlannedModule& planned, const std::string& module) {
  return !has(planned.dependencies, module);
}

std::string graphviz_name(const std::string& module) {
  return '"' + replace_all(replace_all(module, "\\", "\\\\"), "\"", "\\\"") + '"';
}

}  // namespace

std::string plan_as_tree(const Plan& plan) {
  constexpr std::size_t kDeepestIndent = 100;  // a chain may be thousands long
  struct Line {
    const PlannedModule* planned;
    std::size_t depth;
    bool build_only;
  };
  const auto steps = steps_by_module(plan);
  std::vector<Line> pending;
  for (const auto& planned : plan) {
    if (planned.requested) pending.push_back({&planned, 0, false});
  }
  std::string text;
  for (std::set<const PlannedModule*> shown; !pending.empty();) {
    const auto [step, depth, build_only] = pending.back();
    pending.pop_back();
    const Strings below = step->all_dependencies();
    const bool first = shown.insert(step).second;
    text += fmt::format("{}{}{}{}{}\n", std::string(2 * std::min(depth, kDeepestIndent), ' '), step->module,
                        build_only ? " (to build with)" : "", step->installed ? " (installed)" : "",
                        first || below.empty() ? "" : " (see above)");
    for (auto module = below.rbegin(); first && module != below.rend(); ++module)
      pending.push_back({steps.at(*module), depth + 1, only_builds(*step, *module)});
  }
  return text;
}

std::string plan_as_graphviz(const Plan& plan) {
  std::string text = "digraph plan {\n  node [shape=box];\n";
  for (const auto& planned : plan) {
    text +=
        fmt::format("  {}{};\n", graphviz_name(planned.module), planned.installed ? " [style=filled]" : "");
    for (const auto& module : planned.all_dependencies()) {
      text += fmt::format("  {} -> {}{};\n", graphviz_name(planned.module), graphviz_name(module),
                          only_builds(planned, module) ? " [style=dashed]" : "");
    }
  }
  return text + "}\n";
}

Result<std::vector<Need>> needs_for(const Plan& plan, const std::string& wanted) {
  const auto steps = steps_by_module(plan);
  StringMap reached_from;
  Strings queue;
  for (const auto& planned : plan) {
    if (planned.requested && reached_from.emplace(planned.module, "").second) queue.push_back(planned.module);
  }
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (const auto& module : steps.at(queue[i])->all_dependencies()) {
      if (reached_from.emplace(module, queue[i]).second) queue.push_back(module);
    }
  }
  std::vector<Need> needs;
  Strings names;
  for (const auto& planned : plan) {
    names.push_back(planned.module.substr(0, planned.module.find('/')));
    if (planned.module != wanted && names.back() != wanted) continue;
    Need& need = needs.emplace_back(Need{planned.module});
    for (std::string at = planned.module; !at.empty(); at = reached_from.at(at)) need.chain.push_back(at);
    std::reverse(need.chain.begin(), need.chain.end());
    for (const auto& other : plan) {
      if (has(other.all_dependencies(), planned.module)) need.needed_by.push_back(other.module);
    }
  }
  if (needs.empty()) return fail("{} is not in the plan{}", wanted, suggestion(wanted, names));
  return needs;
}

std::string describe_needs(const Plan& plan, const std::vector<Need>& needs) {
  const auto steps = steps_by_module(plan);
  Strings paragraphs;
  for (const auto& need : needs) {
    std::string text = need.chain[0] + " was asked for\n";
    for (std::size_t i = 1; i < need.chain.size(); ++i) {
      text +=
          fmt::format("  which {} {}\n",
                      only_builds(*steps.at(need.chain[i - 1]), need.chain[i]) ? "is built with" : "needs",
                      need.chain[i]);
    }
    if (need.needed_by.size() > 1)
      text += fmt::format("{} depend on it: {}\n", need.needed_by.size(), join(need.needed_by, ", "));
    paragraphs.push_back(text);
  }
  return join(paragraphs, "\n");
}

}  // namespace kiln::recipes
