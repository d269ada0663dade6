#include "preflight/preflight.hpp"

#include <set>

#include "check/requirements.hpp"
#include "memory/history.hpp"
#include "memory/incident.hpp"
#include "preflight/plan_inputs.hpp"
#include "preflight/work.hpp"
#include "recipe/parts.hpp"
#include "source/fetch.hpp"
#include "source/unpack.hpp"

namespace kiln {
namespace {

// The name of the software that brings a tool, where that is not the tool's own.
bool brings_tool(const std::string& software, const std::string& program) {
  static const Strings compilers{"cc", "c++", "gcc", "g++", "gfortran"};
  return lower(software) == program || (software.starts_with("GCC") && has(compilers, program)) ||
         (software == "Python" && program == "python3") || (software == "CUDA" && program == "nvcc");
}

Cause cause_of_unmet(const std::string& requirement) {
  static const std::map<std::string, Cause> causes{{"ibverbs.memlock", Cause::memlock},
                                                   {"cuda.driver", Cause::cuda_driver},
                                                   {"cuda.compute_capability", Cause::cuda_arch},
                                                   {"memory", Cause::oom_host},
                                                   {"total_memory", Cause::oom_host}};
  return causes.contains(requirement) ? causes.at(requirement) : Cause::missing_dependency;
}

Subject subject_of(const std::string& requirement) {
  if (requirement == "cuda.toolkit") return Subject::other;
  return requirement == "memory" ? Subject::memory_budget : Subject::hardware;
}

}  // namespace

Preflight::Preflight(const Plan& plan, const Store& store, const BuildOptions& options)
    : plan_(plan), store_(store), options_(options) {
  for (const auto& step : plan) {
    steps_[step.module] = &step;
    const Work work = work_for(step, store, options);
    if (work == Work::build) to_build_.push_back(&step);
    writes_ = writes_ || work != Work::nothing;
  }
}

SoftwareQuery Preflight::query() const {
  SoftwareQuery query{.search_path = value_of(options_.environment, "PATH"), .python = options_.python_named};
  for (const PlanStep* step : to_build_) {
    const Easyblock block = easyblock_for(*step->recipe);
    for (const auto& tool : block.tools) add_once(query.files, "program:" + tool);
    if (block.needs_python) add_once(query.files, "program:python3");
    query.python = query.python || block.needs_python;
    for (const auto& dependency : block.python_packages) add_to_query(dependency, query);
    add_to_query(step->recipe->requirements, query);
    for (const auto& test : step->recipe->tests) add_to_query(test.requirements, query);
    for (const auto& dependency : step->recipe->os_dependencies) add_to_query(dependency, query);
  }
  if (query.python || options_.module_only) add_python_query(plan_, query);
  return query;
}

void Preflight::add(Finding finding, const std::string& module) {
  const auto [entry, added] =
      positions_.emplace(finding.name + "\n" + finding.expected + "\n" + finding.found, findings_.size());
  if (added) findings_.push_back(std::move(finding));
  Strings& modules = findings_[entry->second].needed_by;
  if (!module.empty() && (modules.empty() || modules.back() != module)) modules.push_back(module);
}

bool Preflight::provided_by_dependency(const PlanStep& step, const std::string& program) const {
  Strings pending = step.all_dependencies();
  for (std::set<std::string> seen; !pending.empty();) {
    const std::string module = pending.back();
    pending.pop_back();
    if (!seen.insert(module).second) continue;
    if (brings_tool(fs::path(module).parent_path(), program) ||
        is_program(store_.usable_tree(module) / "bin" / program))
      return true;
    const PlanStep& dependency = *steps_.at(module);
    if (dependency.recipe &&
        has(dependency.recipe->sanity.paths.value_or(SanityPaths{}).files, Strings{"bin/" + program}))
      return true;
    append(pending, dependency.dependencies);
  }
  return false;
}

// Before setuptools 70.1, pip cannot build with it unless the package `wheel` is there too.
void Preflight::judge_wheel(const PlanStep& step, const Easyblock& block, const Facts& facts) {
  const PythonFacts& python = facts.software.python;
  const auto has_file = [&](const char* file) {
    return std::any_of(python.import_path.begin(), python.import_path.end(),
                       [&](const fs::path& dir) { return is_file(dir / file); });
  };
  if (!block.needs_wheel || !has_file("setuptools/__init__.py") || has_file("wheel/__init__.py") ||
      has_file("setuptools/command/bdist_wheel.py") || provided_by_dependency(step, "python3"))
    return;
  const Fetcher fetcher(*step.recipe, store_, options_);
  bool certain = false;
  for (const Source* source : fetcher.needs()) {
    const auto copies = fetcher.local_copies(*source);
    const auto project = copies.empty() ? std::nullopt : read_from_source(copies[0], "pyproject.toml");
    certain = certain || (project && contains(*project, "setuptools.build_meta"));
  }
  // A dependency or an earlier extension may bring it.
  const bool alone = step.all_dependencies().empty() && parts_of(*step.recipe).extensions.size() < 2;
  add({"python package wheel", certain && alone ? Status::failed : Status::warning,
       "wheel, which this setuptools needs to build a package", python.path + " without it",
       "install wheel for that Python, or name another with --python"},
      step.module);
}

void Preflight::judge_host(const Facts& facts) {
  const Targets common = options_.targets_on(facts);
  for (const PlanStep* step : to_build_) {
    const Recipe& recipe = *step->recipe;
    const Targets targets = common.with(step->own);
    const Easyblock block = step->cached ? Easyblock{} : easyblock_for(recipe);
    const auto add_program = [&](const std::string& program) {
      Finding finding = judge_program(program, facts);
      const bool comes_later = finding.status != Status::passed && provided_by_dependency(*step, program);
      add(comes_later ? verdict(finding.name, true, finding.expected, "in a dependency", "")
                      : std::move(finding),
          step->module);
    };
    for (const auto& dependency : recipe.os_dependencies)
      add(judge_os_dependency(dependency, facts), step->module);
    std::for_each(block.tools.begin(), block.tools.end(), add_program);
    if (block.needs_python && targets.python.empty()) add_program("python3");
    if (block.needs_python && !targets.python.empty())
      add(verdict("program python3", true, "a Python 3", targets.python, ""), step->module);
    for (const auto& dependency : block.python_packages) {
      Finding finding = judge_os_dependency(dependency, facts);
      if (finding.status == Status::passed || !provided_by_dependency(*step, "python3"))
        add(std::move(finding), step->module);
    }
    judge_wheel(*step, block, facts);
    Value requirements = recipe.requirements;
    for (const auto& program : requirements["programs"].as_texts()) add_program(program);
    std::erase_if(requirements.items, [](const Value& one) { return one.key == "programs"; });
    for (const auto& finding : judge(requirements, facts))
      add(about(subject_of(finding.name), because(cause_of_unmet(finding.name), finding)), step->module);
    if (const Strings capabilities = targets.capabilities_for(recipe); block.compiles_for_gpus) {
      add(about(Subject::hardware,
                verdict("cuda compute capabilities", !capabilities.empty(), "at least one to compile for",
                        capabilities.empty() ? "none" : join(capabilities, ", "),
                        "add --cuda-compute-capabilities 8.0,9.0")),
          step->module);
    }
  }
}

void Preflight::judge_history(const Budget& budget) {
  for (const PlanStep* step : to_build_) {
    if (step->cached) continue;
    const auto judge_job = [&](Bytes need, Bytes to_ask_for, const std::string& found) {
      Finding finding = verdict(
          "largest job", need <= budget.bytes, "one that fits " + budget.describe(), found,
          fmt::format("fewer jobs cannot help; give it more memory (--memory, and --mem={}G from Slurm), or "
                      "try anyway with --ignore-memory-history",
                      gib_to_ask_for(to_ask_for)));
      if (finding.status == Status::failed && options_.ignore_memory_history)
        finding.status = Status::warning;
      add(about(Subject::memory_budget, because(Cause::oom_host, std::move(finding))), step->module);
    };
    if (const Bytes stated = step->recipe->largest_job; stated > 0)
      judge_job(stated, stated + stated / 4,
                fmt::format("one of {}, says the recipe", format_size_beside(stated, budget.bytes)));
    if (const auto shipped = MemoryHistory::shipped_with(step->recipe->file, step->recipe->job_peaks);
        !shipped)
      add({"job peaks", Status::warning, "the memory history that job_peaks names", shipped.error().message,
           "mend the recipe; until then, the first build is scheduled without it"},
          step->module);
    const auto history = MemoryHistory::load(store_.history_file(step->recipe->variant()));
    if (!history)
      add({"largest job", Status::warning, "a memory history", history.error().message,
           "delete it to start a new one"},
          step->module);
    const std::string key = history ? history->heaviest() : "";
    if (key.empty()) continue;
    const Bytes need = history->need_of(key);
    const bool finished = !history->outgrew.contains(key);
    judge_job(need, finished ? need + need / 4 : 2 * need - 2,
              fmt::format("{} needed {}{} in an earlier build", replace_all(key, "*", step->recipe->version),
                          finished ? "" : "more than ", format_size_beside(need, budget.bytes)));
  }
}

}  // namespace kiln
