#include "build/resume.hpp"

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
  return first_task(tasks, [&](const Task& task) { return task.stage >= input.stage; });
}

// Whether what that task has put in the build folder would outlive a change of that input.
bool leaves_stale_files(const Task& task, const recipes::InputChange& change,
                        const recipes::Easyblock& block) {
  if (task.part != nullptr)
    return task.stage != recipes::Stage::extensions;  // an extension is unpacked again
  const bool ran_shell_text =
      !change.before.empty() &&
      (has(Strings{"pretestopts", "preinstallopts", "before_step.install"}, change.input.name) ||
       change.input.name.starts_with(recipes::kWorkOfScript));
  return task.stage <= recipes::Stage::build || ran_shell_text ||
         (task.stage == recipes::Stage::install && !block.build);
}

Resumption afresh(std::string why) { return {.why_afresh = std::move(why)}; }

}  // namespace

// Only the easyblock's rules know which steps a key reaches. So when keys have changed, what the rules make
// of them is compared instead. Otherwise it is not: an easyblock counts by its revision.
std::vector<recipes::InputChange> changes_since(const Checkpoint& checkpoint, const recipes::Inputs& inputs,
                                                const recipes::Recipe& recipe) {
  std::vector<recipes::InputChange> changes = recipes::changes_between(checkpoint.inputs, inputs);
  const auto is_of_key = [](const recipes::InputChange& change) {
    return change.input.kind == recipes::InputKind::key;
  };
  if (!checkpoint.effective_keys.items.empty() && std::erase_if(changes, is_of_key) > 0)
    append(changes,
           recipes::changes_between(checkpoint.effective_keys, {recipes::effective_keys_of(recipe)}));
  return changes;
}

Resumption resumption_of(const Checkpoint& checkpoint, const Traces& traces,
                         const std::vector<recipes::InputChange>& changes, const std::vector<Task>& tasks,
                         const recipes::Easyblock& block) {
  const std::vector<report::StepName>& done = checkpoint.done;
  if (checkpoint.inputs.items.empty()) return afresh("nothing says what the earlier attempt was built from");
  if (done.empty()) return {};
  if (traces.restarted) return afresh("the node has restarted, and files may have lost their content");

  Resumption resumption{
      .left_traces = std::max(checkpoint.left_traces, done.size() + (traces.build_dir_changed ? 1 : 0))};
  std::size_t& first = resumption.first;
  while (first < std::min(done.size(), tasks.size()) && done[first] == tasks[first].name) ++first;
  const std::size_t matching = first;
  const bool has_components = first_task(tasks, [](const Task& task) {
                                return task.part != nullptr && task.stage == recipes::Stage::install;
                              }) < tasks.size();
  std::vector<recipes::InputChange> fatal;
  for (const auto& change : changes) {
    const recipes::Stage stage = change.input.stage;
    if (stage == recipes::Stage::patches && !has_components) {
      resumption.renews_sources = true;
      first = std::min<std::size_t>(first, 1);
      continue;
    }
    const std::size_t reached = task_reached_by(change.input, tasks);
    // A script may also have deleted a file, or written to the install, which leaves no trace that kiln sees.
    const bool is_earlier_script =
        change.input.name.starts_with(recipes::kWorkOfScript) && !change.before.empty();
    const bool has_run = reached < resumption.left_traces || (is_earlier_script && reached <= done.size());
    if (stage <= recipes::Stage::patches ||
        (reached < tasks.size() && has_run && leaves_stale_files(tasks[reached], change, block)))
      fatal.push_back(change);
    first = std::min(first, reached);
  }
  if (!fatal.empty()) return afresh("what it is built from has changed: " + recipes::describe(fatal));

  // The tree must hold what the tasks before `first` have put there, and nothing else.
  const std::size_t first_install = first_task(tasks, [](const Task& task) { return task.writes_tree(); });
  const bool half_done = first < tasks.size() && tasks[first].stage == recipes::Stage::post_install;
  resumption.keeps_tree = !checkpoint.install_begun || (first == done.size() && first > first_install &&
                                                        !traces.tree_changed && !half_done);
  if (!resumption.keeps_tree) {
    if (checkpoint.tree_used_early)
      return afresh("it must install again, and its earlier steps had written to the tree");
    first = std::min(first, first_install);
  }
  for (std::size_t i = first; i < std::min(resumption.left_traces, tasks.size()); ++i) {
    // Renewing the sources undoes what configuring did to them.
    if (tasks[i].edits_sources && !(resumption.renews_sources && tasks[i].stage == recipes::Stage::configure))
      return afresh(tasks[i].name.text() + " would edit its files a second time");
  }
  // Each round unpacks over the one before.
  if (first < matching && tasks[first].round != tasks[matching - 1].round)
    return afresh("an earlier round must be built again");
  return resumption;
}

}  // namespace kiln::build
