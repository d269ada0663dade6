#include "build/settings/options.hpp"

#include <stdexcept>

namespace kiln::build {

const std::vector<Option>& all_options() {
  using enum Option::Kind;
  static const std::vector<Option> table{
      {"dry-run", "", &Settings::dry_run, Heading::task, "Say what would be done, and change nothing"},
      {"update", "", &Settings::update, Heading::task,
       "Also build again what is outdated; for `sync`, also take the newest versions of names"},
      {"rebuild", "", &Settings::rebuild, Heading::task,
       "Build the named recipes, or a sync's --only, even if they are installed"},
      {"resume", "", &Settings::resume, Heading::task, "Continue a failed or interrupted build at its step"},
      {"module-only", "", &Settings::module_only, Heading::task,
       "Only check the install and write its module again"},
      {"locked", "", &Settings::locked, Heading::task,
       "Refuse to differ from the lock, and leave it as it is"},
      {"lock-only", "", &Settings::lock_only, Heading::task, "Write the lock, and build nothing"},
      {"prune", "", &Settings::prune, Heading::task, "Remove kiln's installs that the file no longer needs"},
      {"with-dependents", "", &Settings::with_dependents, Heading::task,
       "Also remove all that needs them to run"},
      {"orphans", "", &Settings::orphans, Heading::task,
       "Also remove what came only as a dependency, and is no longer needed"},
      {"no-deps", "", &Settings::no_deps, Heading::task, "Leave out the tests of the module's dependencies"},
      {"yes", "", &Settings::yes, Heading::task, "Build the pull request, or remove the list, without asking",
       argument, 'y'},
      {"commands", "", &Settings::commands, Heading::task,
       "Print what a build would run, in place of the recipe"},
      {"tier", "unit|model|all|none", &Settings::tier, Heading::task, "Which tests to run (default: unit)"},
      {"target", "NAME", &Settings::target, Heading::task, "Only this one of the site file's targets"},
      {"only", "MODULE", &Settings::only, Heading::task,
       "Build just this module of the plan; its dependencies must be installed"},
      {"why", "WHAT", &Settings::why, Heading::task,
       "Say why a module is in the plan; for show, which rules add this text"},
      {"depends-on", "PATTERN", &Settings::depends_on, Heading::task,
       "Only what was built with this software, however deep, or contains it"},
      {"job", "ID", &Settings::job, Heading::task,
       "Ask Slurm for this job's state, limits, peak and output file"},

      {"robot", "DIR", &Settings::robot, Heading::recipes, "Add a folder to the recipe path", setting, 'r'},
      {"constants", "FILE", &Settings::constants, Heading::recipes, "Read more constants", setting},
      {"easyblocks", "DIR", &Settings::easyblocks, Heading::recipes,
       "Add a folder of easyblocks, which go before kiln's own", setting},
      {"rules", "FILE", &Settings::rules, Heading::recipes, "Rewrite every recipe by these rules", setting},
      {"filter-deps", "LIST", &Settings::filter_deps, Heading::recipes,
       "Leave these dependencies out, like zlib,ncurses=[6.2:6.4]", setting},
      {"hide-deps", "LIST", &Settings::hide_deps, Heading::recipes,
       "Give dependencies of these names hidden modules", setting},
      {"accept-eula-for", "LIST", &Settings::accept_eula_for, Heading::recipes,
       "Accept these licence agreements; each is a regular expression for the start of a name", setting},
      {"use", "MODULE", &Settings::use, Heading::recipes, "Take this module for every dependency of its name",
       setting},
      {"try-toolchain", "NAME,VERSION", &Settings::try_toolchain, Heading::recipes,
       "Use this toolchain, or `system`, in place of the recipes' own"},
      {"eb", "COMMAND", &Settings::eb, Heading::recipes,
       "Hand what kiln cannot build to EasyBuild, which this command runs", setting},

      {"prefix", "DIR", &Settings::prefix, Heading::store, "The store (default: ~/.local/kiln)", setting},
      {"installpath-software", "DIR", &Settings::installpath_software, Heading::store,
       "Where installs go (default: PREFIX/software)", setting},
      {"installpath-modules", "DIR", &Settings::installpath_modules, Heading::store,
       "Where modules go, below all/ (default: PREFIX/modules)", setting},
      {"buildpath", "DIR", &Settings::buildpath, Heading::store, "Where builds run (default: PREFIX/build)",
       setting},
      {"site-software", "DIR", &Settings::site_software, Heading::store,
       "Another store's software folder, whose installs serve as dependencies", setting},
      {"sourcepath", "DIR", &Settings::sourcepath, Heading::store,
       "Where sources are kept; downloads go to the first (default: PREFIX/sources)", setting},
      {"module-syntax", "lua|tcl", &Settings::module_syntax, Heading::store,
       "The language of modulefiles (default: lua)", setting},
      {"module-naming", "flat|hierarchical", &Settings::module_naming, Heading::store,
       "The layout of the modules (default: as the tree is, or flat)", setting},
      {"group", "NAME", &Settings::group, Heading::store, "The group that owns what kiln installs", setting},
      {"umask", "MODE", &Settings::umask, Heading::store,
       "The rights that others lack on what kiln writes, like 002 (default: yours)", setting},
      {"read-only", "", &Settings::read_only, Heading::store,
       "Take everyone's right to write from each new install", setting},
      {"update-lmod-cache", "", &Settings::update_lmod_cache, Heading::store,
       "Refresh Lmod's spider cache after the build", setting},

      {"offline", "", &Settings::offline, Heading::sources,
       "Download nothing, and cut the steps from unpacking to installing off from the network", setting},
      {"mirror", "URL", &Settings::mirror, Heading::sources, "Try this server before a recipe's own URLs",
       setting},
      {"cache", "PLACE", &Settings::cache, Heading::sources,
       "Install from this binary cache where it fits: a folder or a URL", setting},
      {"fallback-mirror", "URL", &Settings::fallback_mirror, Heading::sources,
       "The last resort for the sources of .eb files, or `none` (default: EasyBuild's mirror)", setting},
      {"download-attempts", "N", &Settings::download_attempts, Heading::sources,
       "Tries for each URL that fails in passing (default: 3)", setting},
      {"max-unpacked", "SIZE", &Settings::max_unpacked, Heading::sources,
       "The most that one archive may unpack to (default: 200GiB)", setting},
      {"trust", "FILE", &Settings::trust, Heading::sources, "Take archives that this public key has signed",
       setting},
      {"key", "FILE", &Settings::key, Heading::sources, "The private key that signs archives", setting},

      {"optarch", "FLAGS", &Settings::optarch, Heading::compiling,
       "In place of -march=native: flags, GENERIC, or like 'GCC:-mavx2;Intel:-xAVX2'", setting},
      {"cuda-compute-capabilities", "LIST", &Settings::cuda_compute_capabilities, Heading::compiling,
       "What to compile GPU code for, like 8.0,9.0", setting},
      {"python", "PATH", &Settings::python, Heading::compiling,
       "The Python to adopt and to build with, or its venv or conda folder", setting},
      {"disable-rpath", "", &Settings::disable_rpath, Heading::compiling, "Link without RPATH", setting},

      {"sandbox", "", &Settings::sandbox, Heading::steps,
       "Also cut steps off from the network and your home; refuse to build without a sandbox", setting},
      {"no-sandbox", "", &Settings::no_sandbox, Heading::steps, "Let steps write wherever you can", setting},
      {"writable", "DIR", &Settings::writable, Heading::steps,
       "Let steps write in this folder too, such as a compiler's cache", setting},
      {"allow-network", "", &Settings::allow_network, Heading::steps,
       "Let steps reach the network despite --offline or --sandbox, as for a licence server", setting},
      {"keep-build-dir", "", &Settings::keep_build_dir, Heading::steps,
       "Keep the build folder after a success too", setting},
      {"no-namespace", "", &Settings::no_namespace, Heading::steps,
       "Use no mount namespace: confine steps with Landlock, and move the old tree aside to rebuild",
       setting},
      {"keep-env", "NAME", &Settings::keep_env, Heading::steps,
       "Pass this variable on to steps; wildcards work", setting},
      {"tool-path", "DIR", &Settings::tool_path, Heading::steps, "Add a folder to the PATH of steps",
       setting},

      {"jobs", "N", &Settings::jobs, Heading::memory,
       "Jobs at once (default: the CPUs that this process may use; for run, no limit)", setting, 'j'},
      {"memory", "SIZE", &Settings::memory, Heading::memory,
       "The memory budget (default: the tightest of cgroup, Slurm and available memory)", setting},
      {"cgroup", "DIR", &Settings::cgroup, Heading::memory,
       "Make a cgroup below this one, so that the kernel enforces the budget too", setting},
      {"govern", "PROGRAM", &Settings::govern, Heading::memory,
       "Admit this program like a compiler from its first run, and count it against -j", setting},
      {"park-dir", "DIR", &Settings::park_dir, Heading::memory,
       "A folder on a disk for the memory of paused jobs, or `none` (default: TMPDIR or /var/tmp)", setting},
      {"ignore-memory-history", "", &Settings::ignore_memory_history, Heading::memory,
       "Build even if largest_job or a job of an earlier build would not fit"},

      {"slurm", "", &Settings::slurm, Heading::slurm,
       "Build each module in a Slurm job; -j and --memory size the jobs"},
      {"account", "NAME", &Settings::account, Heading::slurm, "The Slurm account", setting},
      {"partition", "NAME", &Settings::partition, Heading::slurm,
       "The Slurm partition; for `fleet run`, all its nodes", setting},
      {"qos", "NAME", &Settings::qos, Heading::slurm, "The Slurm quality of service", setting},
      {"gpus", "[TYPE:]N", &Settings::gpus, Heading::slurm,
       "GPUs for each job (default: what its recipe requires)", setting},
      {"time", "TIME", &Settings::time, Heading::slurm,
       "Each job's time limit, like 2h or 1-12:00:00 (default: the partition's)", setting},
      {"sbatch-args", "ARGS", &Settings::sbatch_args, Heading::slurm, "More arguments for sbatch", setting},
      {"resubmit", "N", &Settings::resubmit, Heading::slurm,
       "More tries for a job that runs out of memory or time (default: 2)", setting},
      {"record-wait", "TIME", &Settings::record_wait, Heading::slurm,
       "How long a finished job's files may take to show here (default: 60s)", setting},

      {"facts", "FILE", &Settings::facts, Heading::node, "Judge the node that `kiln probe --json` described"},
      {"sysroot", "DIR", &Settings::sysroot, Heading::node,
       "Read /proc, /sys, /etc and packages below this folder"},
      {"topology", "FILE", &Settings::topology, Heading::node, "Read the machine from hwloc XML"},
      {"kernel-log", "FILE", &Settings::kernel_log, Heading::node,
       "Read the kernel's events from this saved log, not from /dev/kmsg"},
      {"baseline", "PATH", &Settings::baseline, Heading::node,
       "An earlier run's Facts, to show what has changed"},
      {"state-dir", "DIR", &Settings::state_dir, Heading::node,
       "Where a node's counters and acknowledgements are kept (default: ~/.local/state/kiln)", setting},
      {"probe-timeout", "TIME", &Settings::probe_timeout, Heading::node,
       "How long a driver may take to answer (default: 10s)", setting},
      {"load-time", "TIME", &Settings::load_time, Heading::node,
       "How long --deep loads the GPUs (default: 10s), or `fleet pairs` each link (default: 0.5s)"},
      {"deadline", "TIME", &Settings::deadline, Heading::node,
       "For one node's whole validation (default: 40s with --drain; in a fleet 60s, or 15m with --deep). For "
       "`fleet pairs`: the time limit of its Slurm jobs (default: 30m)"},
      {"learn", "", &Settings::learn, Heading::node,
       "Print the profile of this node, in place of judging it"},
      {"deep", "", &Settings::deep, Heading::node,
       "Also prove adapters, GPUs and memory by using them, and run the profile's tests"},
      {"force", "", &Settings::force, Heading::node,
       "Run --deep even while the node has jobs; learn even from a node that has faults"},
      {"drain", "", &Settings::drain, Heading::node, "Drain the node in Slurm if a check fails"},
      {"with-facts", "", &Settings::with_facts, Heading::node, "Put the node's Facts in the JSON too"},
      {"resume-after", "N", &Settings::resume_after, Heading::node,
       "With --drain: resume a node that kiln drained after N passes in a row"},

      {"nodes", "HOSTLIST", &Settings::nodes, Heading::fleet, "The nodes of a fleet, like 'gpu[001-128]'"},
      {"via", "auto|srun|ssh", &Settings::via, Heading::fleet,
       "How to reach nodes (default: srun, and ssh where Slurm cannot)", setting},
      {"ssh-command", "WORDS", &Settings::ssh_command, Heading::fleet,
       "Replaces ssh -o BatchMode=yes -o ConnectTimeout=10", setting},
      {"srun-args", "WORDS", &Settings::srun_args, Heading::fleet, "More for srun, like --account=ops",
       setting},
      {"remote-kiln", "PATH", &Settings::remote_kiln, Heading::fleet,
       "Where kiln is on the nodes (default: where it is here)", setting},
      {"interface", "NAME", &Settings::interface, Heading::fleet,
       "The network interface for TCP (default: one that reaches the other node)", setting},
      {"min-bandwidth", "SIZE", &Settings::min_bandwidth, Heading::fleet,
       "The least that a good link carries in a second (default: 70% of what the better links do)"},
      {"facts-dir", "DIR", &Settings::facts_dir, Heading::fleet,
       "Save each node's Facts here (default: ./kiln-fleet-TIME)"},
      {"fanout", "N", &Settings::fanout, Heading::fleet, "Nodes to ask at once (default: 32; at most 200)",
       setting},
      {"tcp", "", &Settings::tcp, Heading::fleet, "Measure TCP even between nodes that have adapters"},

      {"repo", "OWNER/NAME", &Settings::repo, Heading::github, "The recipe repository on GitHub", setting},
      {"github-api", "URL", &Settings::github_api, Heading::github,
       "For Enterprise Server: https://HOST/api/v3", setting},
      {"pr", "N", &Settings::pr, Heading::github, "Post the report to this pull request"},
      {"commit", "SHA", &Settings::commit, Heading::github,
       "For `pr test`: refuse any other head. For `report`: the commit that was built"},
      {"site", "FILE", &Settings::site, Heading::github,
       "Take the settings of this site file of the pull request, such as its rules"},
      {"message", "TEXT", &Settings::message, Heading::github, "The commit's message", argument, 'm'},
      {"recipe-dir", "DIR", &Settings::recipe_dir, Heading::github,
       "The folder of recipes in the repository (default: by its layout)", setting},
      {"github-wait", "TIME", &Settings::github_wait, Heading::github,
       "The longest wait for a rate limit (default: 15m)", setting},
      {"scratch", "DIR", &Settings::scratch, Heading::github,
       "For pull requests' checkouts and builds (default: ~/.cache/kiln)", setting},
      {"post", "", &Settings::post, Heading::github, "Post the report and a commit status"},

      {"json", "", &Settings::json, Heading::output, "Print one JSON object"},
      {"format", "FORMAT", &Settings::format, Heading::output,
       "For `validate`: table, json, junit or prometheus. For `report`: markdown, text, html or junit. For "
       "`plan`: table, tree or dot"},
      {"title", "TEXT", &Settings::title, Heading::output, "The title of the pull request, or of the page"},
      {"output", "FILE", &Settings::output, Heading::output, "Write it to this file, in one step"},
      {"html", "FILE", &Settings::html, Heading::output, "Also write a grid of the nodes"},
      {"report-dir", "DIR", &Settings::report_dir, Heading::output,
       "Write the reports here (default: beside the logs, in PREFIX/.kiln/runs)", setting},
      {"config", "FILE", &Settings::config, Heading::output, "Read settings from this file first"},
      {"patterns", "FILE", &Settings::patterns, Heading::output, "Read the site's own patterns for diagnosis",
       setting},
      {"summary", "stdout|stderr|none", &Settings::summary, Heading::output,
       "For `run`: where kiln's own summary goes (default: stdout)", setting},
      {"exit-code", "kiln|command", &Settings::exit_code, Heading::output,
       "For `run`: whose exit code to give when the command fails (default: kiln)", setting},
  };
  return table;
}

const Option& option_named(const std::string& name) {
  for (const auto& option : all_options()) {
    if (option.name == name) return option;
  }
  throw std::logic_error("no option " + name);
}

const Option& option_of(const Field& field) {
  for (const auto& option : all_options()) {
    if (option.field == field) return option;
  }
  throw std::logic_error("a field of Settings has no option");
}

bool Option::is_repeatable() const {
  return std::holds_alternative<Strings Settings::*>(field) ||
         std::holds_alternative<CommaList Settings::*>(field) ||
         std::holds_alternative<Paths Settings::*>(field);
}

bool Option::last_wins() const {
  return field == Field(&Settings::rules) || field == Field(&Settings::constants) ||
         field == Field(&Settings::use);
}

std::string Option::variable() const {
  return kind == Kind::setting || field == Field(&Settings::config)
             ? "KILN_" + upper(replace_all(name, "-", "_"))
             : "";
}

}  // namespace kiln::build
