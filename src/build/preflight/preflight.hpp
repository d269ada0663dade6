#pragma once

#include <set>

#include "build/step/options.hpp"
#include "governor/memory/budget.hpp"
#include "probes/check/finding.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/plan/plan.hpp"
#include "store/installed_inputs.hpp"

namespace kiln::build {

// Everything that can be known about a plan before it runs.
class Preflight {
 public:
  // Only the modules that `options` would build are judged.
  Preflight(const recipes::Plan& plan, const store::Store& store, const BuildOptions& options);

  bool has_work() const { return writes_; }
  // What to probe before judge_host().
  probes::SoftwareQuery query() const;

  // OS packages, build tools and `requires`. The facts may be another node's.
  void judge_host(const probes::Facts& facts);
  // Whether kiln can build each recipe, by itself or through EasyBuild, and has the modules that it cannot
  // build, and whether they can be loaded together.
  void judge_recipes();
  void judge_handover(const recipes::PlannedModule& planned, const Strings& reasons);
  void judge_own_build(const recipes::PlannedModule& planned);
  void judge_any_build(const recipes::PlannedModule& planned);
  void judge_module_tool(const std::string& module);
  // The store's folders and the sources, which only this node can see.
  void judge_files(const fs::path& report_dir);
  // What is in the store already: trees of other tools, and installs that differ from what is asked for now.
  // Those in `current` are known to be sound, and to have the Inputs that they would be built from now.
  void judge_installs(const probes::Facts& facts, const std::set<std::string>& current = {});

  // Whether this kernel can give the steps their sandbox, and what --offline asks for.
  void judge_isolation();
  // The largest job that the recipe states or earlier builds have seen, against the budget.
  void judge_history(const governor::Budget& budget);

  // False if the build has to go on without a network namespace.
  bool can_cut_network() const { return cuts_network_; }
  // What will confine the writes of steps.
  Isolation::Guard guard() const { return guard_; }

  // A finding that several modules share is listed once.
  const probes::Findings& findings() const { return findings_; }

 private:
  void add(probes::Finding finding, const std::string& module);
  void judge_sandbox();
  void lack_sandbox(const std::string& why, const std::string& advice, const std::string& module);
  void judge_conflicts();
  void judge_places();
  void judge_changes(const recipes::PlannedModule& planned, const store::InstallRecord& record,
                     const probes::Facts& facts, store::InstalledInputs& installed);
  void judge_wheel(const recipes::PlannedModule& planned, const recipes::Easyblock& block,
                   const probes::Facts& facts);
  std::string rebuild_command(const recipes::PlannedModule& planned) const;
  bool provided_by_dependency(const recipes::PlannedModule& planned, const std::string& program) const;

  const recipes::Plan& plan_;
  const store::Store& store_;
  const BuildOptions& options_;
  std::map<std::string, const recipes::PlannedModule*> modules_;
  std::vector<const recipes::PlannedModule*> to_build_;
  bool writes_ = false;
  bool cuts_network_ = true;
  Isolation::Guard guard_ = Isolation::Guard::none;
  probes::Findings findings_;
  std::map<std::string, std::size_t> positions_;
};

// What to ask an admin for, where a user gets no namespaces. `root` stands for /.
std::string advice_for_namespaces(const fs::path& root = "/");

}  // namespace kiln::build
