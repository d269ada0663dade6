#include "build/build_plan.hpp"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "base/installation.hpp"
#include "base/interrupt.hpp"
#include "build/cache/entry.hpp"
#include "build/module_build.hpp"

namespace kiln::build {
namespace {

report::Failure failure_from(const probes::Finding& finding) {
  return {.cause = finding.cause,
          .step = {report::Step::preflight},
          .summary = finding.summary(),
          .advice = finding.advice};
}

// Fails the modules that a finding concerns. False if that leaves nothing to do.
bool refuse_some(report::BuildRecord& record, const recipes::Plan& plan) {
  std::set<std::string> lost;
  bool leaves_work = false;
  for (const auto& finding : record.findings) {
    if (finding.status == probes::Status::failed && finding.needed_by.empty()) return false;
  }
  for (std::size_t i = 0; i < plan.size(); ++i) {
    report::ModuleResult& result = record.results[i];
    for (const auto& finding : record.findings) {
      if (finding.status != probes::Status::failed || result.failure ||
          !has(finding.needed_by, result.module))
        continue;
      result.already_installed = false;
      result.fail_with(failure_from(finding));
    }
    const Strings below = plan[i].all_dependencies();
    if (result.failure ||
        (!result.already_installed &&
         std::any_of(below.begin(), below.end(), [&](const auto& module) { return lost.contains(module); })))
      lost.insert(result.module);
    leaves_work = leaves_work || (!result.already_installed && !lost.contains(result.module));
  }
  return leaves_work;
}

void refuse(report::BuildRecord& record) {
  record.refused = true;
  for (auto& result : record.results) {
    if (result.already_installed || result.failure) continue;
    result.reason = "preflight refused the plan";
    for (const auto& finding : record.findings) {
      const bool concerns_it = finding.needed_by.empty() || has(finding.needed_by, result.module);
      if (finding.status != probes::Status::failed || !concerns_it || result.failure) continue;
      result.fail_with(failure_from(finding));
    }
  }
}

// Builds each module once its dependencies are done, as many side by side as there are jobs. Of those that
// are ready, the one with the most work ahead of it goes first.
class PlanRun {
 public:
  PlanRun(const Session& session, const recipes::Plan& plan, std::vector<report::ModuleResult>& results)
      : session_(session), plan_(plan), results_(results), nodes_(plan.size()) {
    for (std::size_t i = 0; i < plan.size(); ++i) {
      positions_[plan[i].module] = i;
      if (!results[i].already_installed && !results[i].failure)
        nodes_[i].build = std::make_unique<ModuleBuild>(session, plan[i], results[i]);
      for (const auto& module : plan[i].all_dependencies()) {
        nodes_[positions_.at(module)].dependents.push_back(i);
        ++nodes_[i].unfinished;
      }
    }
  }

  void run() {
    std::size_t to_build = 0;
    for (auto& node : nodes_) {
      if (node.build && !interrupted() && !node.build->fetch()) node.build.reset();
      to_build += node.build ? 1 : 0;
    }
    for (std::size_t i = nodes_.size(); i-- > 0;) {
      Node& node = nodes_[i];
      for (const std::size_t dependent : node.dependents)
        node.path = std::max(node.path, nodes_[dependent].path);
      if (node.build && to_build > 1) node.path += node.build->expected_seconds();
      if (node.unfinished == 0) ready_.emplace(-node.path, i);
    }
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(to_build, session_.options.jobs))
      helpers.emplace_back([this] { work(); });
    work();
  }

 private:
  struct Node {
    std::unique_ptr<ModuleBuild> build;
    std::vector<std::size_t> dependents;
    int unfinished = 0;  // dependencies
    double path = 0;     // its seconds, and those of the longest chain of its dependents
  };

  void work() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return !ready_.empty() || finished_ == nodes_.size(); });
      if (ready_.empty()) return;
      const std::size_t index = ready_.extract(ready_.begin()).value().second;
      lock.unlock();
      if (const auto build = std::move(nodes_[index].build); build && may_start(index)) build->run();
      lock.lock();
      ++finished_;
      for (const std::size_t dependent : nodes_[index].dependents) {
        if (--nodes_[dependent].unfinished == 0) ready_.emplace(-nodes_[dependent].path, dependent);
      }
      changed_.notify_all();
    }
  }

  // Its dependencies have finished. If it may not start, its result says why.
  bool may_start(std::size_t index) {
    report::ModuleResult& result = results_[index];
    for (const auto& module : plan_[index].all_dependencies()) {
      if (const report::ModuleResult& needed = results_[positions_.at(module)]; !needed.ok()) {
        result.cause = Cause::missing_dependency;
        result.reason =
            fmt::format("needs {}, which {}", module, needed.failure ? "failed" : "was not built");
        return false;
      }
    }
    if (interrupted()) result.reason = "interrupted";
    return !interrupted();
  }

  const Session& session_;
  const recipes::Plan& plan_;
  std::vector<report::ModuleResult>& results_;
  std::vector<Node> nodes_;
  std::map<std::string, std::size_t> positions_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::pair<double, std::size_t>> ready_;
  std::size_t finished_ = 0;
};

}  // namespace

report::BuildRecord start_record(const Session& session, report::RunKind command) {
  return {.command = command,
          .kiln_version = kiln_version(),
          .started_at = timestamp_now(),
          .host = report::HostSummary::of(session.facts),
          .module_path = session.store.module_entry(),
          .jobs = session.options.jobs,
          .budget = session.governor.budget()};
}

void note_versions(const store::Store& store, report::BuildRecord& record) {
  Strings modules;
  for (const auto& result : record.results) modules.push_back(result.module);
  record.versions = adopted_versions(store, modules);
}

void finish_record(const Session& session, report::BuildRecord& record) {
  if (record.command != report::RunKind::run && !record.refused &&
      (session.options.reports_when_idle || !record.had_nothing_to_do()))
    note_versions(session.store, record);
  record.seconds = seconds_since(session.start);
  record.memory = session.governor.usage();
  record.conclude();
}

void admit_plan(report::BuildRecord& record, const recipes::Plan& plan, const store::Store& store,
                const BuildOptions& options, const probes::Findings& preflight) {
  std::copy_if(preflight.begin(), preflight.end(), std::back_inserter(record.findings),
               [](const probes::Finding& finding) { return finding.status != probes::Status::passed; });
  for (const auto& planned : plan) {
    report::ModuleResult& result = record.results.emplace_back(
        report::ModuleResult{.module = planned.module, .recipe = planned.recipe ? planned.recipe->file : ""});
    result.already_installed = work_for(planned, store, options) == Work::nothing;
    if (result.already_installed) result.reason = "already installed";
  }
  if (probes::count_status(preflight, probes::Status::failed) > 0 &&
      !(options.refuses_by_module && refuse_some(record, plan)))
    refuse(record);
}

report::BuildRecord start_plan(const Session& session, const recipes::Plan& plan,
                               const probes::Findings& preflight) {
  report::BuildRecord record = start_record(session, report::RunKind::build);
  admit_plan(record, plan, session.store, session.options, preflight);
  return record;
}

report::BuildRecord build_plan(const Session& session, const recipes::Plan& plan,
                               const probes::Findings& preflight) {
  report::BuildRecord record = start_plan(session, plan, preflight);
  if (!record.refused) PlanRun(session, plan, record.results).run();
  finish_record(session, record);
  return record;
}

}  // namespace kiln::build
