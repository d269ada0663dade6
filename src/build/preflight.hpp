#pragma once

#include "build/options.hpp"
#include "check/finding.hpp"
#include "memory/budget.hpp"
#include "plan/plan.hpp"

namespace kiln {

// Everything that can be known about a plan before it runs.
class Preflight {
 public:
  // Only the steps that `options` would build are judged.
  Preflight(const Plan& plan, const Store& store, const BuildOptions& options);

  // What to probe before judge_host().
  SoftwareQuery query() const;

  // OS packages, build tools and `requires`. The facts may be another node's.
  void judge_host(const Facts& facts);
  // Whether kiln can build each recipe, by itself or through EasyBuild, and has the modules that it cannot
  // build.
  void judge_recipes();
  // The store's folders and the sources, which only this node can see.
  void judge_files(const fs::path& report_dir);
  // What is in the store already: trees of other tools, and installs that differ from what is asked for now.
  void judge_installs(const Facts& facts);

  // The largest job that the recipe states or earlier builds have seen, against the budget.
  void judge_history(const Budget& budget);

  // A finding that several modules share is listed once.
  const Findings& findings() const { return findings_; }

 private:
  void add(Finding finding, const std::string& module);
  bool provided_by_dependency(const PlanStep& step, const std::string& program) const;

  const Store& store_;
  const BuildOptions& options_;
  std::map<std::string, const PlanStep*> steps_;
  std::vector<const PlanStep*> to_build_;
  bool writes_ = false;
  Findings findings_;
  std::map<std::string, std::size_t> positions_;
};

// The cause that a report gives for a module that this finding refuses.
std::string cause_of(const Finding& finding);

}  // namespace kiln
