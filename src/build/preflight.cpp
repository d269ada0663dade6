#include "build/preflight.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "build/digest.hpp"
#include "build/disk.hpp"
#include "build/environment.hpp"
#include "build/fetch.hpp"
#include "build/handover.hpp"
#include "build/module_build.hpp"
#include "check/requirements.hpp"

namespace kiln {
namespace {

Finding judge_folder(const std::string& name, const fs::path& dir, const std::string& flag) {
  const fs::path existing = nearest_existing(dir);
  std::string fault;
  // Root passes access() on /proc and /sys too; filesystems like those have no blocks.
  struct statvfs space {};
  if (!is_dir(existing)) {
    fault = existing.string() + " is not a folder";
  } else if (access(existing.c_str(), W_OK | X_OK) != 0) {
    fault = fmt::format("{}: {}", existing.string(), std::strerror(errno));
  } else if (statvfs(existing.c_str(), &space) == 0 && space.f_blocks == 0 &&
             !ScratchDir::create(existing, ".kiln-")) {
    fault = existing.string() + " takes no new folders";
  } else if (dir.string().find_first_of(":\n") != std::string::npos) {
    fault = "its path holds ':' or a newline, which search paths cannot";
  }
  return verdict(
      name, fault.empty(), "a writable " + dir.string(), fault.empty() ? "it is writable" : fault,
      fmt::format("sudo install -d -o \"$USER\" {}  # or choose another with {}", shell_quote(dir), flag));
}

Finding judge_source(const Fetcher& fetcher, const Source& source) {
  const auto copies = fetcher.local_copies(source);
  const Strings urls = fetcher.urls(source);
  Finding finding = verdict("source " + source.filename, !copies.empty() || !urls.empty(),
                            "a local copy or a URL to download it from",
                            !copies.empty()       ? copies[0].string()
                            : !urls.empty()       ? "a URL"
                            : source.urls.empty() ? "neither"
                                                  : "no local copy, and --offline forbids a download",
                            fetcher.advice(source));
  if (finding.status == Status::passed && copies.empty() && source.checksums.empty()) {
    finding = {finding.name, Status::warning, "a checksum for a download", "none",
               "add its SHA-256 under 'checksums'"};
  }
  return finding;
}

// The name of the software that brings a tool, where that is not the tool's own.
bool brings_tool(const std::string& software, const std::string& program) {
  static const Strings compilers{"cc", "c++", "gcc", "g++", "gfortran"};
  return lower(software) == program || (software.starts_with("GCC") && has(compilers, program)) ||
         (software == "Python" && program == "python3") || (software == "CUDA" && program == "nvcc");
}

}  // namespace

Preflight::Preflight(const Plan& plan, const Store& store, const BuildOptions& options)
    : store_(store), options_(options) {
  for (const auto& step : plan) {
    steps_[step.module] = &step;
    const Work work = work_for(step, store, options);
    if (work == Work::build) to_build_.push_back(&step);
    writes_ = writes_ || work != Work::nothing;
  }
}

SoftwareQuery Preflight::query() const {
  SoftwareQuery query{.search_path = value_of(options_.environment, "PATH"), .python = options_.python_named};
  for (const auto& [module, step] : steps_) {
    if (options_.module_only && step->recipe)
      query.python = query.python || easyblock_for(*step->recipe).needs_python;
  }
  for (const PlanStep* step : to_build_) {
    const Easyblock block = easyblock_for(*step->recipe);
    for (const auto& tool : block.tools) add_once(query.files, "program:" + tool);
    if (block.needs_python) add_once(query.files, "program:python3");
    query.python = query.python || block.needs_python;
    for (const auto& dependency : block.python_packages) add_to_query(dependency, query);
    add_to_query(step->recipe->keys["requires"], query);
    for (const auto& test : step->recipe->tests) add_to_query(test.requirements, query);
    for (const auto& dependency : step->recipe->os_dependencies) add_to_query(dependency, query);
  }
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
        has(dependency.recipe->keys["sanity_check_paths"]["files"].as_texts(), "bin/" + program))
      return true;
    append(pending, dependency.dependencies);
  }
  return false;
}

