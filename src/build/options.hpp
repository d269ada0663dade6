#pragma once

#include "store/transaction.hpp"

namespace kiln {

struct BuildOptions {
  int jobs = 1;
  bool rebuild = false;      // the modules that were asked for, not their dependencies
  bool only_asking = false;  // `kiln check`: nothing will be rebuilt, whatever `rebuild` says
  bool module_only = false;
  bool resume = false;
  bool offline = false;
  bool keep_build_dir = false;
  std::string tier = "unit";  // unit, model, all or none
  bool ignore_memory_history = false;
  bool python_named = false;
  Strings mirrors;
  int download_attempts = 3;
  Bytes max_unpacked = 200 * kGiB;
  Strings cuda_compute_capabilities;
  Strings used_modules;  // of --use
  std::string optarch;
  bool disable_rpath = false;
  Strings accepted_eulas;  // regular expressions
  std::vector<fs::path> recipe_path;
  std::string easybuild;  // shell text that runs it; empty when nothing may be handed to it
  std::string filter_deps;
  Environment for_easybuild;
  Transaction::Namespaces namespaces = Transaction::Namespaces::if_allowed;
  Environment environment;  // what every step starts from
  fs::path log_dir;
};

// The few variables of `user` that steps see, plus those that match `keep`, with a PATH of `tool_dirs` and
// the system's folders.
Environment clean_environment(const Environment& user, const Strings& keep, const Strings& tool_dirs);

}  // namespace kiln
