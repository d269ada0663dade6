#include "plan/plan.hpp"

#include <set>

namespace kiln {
namespace {

class Planner {
 public:
  Planner(Library& library, const IsInstalled& is_installed)
      : library_(library), is_installed_(is_installed) {}

  // Depth first with a stack of its own: a chain of dependencies may be thousands long.
  void add(const RecipePtr& recipe) {
    enter({recipe->module(), recipe});
    while (!path_.empty()) {
      Visit& top = path_.back();
      if (top.next < top.needs.size()) {
        enter(PlanStep(top.needs[top.next++]));
      } else {
        on_path_.erase(top.step.module);
        plan.push_back(std::move(top.step));
        path_.pop_back();
      }
    }
  }

  Plan plan;
  Strings errors;

 private:
  struct Visit {
    PlanStep step;
    std::vector<PlanStep> needs;
    std::size_t next = 0;
  };

  void enter(PlanStep step) {
    if (on_path_.contains(step.module)) return report_cycle(step.module);
    if (!seen_.insert(step.module).second) return;
    on_path_.insert(step.module);
    step.installed = is_installed_(step.module);
    std::vector<PlanStep> needs;
    for (const auto& dependency : step.recipe ? dependencies_of(*step.recipe) : std::vector<Dependency>{}) {
      auto found = locate(dependency, *step.recipe);
      if (!found) {
        add_once(errors, found.error().message);
        continue;
      }
      add_once(dependency.build_only ? step.build_dependencies : step.dependencies, found->module);
      needs.push_back(*std::move(found));
    }
    path_.push_back({std::move(step), std::move(needs)});
  }

  void report_cycle(const std::string& module) {
    Strings cycle;
    for (const auto& visit : path_) {
      if (!cycle.empty() || visit.step.module == module) cycle.push_back(visit.step.module);
    }
    errors.push_back(fmt::format("{}: dependency cycle: {} -> {}", path_.back().step.recipe->file.string(),
                                 join(cycle, " -> "), module));
  }

  static std::vector<Dependency> dependencies_of(const Recipe& recipe) {
    std::vector<Dependency> all;
    if (!recipe.toolchain.is_system()) {
      all.push_back({.name = recipe.toolchain.name,
                     .version = recipe.toolchain.version,
                     .toolchain = Toolchain{},
                     .where = recipe.keys["toolchain"].where});
    }
    append(all, recipe.dependencies);
    return all;
  }

  Result<PlanStep> locate(const Dependency& dependency, const Recipe& parent) {
    Strings tried;
    for (const auto& toolchain : dependency.toolchain ? std::vector{*dependency.toolchain}
                                                      : std::vector{parent.toolchain, Toolchain{}}) {
      const std::string version =
          dependency.version.empty() ? "" : dependency.version + toolchain.label() + dependency.versionsuffix;
      const std::string module = dependency.name + (version.empty() ? "" : "/") + version;
      if (const RecipePtr recipe = KILN_TRY(library_.find(dependency.name, version)))
        return PlanStep{recipe->module(), recipe};
      if (!version.empty() && is_installed_(module)) return PlanStep{module};
      add_once(tried, module);
    }
    return fail_with({{dependency.where,
                       fmt::format("{} needs {}, which is not installed and has no recipe{}", parent.module(),
                                   join(tried, " or "), library_.alternatives(dependency.name))}});
  }

  Library& library_;
  const IsInstalled& is_installed_;
  std::vector<Visit> path_;
  std::set<std::string> on_path_;
  std::set<std::string> seen_;
};

}  // namespace

Strings PlanStep::all_dependencies() const {
  Strings all = build_dependencies;
  for (const auto& module : dependencies) add_once(all, module);
  return all;
}

Result<Plan> make_plan(const Strings& requests, Library& library, const IsInstalled& is_installed) {
  Planner planner(library, is_installed);
  std::vector<RecipePtr> roots;
  for (const auto& request : requests) {
    const auto recipe = library.resolve(request);
    recipe ? roots.push_back(*recipe) : add_once(planner.errors, recipe.error().message);
  }
  std::set<std::string> requested;
  for (const auto& root : roots) {
    planner.add(root);
    requested.insert(root->module());
  }
  if (!planner.errors.empty()) return fail("{}", join(planner.errors, "\n"));
  for (auto& step : planner.plan) step.requested = requested.contains(step.module);
  return std::move(planner.plan);
}

}  // namespace kiln
