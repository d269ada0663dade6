#pragma once

#include "base/json.hpp"
#include "build/preview.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "site/sync.hpp"

namespace kiln {

// A store and a folder of recipes, whose builds run no command. A test says what each command does. All else,
// from the plan to the preflight and the sync, is the code that kiln ships.
class FakeSite final : public build::World, private governor::Supervisor {
 public:
  FakeSite();

  const fs::path& root() const { return folder_.path(); }
  fs::path tree(const std::string& module) const { return store.tree(module); }

  // Below the folder of recipes.
  fs::path write(const std::string& name, const std::string& text) const;
  // NAME-VERSION.yaml, a Bundle unless `keys` name an easyblock.
  fs::path yaml(const std::string& module, const std::string& keys = "") const;
  fs::path easyconfig(const std::string& module, const std::string& keys = "",
                      const std::string& label = "") const;
  recipes::RecipePtr recipe(const std::string& request) const;

  Result<recipes::Plan> plan(const Strings& requests) const;
  probes::Findings preflight(const std::string& request) const;
  // The result of the last module of the plan.
  report::ModuleResult build(const std::string& request);
  report::ModuleResult resume(const std::string& request);
  // What a build would run in that step, a command to a line.
  std::string preview(const std::string& request, report::Step step) const;
  std::string planned(const std::string& request) const;

  // The settings of `kiln ARGUMENTS` in this site.
  build::Settings settings(const std::string& arguments) const;
  // With the flags of `kiln sync`, for site.yaml among the recipes.
  Result<site::SyncPlan> decide(const std::string& flags = "");
  site::TreeOutcome sync(const std::string& flags = "");

  // A command that holds `text` does this, and returns its exit code. Any other succeeds.
  using Effect = std::function<int(const Command&)>;
  void on(const std::string& text, Effect effect) { effects_[text] = std::move(effect); }
  void fail_on(const std::string& text) {
    on(text, [](const Command& /*command*/) { return 1; });
  }
  void forget(const std::string& text) { effects_.erase(text); }
  // Of the last build; null if there was none.
  const Command* ran(const std::string& text) const;
  bool said(const std::string& text) const { return contains(join(notes_, "\n"), text); }

  fs::path own_easyblocks;  // in place of the folder that kiln ships
  store::Store store;
  build::BuildOptions options;
  recipes::PlanOptions planning;
  probes::Facts facts;
  report::BuildRecord record;  // of the last build

 private:
  recipes::RecipePath library() const;
  build::PlannedBuild judged(const std::string& request) const;
  // Asking a question may leave a note, and changes nothing else.
  build::World& world() const { return *world_; }

  Result<probes::Facts> probe(const probes::Host& /*host*/, const probes::SoftwareQuery& /*query*/) override {
    return facts;
  }
  Result<std::shared_ptr<governor::Supervisor>> start_governor(
      const governor::GovernorOptions& /*options*/) override {
    return std::shared_ptr<governor::Supervisor>(static_cast<governor::Supervisor*>(this),
                                                 [](const governor::Supervisor* /*stays*/) {});
  }
  void tell(const std::string& line) override { notes_.push_back(line); }
  bool agrees_to(const std::string& /*question*/) override { return false; }

  Result<governor::Watched> run(Command command, const governor::Supervision& supervision) override;
  const governor::Budget& budget() const override { return budget_; }
  governor::MemoryUsage usage() override { return {}; }
  Clock::time_point started() const override { return Clock::now(); }

  void step_started(const std::string& /*module*/, const report::StepName& /*step*/) override {}
  void step_running(const std::string& /*module*/, const std::string& /*progress*/,
                    Bytes /*memory*/) override {}
  void step_finished(const std::string& /*module*/, const report::StepRecord& /*step*/) override {}
  void test_finished(const std::string& /*module*/, const report::TestRecord& /*test*/) override {}
  void note(const std::string& /*module*/, const std::string& text) override { notes_.push_back(text); }

  build::World* world_ = this;
  ScratchDir folder_;
  governor::Budget budget_;
  std::map<std::string, Effect> effects_;
  std::vector<Command> commands_;
  Strings notes_;
  int runs_ = 0;
};

// For the set-up of a test.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return unwrap(std::move(result));
}
// Writes a file, as a command would: a moment after whatever kiln did last.
int put(const fs::path& file, const std::string& text = "");
// The finding whose name starts so; one that has passed, with no name, if there is none.
probes::Finding finding_named(const probes::Findings& findings, const std::string& start);

}  // namespace kiln
