#include "build/resume.hpp"

#include <span>

#include "recipes/plan/key_inputs.hpp"

namespace kiln::build {
namespace {

template <typename Test>
std::size_t first_task(const std::vector<Task>& tasks, const Test& holds) {
  return std::find_if(tasks.begin(), tasks.end(), holds) - tasks.begin();
}

// The first task that the input reaches; past the last for one that only the checks and the module read.
std::size_t task_reached_by(const recipes::Input& input, const std::vector<Task>& tasks) {
  if (input.stage == recipes::Stage::extensions && !input.part.empty())
    return first_task(
        tasks, [&](const Task& task) { return task.part != nullptr && task.part->name == input.part; });
  return first_task(tasks, [&](const Task& task) {
    return task.stage >= input.stage ||
           (task.reads_install_options && input.stage == recipes::Stage::install);
  });
}

// A script's own text also changes with a limit of failed tests, and its twin under kWorkOfScript does not.
bool changes_the_work(const recipes::Input& input) {
  return input.stage <= recipes::Stage::build || !input.part.empty() || !contains(input.name, "_step.") ||
         input.name.starts_with(recipes::kWorkOfScript);
}

// All that the tasks from that one on have done, those included that the build no longer has.
FolderHistory::Work work_from(std::size_t first, const std::vector<Task>& tasks, const Traces& traces) {
  auto work = traces.work;
  work.erase(kByHand);
  for (std::size_t i = 0; i < first; ++i) work.erase(tasks[i].history_name());
  FolderHistory::Work all;
  for (const auto& step : work) {
    append(all.made, step.second.made);
    append(all.changed, step.second.changed);
  }
  return all;
}

// Those of `made` that the task's own commands name.
Strings named_by_commands(const Task& task, const Strings& made) {
  const Strings words = split(task.own_commands, " \t\n/'\"<>|&;()=`");
  Strings named;
  std::copy_if(made.begin(), made.end(), std::back_inserter(named),
               [&](const fs::path& file) { return has(words, file.filename().string()); });
  return named;
}

// Ninja notes a file as built only when its command has ended. make goes by the file's time.
bool knows_unfinished_files(const Traces& traces) {
  return std::any_of(traces.work.begin(), traces.work.end(), [](const auto& step) {
    return std::any_of(step.second.made.begin(), step.second.made.end(),
                       [](const std::string& path) { return path.ends_with(".ninja_log"); });
  });
}

Resumption afresh(std::string why) { return {.why_afresh = std::move(why)}; }

class Resumer {
 public:
  Resumer(const Checkpoint& checkpoint, const Traces& traces, const std::vector<Task>& tasks)
      : checkpoint_(checkpoint), traces_(traces), tasks_(tasks) {}

  Resumption decide(const std::vector<recipes::InputChange>& changes, OwnTests tests) {
    const std::vector<report::StepName>& done = checkpoint_.done;
    std::size_t& first = resumption_.first;
    while (first < std::min(done.size(), tasks_.size()) && done[first] == tasks_[first].name) ++first;
    const std::size_t matching = first;

    std::vector<recipes::InputChange> fatal;
    for (const auto& change : changes) {
      if (!take_over(change.input)) fatal.push_back(change);
    }
    if (!fatal.empty()) return afresh("what it is built from has changed: " + recipes::describe(fatal));
    if (std::string why = undo_other_steps(); !why.empty()) return afresh(std::move(why));
    // A part's tests are in its one task.
    if (checkpoint_.skipped_tests && tests == OwnTests::run)
      go_back_to(first_task(tasks_, [](const Task& task) { return task.part != nullptr; }));
    if (!settle_tree()) return afresh("it must install again, and its earlier steps had written to the tree");
    if (std::string why = prepare_to_repeat(); !why.empty()) return afresh(std::move(why));
    // Each round unpacks over the one before.
    if (first < matching && tasks_[first].round != tasks_[matching - 1].round)
      return afresh("an earlier round must be built again");
    return resumption_;
  }

 private:
  // Goes back to the first task that a changed input reaches. False if what was done since cannot be undone.
  bool take_over(const recipes::Input& input) {
    const bool has_components = std::any_of(tasks_.begin(), tasks_.end(), [](const Task& task) {
      return task.part != nullptr && task.stage == recipes::Stage::install;
    });
    if (input.stage == recipes::Stage::patches && !has_components) {
      resumption_.renews_sources = true;
      go_back_to(1);
      return checkpoint_.install_begun || !traces_.tree_has_files;
    }
    if (input.stage <= recipes::Stage::patches) return false;
    std::size_t reached = task_reached_by(input, tasks_);
    go_back_to(reached);
    if (input.stage > recipes::Stage::post_install || !changes_the_work(input)) return true;
    if (input.stage == recipes::Stage::extensions) {
      // One with sources is unpacked again. One without works in the folder that all share.
      const bool shares_folder =
          reached < tasks_.size() && tasks_[reached].part != nullptr && tasks_[reached].part->sources.empty();
      if (!shares_folder || reached > checkpoint_.done.size()) return true;
      reached = first_task(tasks_, [&](const Task& task) { return task.stage == input.stage; });
    }
    if (input.stage < recipes::Stage::install && !checkpoint_.install_begun && traces_.tree_has_files)
      return false;
    const FolderHistory::Work work = work_from(reached, tasks_, traces_);
    if (work.made.empty()) return work.changed.empty();
    go_back_to(reached);
    append(resumption_.stale, work.made);
    return work.changed.empty() && input.stage > recipes::Stage::build;
  }

