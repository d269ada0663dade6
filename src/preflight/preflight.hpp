#pragma once

#include <set>

#include "check/finding.hpp"
#include "easyblock/easyblock.hpp"
#include "memory/budget.hpp"
#include "plan/plan.hpp"
#include "step/options.hpp"
#include "store/installed_inputs.hpp"

namespace kiln {

// Everything that can be known about a plan before it runs.
class Preflight {
 public:
  // Only the steps that `options` would build are judged.
  Preflight(const Plan& plan, const Store& store, const BuildOptions& options);

  bool has_work() const { return writes_; }
  // What to probe before judge_host().
  SoftwareQuery query() const;

  // OS packages, build tools and `requires`. The facts may be another node's.
  void judge_host(const Facts& facts);
  // Whether kiln can build each recipe, by itself or through EasyBuild, and has the modules that it cannot
  // build, and whether they can be loaded together.
  void judge_recipes();
  void judge_handover(const PlanStep& step, const Strings& reasons);
  void judge_own_build(const PlanStep& step);
  void judge_any_build(const PlanStep& step);
  void judge_module_tool(const std::string& module);
  // The store's folders and the sources, which only this node can see.
  void judge_files(const fs::path& report_dir);
  // What is in the store already: trees of other tools, and installs that differ from what is asked for now.
  // Those in `current` are known to be sound, and to have the Inputs that they would be built from now.
  void judge_installs(const Facts& facts, const std::set<std::string>& current = {});

  // Whether this kernel can give the steps what --offline and --sandbox ask for.
  void judge_isolation();
  // The largest job that the recipe states or earlier builds have seen, against the budget.
  void judge_history(const Budget& budget);

  // False if the build has to go on without a network namespace.
  bool can_cut_network() const { return cuts_network_; }

  // A finding that several modules share is listed once.
  const Findings& findings() const { return findings_; }

 private:
  void add(Finding finding, const std::string& module);
  void judge_conflicts();
  void judge_places();
  void judge_changes(const PlanStep& step, const InstallRecord& record, const Facts& facts,
                     InstalledInputs& installed);
  void judge_wheel(const PlanStep& step, const Easyblock& block, const Facts& facts);
  std::string rebuild_command(const PlanStep& step) const;
  bool provided_by_dependency(const PlanStep& step, const std::string& program) const;

  const Plan& plan_;
  const Store& store_;
  const BuildOptions& options_;
  std::map<std::string, const PlanStep*> steps_;
  std::vector<const PlanStep*> to_build_;
  bool writes_ = false;
  bool cuts_network_ = true;
  Findings findings_;
  std::map<std::string, std::size_t> positions_;
};

}  // namespace kiln