void Preflight::judge_host(const Facts& facts) {
  for (const PlanStep* step : to_build_) {
    const Recipe& recipe = *step->recipe;
    const Easyblock block = easyblock_for(recipe);
    Findings found;
    for (const auto& dependency : recipe.os_dependencies)
      found.push_back(judge_os_dependency(dependency, facts));
    for (const auto& tool : block.tools) found.push_back(judge_program(tool, facts));
    if (block.needs_python) {
      Finding& python = found.emplace_back(judge_program("python3", facts));
      if (const PythonFacts& chosen = facts.software.python; !chosen.path.empty()) {
        python = verdict(python.name, true, "a Python 3", trim(chosen.path + " " + chosen.version), "");
      }
    }
    for (const auto& dependency : block.python_packages) {
      Finding finding = judge_os_dependency(dependency, facts);
      if (finding.status == Status::passed || !provided_by_dependency(*step, "python3"))
        found.push_back(std::move(finding));
    }
    append(found, judge(recipe.keys["requires"], facts));
    if (block.compiles_for_gpus || uses_template(recipe.keys, "cuda_")) {
      const Strings capabilities = compute_capabilities_for(recipe, options_, facts);
      found.push_back(verdict("cuda compute capabilities", !capabilities.empty(),
                              "at least one to compile for",
                              capabilities.empty() ? "none" : join(capabilities, ", "),
                              "add --cuda-compute-capabilities 8.0,9.0"));
    }
    for (auto& finding : found) {
      const bool comes_later = finding.status != Status::passed && finding.name.starts_with("program ") &&
                               provided_by_dependency(*step, finding.name.substr(8));
      add(comes_later ? verdict(finding.name, true, finding.expected, "in a dependency", "")
                      : std::move(finding),
          step->module);
    }
  }
}

void Preflight::judge_installs(const Facts& facts) {
  for (const auto& [module, step] : steps_) {
    const std::string rebuild =
        fmt::format("kiln build --rebuild {}",
                    step->requested && step->recipe ? shell_quote(step->recipe->file) : module);
    const bool builds = work_for(*step, store_, options_) == Work::build;
    // In this order, because another kiln may finish it or give it up at any moment.
    if (builds && !list_dir(store_.tree(module)).empty() && !is_being_installed(store_, module) &&
        !store_.has_tree(module) && !list_dir(store_.tree(module)).empty() && !store_.hierarchical &&
        !(step->requested && options_.rebuild)) {
      add({"existing tree", Status::failed, "nothing in " + store_.tree(module).string(),
           "files that kiln did not install",
           rebuild + "  # replaces them; --module-only takes them over as they are"},
          module);
    }
    if ((builds && !options_.only_asking) || !step->recipe || step->foreign || options_.module_only ||
        !store_.has_tree(module))
      continue;
    const auto record = load_record(store_.tree(module));
    if (!record) {
      add({"install record", Status::failed, "one that this kiln can read", record.error().message, rebuild},
          module);
      continue;
    }
    const bool same_keys = record->recipe_digest == recipe_digest(*step->recipe);
    if (!same_keys ||
        (!record->files_digest.empty() && record->files_digest != files_digest(*step->recipe))) {
      add({"recipe of " + module, Status::warning, "the one that it was built from",
           same_keys ? "sources or patches that have changed since" : "one that has changed since", rebuild},
          module);
    }
    for (const auto& used : record->spec.dependencies) {
      const std::string name = fs::path(used).parent_path();
      const auto planned =
          std::find_if(step->dependencies.begin(), step->dependencies.end(),
                       [&](const std::string& other) { return other.starts_with(name + "/"); });
      // Other changes of a dependency come with a changed recipe, which is a warning.
      if (planned != step->dependencies.end() && *planned != used && has(options_.used_modules, *planned))
        add({"dependencies of " + module, Status::failed, *planned, used,
             rebuild + " --use " + *planned + "  # or use another --prefix"},
            module);
    }
    if (const std::string& named = facts.software.python.path;
        !builds && options_.python_named && !record->python.empty() && record->python != named) {
      add({"python of " + module, Status::failed, named, record->python,
           rebuild + "  # and what depends on it; or use another --prefix"},
          module);
    }
  }
}

