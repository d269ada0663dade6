#include "cli/options.hpp"

#include <stdexcept>

namespace kiln {

const std::vector<Option>& all_options() {
  using enum Option::Kind;
  using enum Option::Count;
  static const std::vector<Option> table{
      {"json", "", "Print one JSON object"},
      {"config", "FILE", "Read settings from this file first"},
      {"prefix", "DIR", "The store (default: ~/.local/kiln)", setting},
      {"installpath-software", "DIR", "Where installs go (default: PREFIX/software)", setting},
      {"installpath-modules", "DIR", "Where modules go, below all/ (default: PREFIX/modules)", setting},
      {"sourcepath", "DIR", "Where sources are kept; downloads go to the first (default: PREFIX/sources)",
       setting, many},
      {"buildpath", "DIR", "Where builds run (default: PREFIX/build)", setting},
      {"module-syntax", "lua|tcl", "The language of modulefiles (default: lua)", setting},
      {"site-software", "DIR", "Another store's software folder, whose installs serve as dependencies",
       setting},
      {"robot", "DIR", "Add a folder to the recipe path", setting, many, 'r'},
      {"constants", "FILE", "Read more constants", setting, many},
      {"filter-deps", "LIST", "Leave these dependencies out, like zlib,ncurses=[6.2:6.4]", setting, many},
      {"try-toolchain", "NAME,VERSION", "Use this toolchain, or `system`, in place of the recipes' own"},
      {"why", "MODULE", "Say why this module, or any of this name, is in the plan"},
      {"eb", "COMMAND", "Hand what kiln cannot build to EasyBuild, which this command runs", setting},
      {"optarch", "FLAGS", "In place of -march=native: flags, GENERIC, or like 'GCC:-mavx2;Intel:-xAVX2'",
       setting},
      {"disable-rpath", "", "Link without RPATH", setting},
      {"accept-eula-for", "LIST", "Accept these licence agreements; each is a regular expression", setting,
       many},
      {"update-lmod-cache", "", "Refresh Lmod's spider cache after the build", setting},
      {"facts", "FILE", "Judge the node that `kiln probe --json` described"},
      {"sysroot", "DIR", "Read /proc, /sys, /etc and packages below this folder"},
      {"topology", "FILE", "Read the machine from hwloc XML"},
      {"probe-timeout", "TIME", "How long a driver may take to answer (default: 10s)", setting},
      {"offline", "", "Download nothing", setting},
      {"mirror", "URL", "Try this server before a recipe's own URLs", setting, many},
      {"download-attempts", "N", "Tries for each URL that fails in passing (default: 3)", setting},
      {"max-unpacked", "SIZE", "The most that one archive may unpack to (default: 200GiB)", setting},
      {"jobs", "N", "Jobs at once (default: the CPUs that this process may use)", setting, one, 'j'},
      {"memory", "SIZE", "The memory budget (default: the tightest of cgroup, Slurm and available memory)",
       setting},
      {"cgroup", "DIR", "Make a cgroup below this one, so that the kernel enforces the budget too", setting},
      {"govern", "PROGRAM", "Treat this program like a compiler: admit it, stop it and run it again", setting,
       many},
      {"ignore-memory-history", "", "Build even if a job of an earlier build would not fit"},
      {"resume", "", "Continue a failed or interrupted build at its step"},
      {"report-dir", "DIR", "Write the reports here (default: beside the logs, in PREFIX/.kiln/runs)",
       setting},
      {"keep-env", "NAME", "Pass this variable on to steps; wildcards work", setting, many},
      {"tool-path", "DIR", "Add a folder to the PATH of steps", setting, many},
      {"python", "PATH", "The Python to adopt and to build with, or its venv or conda folder", setting},
      {"cuda-compute-capabilities", "LIST", "What to compile GPU code for, like 8.0,9.0", setting},
      {"rebuild", "", "Build the named recipes even if they are installed"},
      {"module-only", "", "Only check the install and write its module again"},
      {"tier", "unit|model|all|none", "Which tests to run (default: unit)"},
      {"keep-build-dir", "", "Keep the build folder after a success too", setting},
      {"no-namespace", "", "Rebuild by moving the old tree aside, not in a mount namespace", setting},
      {"no-deps", "", "Leave out the tests of the module's dependencies"},
      {"learn", "", "Print the profile of this node, in place of judging it"},
      {"deep", "", "Also prove adapters, GPUs and memory by using them, and run the profile's tests"},
      {"force", "", "Run --deep even while the node has jobs"},
      {"drain", "", "Drain the node in Slurm if a check fails"},
      {"resume-after", "N", "With --drain: resume a node that kiln drained after N passes in a row"},
      {"deadline", "TIME",
       "For one node's whole validation (default: 40s with --drain; in a fleet 60s, or 15m with --deep)"},
      {"format", "FORMAT",
       "For `validate`: table, json, junit or prometheus. For `report`: markdown, text, html or junit. For "
       "`plan`: table, tree or dot"},
      {"output", "FILE", "Write it there in one step, not to standard output"},
      {"with-facts", "", "Put the node's Facts in the JSON too"},
      {"nodes", "HOSTLIST", "The nodes of a fleet, like 'gpu[001-128]'"},
      {"facts-dir", "DIR", "Save each node's Facts here (default: ./kiln-fleet-TIME)"},
      {"via", "auto|srun|ssh", "How to reach nodes (default: srun, and ssh where Slurm cannot)", setting},
      {"fanout", "N", "Nodes to ask at once (default: 32; at most 200)", setting},
      {"ssh-command", "WORDS", "Replaces ssh -o BatchMode=yes -o ConnectTimeout=10", setting},
      {"srun-args", "WORDS", "More for srun, like --account=ops", setting},
      {"remote-kiln", "PATH", "Where kiln is on the nodes (default: where it is here)", setting},
      {"baseline", "PATH", "An earlier run's Facts, to show what has changed"},
      {"html", "FILE", "Also write a grid of the nodes"},
      {"dry-run", "", "For `clean` and `report`: say what would be done, and change nothing"},
      {"slurm", "", "Build each module in a Slurm job; -j and --memory size the jobs"},
      {"account", "NAME", "The Slurm account", setting},
      {"partition", "NAME", "The Slurm partition; for `fleet run`, all its nodes", setting},
      {"qos", "NAME", "The Slurm quality of service", setting},
      {"gpus", "[TYPE:]N", "GPUs for each job (default: what its recipe requires)", setting},
      {"time", "TIME", "Each job's time limit, like 2h or 1-12:00:00 (default: the partition's)", setting},
      {"sbatch-args", "ARGS", "More arguments for sbatch", setting},
      {"resubmit", "N", "More tries for a job that runs out of memory or time (default: 2)", setting},
      {"record-wait", "TIME", "How long a finished job's files may take to show here (default: 60s)",
       setting},
      {"repo", "OWNER/NAME", "The recipe repository on GitHub", setting},
      {"github-api", "URL", "For Enterprise Server: https://HOST/api/v3", setting},
      {"github-wait", "TIME", "The longest wait for a rate limit (default: 15m)", setting},
      {"scratch", "DIR", "For pull requests' checkouts and builds (default: ~/.cache/kiln)", setting},
      {"pr", "N", "Post the report to this pull request"},
      {"commit", "SHA", "For `pr test`: refuse any other head. For `report`: the commit that was built"},
      {"post", "", "Post the report and a commit status"},
      {"yes", "", "Build the pull request without asking", argument, one, 'y'},
      {"title", "TEXT", "The pull request's title"},
      {"message", "TEXT", "The commit's message", argument, one, 'm'},
      {"recipe-dir", "DIR", "The folder of recipes in the repository (default: by its layout)", setting},
      {"only", "MODULE", "Build just this module of the plan; its dependencies must be installed"},
  };
  return table;
}

const Option& option_named(const std::string& name) {
  for (const auto& option : all_options()) {
    if (option.name == name) return option;
  }
  throw std::logic_error("no option " + name);
}

}  // namespace kiln
