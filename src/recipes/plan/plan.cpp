#include "recipes/plan/plan.hpp"

#include <set>

#include "recipes/plan/resolver.hpp"

namespace kiln::recipes {
namespace {

class Planner {
 public:
  Planner(Resolver& resolver, const PlanOptions& options) : resolver_(resolver), options_(options) {}

  // Depth first with a stack of its own: a chain of dependencies may be thousands long.
  void add(const RecipePtr& recipe) {
    enter({recipe->module(), recipe});
    while (!path_.empty()) {
      Visit& top = path_.back();
      if (top.next < top.needs.size()) {
        enter(PlannedModule(top.needs[top.next++]));
      } else {
        on_path_.erase(top.planned.module);
        plan.push_back(std::move(top.planned));
        path_.pop_back();
      }
    }
  }

  // Each problem is kept once. One that lies in no file of its own is laid at `where`.
  void report(const Error& error, const Position& where = {}) {
    for (Problem problem : problems_of(error, where)) {
      if (reported_.insert(problem.describe()).second) problems.push_back(std::move(problem));
    }
  }

  Plan plan;
  Problems problems;
  std::set<std::string> requested;
  std::set<std::string> hidden;

 private:
  struct Visit {
    PlannedModule planned;
    std::vector<PlannedModule> needs;
    std::size_t next = 0;
  };

  void enter(PlannedModule planned) {
    if (on_path_.contains(planned.module)) return report_cycle(planned.module);
    if (!seen_.insert(planned.module).second) return;
    on_path_.insert(planned.module);
    planned.requested = requested.contains(planned.module);
    const Presence presence = options_.presence(planned);
    planned.installed = presence != Presence::absent;
    planned.foreign = presence == Presence::foreign;
    using enum PlanOptions::BelowForeign;
    const bool descends = planned.recipe && (!planned.foreign || options_.below_foreign == everything ||
                                             (options_.below_foreign == if_requested && planned.requested));
    std::vector<PlannedModule> needs;
    for (const auto& dependency :
         descends ? resolver_.dependencies_of(*planned.recipe) : std::vector<Dependency>{}) {
      auto found = resolver_.locate(dependency, *planned.recipe);
      if (!found) {
        if (!planned.foreign || planned.requested) report(found.error());
        continue;
      }
      if (has(options_.hidden_dependencies, dependency.name) && !requested.contains(found->module))
        hidden.insert(found->module);
      add_once(dependency.build_only ? planned.build_dependencies : planned.dependencies, found->module);
      if (dependency.hidden) hidden.insert(found->module);
      needs.push_back(*std::move(found));
    }
    if (!planned.recipe && !planned.foreign && options_.as_installed) needs = take_recorded_needs(planned);
    if (options_.hierarchical && descends) planned.place = place_of(planned, needs);
    path_.push_back({std::move(planned), std::move(needs)});
  }

  std::vector<PlannedModule> take_recorded_needs(PlannedModule& planned) {
    const PlannedModule installed = options_.as_installed(planned.module);
    std::vector<PlannedModule> needs;
    for (const auto& module : installed.all_dependencies()) {
      const auto found = resolver_.locate(module);
      if (!found) report(found.error());
      if (!found || options_.presence(*found) == Presence::absent) continue;
      add_once(has(installed.dependencies, module) ? planned.dependencies : planned.build_dependencies,
               module);
      needs.push_back(*found);
    }
    return needs;
  }

  Placement place_of(const PlannedModule& planned, const std::vector<PlannedModule>& needs) {
    const Recipe* toolchain =
        planned.recipe->toolchain.is_system() || needs.empty() ? nullptr : needs[0].recipe.get();
    Strings members;
    for (const auto& member :
         toolchain == nullptr ? std::vector<Dependency>{} : resolver_.dependencies_of(*toolchain)) {
      if (member.build_only) continue;
      if (const auto found = resolver_.locate(member, *toolchain)) members.push_back(found->module);
    }
    return placement_of(*planned.recipe, toolchain, members, planned.dependencies);
  }

  void report_cycle(const std::string& module) {
    Strings cycle;
    for (const auto& visit : path_) {
      if (!cycle.empty() || visit.planned.module == module) cycle.push_back(visit.planned.module);
    }
    const PlannedModule& last = path_.back().planned;
    problems.emplace_back(
        Position{std::make_shared<const std::string>(last.recipe ? last.recipe->file.native() : last.module)},
        fmt::format("dependency cycle: {} -> {}", join(cycle, " -> "), module));
  }

  Resolver& resolver_;
  const PlanOptions& options_;
  std::vector<Visit> path_;
  std::set<std::string> on_path_;
  std::set<std::string> seen_;
  std::set<std::string> reported_;
};

}  // namespace

Strings PlannedModule::all_dependencies() const {
  Strings all = build_dependencies;
  for (const auto& module : dependencies) add_once(all, module);
  return all;
}

std::shared_ptr<const RecipesByModule> recipes_of(const Plan& plan) {
  const auto recipes = std::make_shared<RecipesByModule>();
  for (const PlannedModule& planned : plan) {
    if (planned.recipe) recipes->emplace(planned.module, planned.recipe);
  }
  return recipes;
}

Result<Plan> make_plan(std::vector<PlanRequest>& requests, RecipePath& recipe_path,
                       const PlanOptions& options) {
  Resolver resolver(recipe_path, options);
  Planner planner(resolver, options);
  std::vector<RecipePtr> roots;
  std::map<std::string, const PlanRequest*> asked;
  for (auto& request : requests) {
    const auto recipe = resolver.resolve_request(request);
    if (!recipe) {
      planner.report(recipe.error(), request.where);
      continue;
    }
    request.module = (*recipe)->module();
    if (const auto [first, added] = asked.emplace(request.module, &request); !added && request.where.file)
      planner.problems.emplace_back(
          request.where, fmt::format("line {} has {} already", first->second->where.line, request.module));
    planner.requested.insert(request.module);
    roots.push_back(*recipe);
  }
  // Those with a toolchain of their own go first, so that no other entry reaches their dependencies before.
  for (const bool tries : {true, false}) {
    for (const auto& root : roots) {
      const PlanRequest& request = *asked.at(root->module());
      if (request.try_toolchain.has_value() != tries) continue;
      resolver.try_toolchain = tries ? request.try_toolchain : options.try_toolchain;
      planner.add(root);
    }
  }
  if (!planner.problems.empty()) return fail_with(planner.problems);
  const auto recipes = recipes_of(planner.plan);
  for (PlannedModule& planned : planner.plan) {
    planned.recipes = recipes;
    planned.hidden = planner.hidden.contains(planned.module);
    if (planned.requested) planned.own = asked.at(planned.module)->own;
  }
  return std::move(planner.plan);
}

Result<Plan> make_plan(const Strings& requests, RecipePath& recipe_path, const PlanOptions& options) {
  std::vector<PlanRequest> plain;
  for (const auto& request : requests) plain.push_back({request});
  return make_plan(plain, recipe_path, options);
}

}  // namespace kiln::recipes