void Preflight::judge_files(const fs::path& report_dir) {
  if (!report_dir.empty()) add(judge_folder("report folder", report_dir, "--report-dir"), "");
  if (!writes_) return;
  const Finding prefix = judge_folder("prefix", store_.state(), "--prefix");
  add(prefix, "");
  // Parts that lie in a prefix that does not exist yet share its verdict.
  const auto judge_part = [&](const char* name, const fs::path& dir, const char* flag) {
    Finding finding = judge_folder(name, dir, flag);
    const bool in_prefix = stays_inside(dir.lexically_relative(store_.prefix));
    if (!in_prefix || (finding.status != Status::passed && prefix.found != finding.found))
      add(std::move(finding), "");
  };
  judge_part("software folder", store_.software, "--installpath-software");
  judge_part("module folder", store_.module_path(), "--installpath-modules");
  judge_part("build folder", store_.builds, "--buildpath");
  Bytes largest = 0;  // a build folder needs at least the packed size of its sources
  for (const PlanStep* step : to_build_) {
    const Fetcher fetcher(*step->recipe, store_, options_);
    for (const auto& source : fetcher.needs()) {
      for (const auto& copy : fetcher.local_copies(source)) {
        if (is_file(copy)) largest = std::max(largest, static_cast<Bytes>(fs::file_size(copy)));
      }
      add(judge_source(fetcher, source), step->module);
      if (fetcher.local_copies(source).empty() && !fetcher.urls(source).empty() &&
          !stays_inside(store_.sources[0].lexically_relative(store_.prefix))) {
        add(judge_folder("source folder", store_.sources[0], "--sourcepath"), "");
      }
    }
  }
  Strings said;  // one filesystem may hold them all
  for (const auto& folder : to_build_.empty() ? std::vector<WorkFolder>{} : work_folders(store_, options_)) {
    Finding finding = judge_filesystem(folder, 256 * kKiB + (folder.dir == store_.builds ? largest : 0));
    if (finding.status != Status::failed || has(said, finding.found)) continue;
    said.push_back(finding.found);
    add(std::move(finding), "");
  }
}

void Preflight::judge_history(const Budget& budget) {
  for (const PlanStep* step : to_build_) {
    const auto judge_job = [&](Bytes need, Bytes to_ask_for, const std::string& found) {
      Finding finding = verdict(
          "largest job", need <= budget.bytes, "one that fits " + budget.describe(), found,
          fmt::format("fewer jobs cannot help; give it more memory (--memory, and --mem={}G from Slurm), or "
                      "try anyway with --ignore-memory-history",
                      gib_to_ask_for(to_ask_for)));
      if (finding.status == Status::failed && options_.ignore_memory_history)
        finding.status = Status::warning;
      add(std::move(finding), step->module);
    };
    if (const Bytes stated = step->recipe->largest_job(); stated > 0)
      judge_job(stated, stated + stated / 4, fmt::format("one of {}, says the recipe", format_size(stated)));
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
                          finished ? "" : "more than ", format_size(need)));
  }
}

std::string cause_of(const Finding& finding) {
  const std::string& name = finding.name;
  if (name.starts_with("source ") && name != "source folder") return "download";
  if (contains(finding.found, " is full")) return "disk-full";
  if (name == "prefix" || name == "existing tree" || name.ends_with(" folder")) return "permission";
  if (name == "eula") return "permission";
  if (name == "ibverbs.memlock") return "memlock";
  if (name == "cuda.driver") return "cuda-driver";
  if (name == "cuda.compute_capability") return "cuda-arch";
  return name == "memory" || name == "largest job" || name == "total_memory" ? "oom-host"
                                                                             : "missing-dependency";
}

}  // namespace kiln
