#include "build/preflight/preflight.hpp"

#include <set>

#include "build/preflight/plan_inputs.hpp"
#include "build/preflight/work.hpp"
#include "build/source/fetch.hpp"
#include "build/source/unpack.hpp"
#include "governor/memory/history.hpp"
#include "governor/memory/incident.hpp"
#include "probes/check/requirements.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::build {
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

probes::Subject subject_of(const std::string& requirement) {
  if (requirement == "cuda.toolkit") return probes::Subject::other;
  return requirement == "memory" ? probes::Subject::memory_budget : probes::Subject::hardware;
}

}  // namespace

Preflight::Preflight(const recipes::Plan& plan, const store::Store& store, const BuildOptions& options)
    : plan_(plan), store_(store), options_(options) {
  for (const auto& planned : plan) {
    modules_[planned.module] = &planned;
    const Work work = work_for(planned, store, options);
    if (work == Work::build) to_build_.push_back(&planned);
    writes_ = writes_ || work != Work::nothing;
  }
}

probes::SoftwareQuery Preflight::query() const {
  probes::SoftwareQuery query{.search_path = value_of(options_.environment, "PATH"),
                              .python = options_.python_named};
  for (const recipes::PlannedModule* planned : to_build_) {
    const recipes::Easyblock block = recipes::easyblock_for(*planned->recipe);
    for (const auto& tool : block.tools) add_once(query.files, "program:" + tool);
    if (block.needs_python) add_once(query.files, "program:python3");
    query.python = query.python || block.needs_python;
    for (const auto& dependency : block.python_packages) probes::add_to_query(dependency, query);
    probes::add_to_query(planned->recipe->requirements, query);
    for (const auto& test : planned->recipe->tests) probes::add_to_query(test.requirements, query);
    for (const auto& dependency : planned->recipe->os_dependencies) probes::add_to_query(dependency, query);
  }
  for (const auto& planned : plan_) {
    if (work_for(planned, store_, options_) != Work::write_module) continue;
    query.python = query.python || recipes::easyblock_for(*planned.recipe).needs_python;
    for (const auto& test : planned.recipe->tests) probes::add_to_query(test.requirements, query);
  }
  if (query.python || options_.module_only) add_python_query(plan_, query);
  return query;
}

void Preflight::add(probes::Finding finding, const std::string& module) {
  const auto [entry, added] =
      positions_.emplace(finding.name + "\n" + finding.expected + "\n" + finding.found, findings_.size());
  if (added) findings_.push_back(std::move(finding));
  Strings& modules = findings_[entry->second].needed_by;
  if (!module.empty() && (modules.empty() || modules.back() != module)) modules.push_back(module);
}

bool Preflight::provided_by_dependency(const recipes::PlannedModule& planned,
                                       const std::string& program) const {
  Strings pending = planned.all_dependencies();
  for (std::set<std::string> seen; !pending.empty();) {
    const std::string module = pending.back();
    pending.pop_back();
    if (!seen.insert(module).second) continue;
    if (brings_tool(fs::path(module).parent_path(), program) ||
        is_program(store_.usable_tree(module) / "bin" / program))
      return true;
    const recipes::PlannedModule& dependency = *modules_.at(module);
    if (dependency.recipe && has(dependency.recipe->sanity.paths.value_or(recipes::SanityPaths{}).files,
                                 Strings{"bin/" + program}))
      return true;
    append(pending, dependency.dependencies);
  }
  return false;
}

// Before setuptools 70.1, pip cannot build with it unless the package `wheel` is there too.
void Preflight::judge_wheel(const recipes::PlannedModule& planned, const recipes::Easyblock& block,
                            const probes::Facts& facts) {
  const probes::PythonFacts& python = facts.software.python;
  const auto has_file = [&](const char* file) {
    return std::any_of(python.import_path.begin(), python.import_path.end(),
                       [&](const fs::path& dir) { return is_file(dir / file); });
  };
  if (!block.needs_wheel || !has_file("setuptools/__init__.py") || has_file("wheel/__init__.py") ||
      has_file("setuptools/command/bdist_wheel.py") || provided_by_dependency(planned, "python3"))
    return;
  const Fetcher fetcher(*planned.recipe, store_, options_);
  bool certain = false;
  for (const recipes::Source* source : fetcher.needs()) {
    const auto copies = fetcher.local_copies(*source);
    const auto project = copies.empty() ? std::nullopt : read_from_source(copies[0], "pyproject.toml");
    certain = certain || (project && contains(*project, "setuptools.build_meta"));
  }
  // A dependency or an earlier extension may bring it.
  const bool alone =
      planned.all_dependencies().empty() && recipes::parts_of(*planned.recipe).extensions.size() < 2;
  add({"python package wheel", certain && alone ? probes::Status::failed : probes::Status::warning,
       "wheel, which this setuptools needs to build a package", python.path + " without it",
       "install wheel for that Python, or name another with --python"},
      planned.module);
}

