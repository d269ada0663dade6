#pragma once

#include "base/process.hpp"
#include "diagnose/site_rules.hpp"
#include "probes/facts.hpp"
#include "store/store.hpp"

namespace kiln::build {

// How much of the sandbox a run asks for. Each has all that those before it have.
enum class Sandbox {
  off,
  writes,    // steps write only to their own folders
  strict,    // and get nothing of the user's home unasked
  demanded,  // and nothing is built where the kernel cannot see to that
};

struct BuildOptions {
  int jobs = 1;
  bool rebuild = false;            // the modules that were asked for, not their dependencies
  bool only_asking = false;        // `kiln check`: nothing will be rebuilt, whatever `rebuild` says
  bool update = false;             // what is outdated, with as little work as gives the same
  bool refuses_by_module = false;  // a failed finding stops only the modules that it concerns
  bool reports_when_idle = true;
  bool only_from_cache = false;
  bool module_only = false;
  bool resume = false;
  bool offline = false;
  bool no_network = false;  // for the steps from unpacking to installing
  Sandbox sandbox = Sandbox::off;
  Isolation::Guard guard = Isolation::Guard::none;  // what preflight has found for that sandbox
  std::vector<fs::path> writable;                   // besides a step's own folders
  bool keep_build_dir = false;
  recipes::Tier tier = recipes::Tier::unit;
  bool ignore_memory_history = false;
  bool python_named = false;
  Strings mirrors;
  std::string fallback_mirror;  // EasyBuild's, for its recipes
  int download_attempts = 3;
  Bytes max_unpacked = 200 * kGiB;
  recipes::BuildChoices choices;  // less what only Facts can tell
  Strings used_modules;           // of --use

  Strings accepted_eulas;  // regular expressions
  std::vector<fs::path> recipe_path;
  std::string easybuild;  // shell text that runs it; empty when nothing may be handed to it
  std::string filter_deps;
  fs::path site_file;  // that the settings come from, for advice
  Environment for_git;
  Environment for_easybuild;
  bool no_namespace = false;
  Environment environment;  // what every step starts from
  bool keeps_home = false;
  bool keeps_tmpdir = false;
  fs::path log_dir;
  diagnose::SiteRules patterns;

  bool wants_sandbox() const { return sandbox != Sandbox::off; }
  recipes::BuildChoices choices_on(const probes::Facts& facts) const;
};

// `tool_dirs`, then the system's folders.
std::string search_path_of_steps(Strings tool_dirs);
// Gives steps a few variables of `user`, those that match `keep`, and a PATH of `tool_dirs` and the system's
// folders.
void set_step_environment(BuildOptions& options, const Environment& user, const Strings& keep,
                          const Strings& tool_dirs);

}  // namespace kiln::build