  // Those that this build does not have, like tests that are now left out, and what was done by hand. Returns
  // why that cannot be done.
  std::string undo_other_steps() {
    for (const auto& entry : traces_.work) {
      const std::string& step = entry.first;
      const FolderHistory::Work& work = entry.second;
      if (first_task(tasks_, [&](const Task& task) { return task.history_name() == step; }) < tasks_.size())
        continue;
      append(resumption_.stale, work.made);
      const bool is_renewed = resumption_.renews_sources && work.changed == work.changed_sources;
      if (work.changed.empty() || (step == kByHand && is_renewed)) continue;
      if (step != kByHand)
        return fmt::format("{} is now left out, and had changed {}", step, work.changed[0]);
      if (resumption_.renews_sources || work.changed_sources.empty())
        return work.changed[0] + " has changed since the build failed";
      resumption_.edited_by_hand = work.changed_sources[0];
    }
    return "";
  }

  // The tree must hold what the tasks before the first have put there, and nothing else.
  bool settle_tree() {
    const std::size_t first = resumption_.first;
    const std::size_t first_install = first_task(tasks_, [](const Task& task) { return task.writes_tree(); });
    const bool half_done = first < tasks_.size() && tasks_[first].stage == recipes::Stage::post_install;
    resumption_.keeps_tree =
        !checkpoint_.install_begun ||
        (first == checkpoint_.done.size() && first > first_install && !traces_.tree_changed && !half_done);
    if (!resumption_.keeps_tree) go_back_to(first_install);
    return resumption_.keeps_tree || !checkpoint_.tree_used_early;
  }

  // A task that runs again must not meet its own edits, or a file that it had half written. Returns why that
  // cannot be helped.
  std::string prepare_to_repeat() {
    for (const Task& task : std::span(tasks_).subspan(resumption_.first)) {
      const auto found = traces_.work.find(task.history_name());
      if (found == traces_.work.end()) continue;
      const FolderHistory::Work& work = found->second;
      const std::string& step = found->first;
      const bool is_unfinished = std::size_t(&task - tasks_.data()) == checkpoint_.done.size();
      if (is_unfinished) append(resumption_.stale, failed_among(work));
      if (task.stage == recipes::Stage::extensions) continue;
      if (checkpoint_.cut_off && is_unfinished && !knows_unfinished_files(traces_)) {
        if (!work.changed.empty())
          return fmt::format("{} was killed, and may have cut {} short", step, work.changed[0]);
        append(resumption_.stale, work.made);
        continue;
      }
      // They may append to a file, or take a folder that is there for work that is done.
      append(resumption_.stale, named_by_commands(task, is_unfinished ? work.made : work.made_text));
      if (work.changed_text.empty()) continue;
      // Renewing the sources undoes all edits. Configuring makes its own again, but make may not.
      if (resumption_.renews_sources ? task.stage != recipes::Stage::configure : !task.own_commands.empty())
        return fmt::format("{} has edited {}, and cannot be run on it again", step, work.changed_text[0]);
    }
    return "";
  }

  // The files and folders that a failed rule of make has written, which make would take as done.
  Strings failed_among(const FolderHistory::Work& work) const {
    Strings paths = work.made;
    append(paths, work.changed);
    std::erase_if(paths, [&](const std::string& path) {
      return std::none_of(checkpoint_.failed_targets.begin(), checkpoint_.failed_targets.end(),
                          [&](const std::string& target) { return ("/" + path).ends_with(target); });
    });
    return paths;
  }

  void go_back_to(std::size_t task) { resumption_.first = std::min(resumption_.first, task); }

  const Checkpoint& checkpoint_;
  const Traces& traces_;
  const std::vector<Task>& tasks_;
  Resumption resumption_;
};

}  // namespace

Traces Traces::of(const Checkpoint& checkpoint, const FolderHistory& history, const fs::path& tree,
                  const StringMap& circumstances) {
  Traces traces{.work = history.work(),
                .tree_changed = checkpoint.has_changed(tree),
                .tree_has_files = !list_dir(tree).empty(),
                .restarted = checkpoint.has_node_restarted()};
  for (const StringMap* all : {&circumstances, &checkpoint.circumstances}) {
    for (const auto& one : *all) {
      if (value_of(circumstances, one.first) != value_of(checkpoint.circumstances, one.first))
        traces.new_circumstance = one.first;
    }
  }
  return traces;
}

// Only the easyblock's rules know which steps a key reaches. So when keys have changed, what the rules make
// of them is compared instead. Otherwise it is not: an easyblock counts by its revision.
std::vector<recipes::InputChange> changes_since(const Checkpoint& checkpoint, const recipes::Inputs& inputs,
                                                const recipes::Recipe& recipe) {
  std::vector<recipes::InputChange> changes = recipes::changes_between(checkpoint.inputs, inputs);
  const auto is_of_key = [](const recipes::InputChange& change) {
    return change.input.kind == recipes::InputKind::key;
  };
  if (std::erase_if(changes, is_of_key) > 0)
    append(changes,
           recipes::changes_between(checkpoint.effective_keys, {recipes::effective_keys_of(recipe)}));
  return changes;
}

Resumption resumption_of(const Checkpoint& checkpoint, const Traces& traces,
                         const std::vector<recipes::InputChange>& changes, const std::vector<Task>& tasks,
                         OwnTests tests) {
  if (checkpoint.done.empty()) return {};
  if (traces.restarted) return afresh("the node has restarted, and files may have lost their content");
  if (!traces.new_circumstance.empty()) return afresh(traces.new_circumstance + " has changed");
  return Resumer(checkpoint, traces, tasks).decide(changes, tests);
}

}  // namespace kiln::build
