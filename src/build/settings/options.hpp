#pragma once

#include "build/settings/settings.hpp"

namespace kiln::build {

// The headings of --help, in their order.
enum class Heading {
  task,
  recipes,
  store,
  sources,
  compiling,
  steps,
  memory,
  slurm,
  node,
  fleet,
  github,
  output
};
KILN_NAMES(Heading, "What to do", "Recipes and dependencies", "The store", "Sources and the binary cache",
           "What to compile for", "How steps run", "Jobs and memory", "Slurm", "The node", "Fleets",
           "Pull requests", "Output and settings")

// One flag.
struct Option {
  // A setting can also come from its variable, a config file or a site file.
  enum class Kind { argument, setting };

  std::string name;
  std::string value;  // how --help names the value; empty for a switch
  Field field;
  Heading heading;
  std::string help;
  Kind kind = Kind::argument;
  char letter = 0;

  bool is_repeatable() const;
  // Of several rules, constants or versions the last wins, and of several folders or servers the first.
  bool last_wins() const;
  // KILN_NAME; empty if it has none.
  std::string variable() const;
};

const std::vector<Option>& all_options();
const Option& option_named(const std::string& name);
const Option& option_of(const Field& field);

// Groups that several commands share, as names separated by spaces.
inline const std::string kStoreOptions =
    "prefix installpath-software installpath-modules sourcepath buildpath module-syntax site-software group "
    "umask module-naming ";
inline const std::string kRecipeOptions = "robot constants easyblocks rules ";
inline const std::string kResolveOptions = "filter-deps hide-deps try-toolchain use ";
inline const std::string kOtherHostOptions = "facts sysroot topology ";
inline const std::string kFetchOptions = "offline mirror fallback-mirror download-attempts ";
inline const std::string kRunOptions =
    "jobs memory cgroup govern park-dir report-dir patterns keep-env tool-path probe-timeout ";
inline const std::string kCacheOptions = "cache trust ";
inline const std::string kTargetOptions = "python cuda-compute-capabilities optarch disable-rpath ";
inline const std::string kPlanOptions =
    kResolveOptions + kTargetOptions +
    "rebuild resume module-only ignore-memory-history eb accept-eula-for sandbox no-sandbox writable "
    "allow-network ";
inline const std::string kSlurmOptions =
    "slurm account partition qos gpus time sbatch-args resubmit record-wait ";
inline const std::string kFleetOptions =
    "nodes partition via fanout deadline ssh-command srun-args remote-kiln";
// Those that a Slurm job must be given again.
inline const std::string kLocalBuildOptions =
    kRecipeOptions + kStoreOptions + kFetchOptions + kPlanOptions + kRunOptions + kCacheOptions +
    "update read-only tier keep-build-dir no-namespace max-unpacked ";
inline const std::string kBuildOptions = kLocalBuildOptions + "update-lmod-cache " + kSlurmOptions;

}  // namespace kiln::build