void Preflight::judge_host(const probes::Facts& facts) {
  const recipes::BuildChoices common = options_.choices_on(facts);
  for (const recipes::PlannedModule* planned : to_build_) {
    const recipes::Recipe& recipe = *planned->recipe;
    const recipes::BuildChoices choices = common.with(planned->own);
    const recipes::Easyblock block = planned->cached ? recipes::Easyblock{} : recipes::easyblock_for(recipe);
    const auto add_program = [&](const std::string& program) {
      probes::Finding finding = probes::judge_program(program, facts);
      const bool comes_later =
          finding.status != probes::Status::passed && provided_by_dependency(*planned, program);
      add(comes_later ? probes::verdict(finding.name, true, finding.expected, "in a dependency", "")
                      : std::move(finding),
          planned->module);
    };
    for (const auto& dependency : recipe.os_dependencies)
      add(probes::judge_os_dependency(dependency, facts), planned->module);
    std::for_each(block.tools.begin(), block.tools.end(), add_program);
    if (block.needs_python && choices.python.empty()) add_program("python3");
    if (block.needs_python && !choices.python.empty())
      add(probes::verdict("program python3", true, "a Python 3", choices.python, ""), planned->module);
    for (const auto& dependency : block.python_packages) {
      probes::Finding finding = probes::judge_os_dependency(dependency, facts);
      if (finding.status == probes::Status::passed || !provided_by_dependency(*planned, "python3"))
        add(std::move(finding), planned->module);
    }
    judge_wheel(*planned, block, facts);
    Value requirements = recipe.requirements;
    for (const auto& program : requirements["programs"].as_texts()) add_program(program);
    std::erase_if(requirements.items, [](const Value& one) { return one.key == "programs"; });
    for (const auto& finding : probes::judge(requirements, facts))
      add(probes::about(subject_of(finding.name), probes::because(cause_of_unmet(finding.name), finding)),
          planned->module);
    if (const Strings capabilities = choices.capabilities_for(recipe); block.compiles_for_gpus) {
      add(probes::about(probes::Subject::hardware,
                        probes::verdict("cuda compute capabilities", !capabilities.empty(),
                                        "at least one to compile for",
                                        capabilities.empty() ? "none" : join(capabilities, ", "),
                                        "add --cuda-compute-capabilities 8.0,9.0")),
          planned->module);
    }
  }
}

void Preflight::judge_history(const governor::Budget& budget) {
  for (const recipes::PlannedModule* planned : to_build_) {
    if (planned->cached) continue;
    const auto judge_job = [&](Bytes need, Bytes to_ask_for, const std::string& found) {
      probes::Finding finding = probes::verdict(
          "largest job", need <= budget.bytes, "one that fits " + budget.describe(), found,
          fmt::format("fewer jobs cannot help; give it more memory (--memory, and --mem={}G from Slurm), or "
                      "try anyway with --ignore-memory-history",
                      governor::gib_to_ask_for(to_ask_for)));
      if (finding.status == probes::Status::failed && options_.ignore_memory_history)
        finding.status = probes::Status::warning;
      add(probes::about(probes::Subject::memory_budget, probes::because(Cause::oom_host, std::move(finding))),
          planned->module);
    };
    if (const Bytes stated = planned->recipe->largest_job; stated > 0)
      judge_job(stated, stated + stated / 4,
                fmt::format("one of {}, says the recipe", format_size_beside(stated, budget.bytes)));
    if (const auto shipped =
            governor::MemoryHistory::shipped_with(planned->recipe->file, planned->recipe->job_peaks);
        !shipped)
      add({"job peaks", probes::Status::warning, "the memory history that job_peaks names",
           shipped.error().message, "mend the recipe; until then, the first build is scheduled without it"},
          planned->module);
    const auto history = governor::MemoryHistory::load(store_.history_file(planned->recipe->variant()));
    if (!history)
      add({"largest job", probes::Status::warning, "a memory history", history.error().message,
           "delete it to start a new one"},
          planned->module);
    const std::string key = history ? history->heaviest() : "";
    if (key.empty()) continue;
    const Bytes need = history->need_of(key);
    const bool finished = !history->outgrew.contains(key);
    judge_job(need, finished ? need + need / 4 : 2 * need - 2,
              fmt::format("{} needed {}{} in an earlier build",
                          replace_all(key, "*", planned->recipe->version), finished ? "" : "more than ",
                          finished ? format_size_beside(need, budget.bytes) : format_size(need)));
  }
}

}  // namespace kiln::build
