#pragma once

#include <variant>

#include "base/names.hpp"
#include "base/process.hpp"
#include "base/value.hpp"
#include "recipes/recipe/test_spec.hpp"
#include "store/modulefile.hpp"

namespace kiln::build {

enum class ModuleNaming { flat, hierarchical };
KILN_NAMES(ModuleNaming, "flat", "hierarchical")
enum class SummaryPlace { out, err, none };
KILN_NAMES(SummaryPlace, "stdout", "stderr", "none")
enum class WhoseExitCode { kiln, command };
KILN_NAMES(WhoseExitCode, "kiln", "command")

using Paths = std::vector<fs::path>;
// Words that may also be given with commas between them.
struct CommaList : Strings {};

struct Settings;
template <typename... Types>
using FieldOfType = std::variant<Types Settings::*...>;
// One field of Settings, such as &Settings::jobs. Its type says how its text is read.
using Field = FieldOfType<bool, std::string, std::optional<std::string>, Strings, CommaList, fs::path, Paths,
                          std::optional<int>, std::optional<Bytes>, std::optional<Seconds>,
                          std::optional<recipes::Tier>, store::ModuleSyntax, std::optional<ModuleNaming>,
                          SummaryPlace, WhoseExitCode>;

// What was said of one option, and where.
struct Statement {
  Strings values;
  std::string origin;        // "--jobs", "KILN_JOBS" or "FILE:LINE: jobs"
  std::ptrdiff_t flags = 0;  // how many of the values stood on the command line
  bool is_implied = false;   // by the command, and not said by the user
};

// All that one run of kiln was told, from wherever. A field has the name of its option, and options.cpp says
// what each means. One that nobody has set is empty. Paths are absolute.
struct Settings {
  Strings operands;
  Environment environment;
  std::map<std::string, Statement> statements;  // by the option's name; the fields are read from these

  // What to do
  bool dry_run = false;
  bool update = false;
  bool rebuild = false;
  bool resume = false;
  bool module_only = false;
  bool locked = false;
  bool lock_only = false;
  bool prune = false;
  bool with_dependents = false;
  bool orphans = false;
  bool no_deps = false;
  bool yes = false;
  bool commands = false;
  std::optional<recipes::Tier> tier;
  Strings target;
  std::string only;
  std::string why;
  std::string depends_on;
  std::string job;

  // Recipes and dependencies
  Paths robot;
  Paths constants;
  Paths easyblocks;
  Paths rules;
  CommaList filter_deps;
  CommaList hide_deps;
  CommaList accept_eula_for;
  Strings use;
  std::string try_toolchain;
  std::string eb;

  // The store
  fs::path prefix;
  fs::path installpath_software;
  fs::path installpath_modules;
  fs::path buildpath;
  fs::path site_software;
  Paths sourcepath;
  store::ModuleSyntax module_syntax = store::ModuleSyntax::lua;
  std::optional<ModuleNaming> module_naming;
  std::string group;
  std::string umask;
  bool read_only = false;
  bool update_lmod_cache = false;

  // Sources and the binary cache
  bool offline = false;
  Strings mirror;
  Strings cache;
  std::optional<std::string> fallback_mirror;
  std::optional<int> download_attempts;
  std::optional<Bytes> max_unpacked;
  Paths trust;
  fs::path key;

  // What to compile for
  std::string optarch;
  std::string cuda_compute_capabilities;
  std::string python;
  bool disable_rpath = false;

  // How steps run
  bool sandbox = false;
  bool no_sandbox = false;
  Paths writable;
  bool allow_network = false;
  bool keep_build_dir = false;
  bool no_namespace = false;
  Strings keep_env;
  Paths tool_path;

  // Jobs and memory
  std::optional<int> jobs;
  std::optional<Bytes> memory;
  fs::path cgroup;
  Strings govern;
  std::string park_dir;
  bool ignore_memory_history = false;

  // Slurm
  bool slurm = false;
  std::string account;
  std::string partition;
  std::string qos;
  std::string gpus;
  std::string time;
  Strings sbatch_args;
  std::optional<int> resubmit;
  std::optional<Seconds> record_wait;

  // The node
  fs::path facts;
  fs::path sysroot;
  fs::path topology;
  fs::path kernel_log;
  fs::path baseline;
  fs::path state_dir;
  std::optional<Seconds> probe_timeout;
  std::optional<Seconds> load_time;
  std::optional<Seconds> deadline;
  bool learn = false;
  bool deep = false;
  bool force = false;
  bool drain = false;
  bool with_facts = false;
  std::optional<int> resume_after;

  // Fleets
  std::string nodes;
  std::string via;
  std::string ssh_command;
  std::string srun_args;
  std::string remote_kiln;
  std::string interface;
  std::string min_bandwidth;
  fs::path facts_dir;
  std::optional<int> fanout;
  bool tcp = false;

  // Pull requests
  std::string repo;
  std::string github_api;
  std::string pr;
  std::string commit;
  std::string site;
  std::optional<std::string> message;
  std::optional<std::string> recipe_dir;
  std::optional<Seconds> github_wait;
  fs::path scratch;
  bool post = false;

  // Output and settings
  bool json = false;
  std::string format;
  std::optional<std::string> title;
  fs::path output;
  fs::path html;
  fs::path report_dir;
  fs::path config;
  Paths patterns;
  SummaryPlace summary = SummaryPlace::out;
  WhoseExitCode exit_code = WhoseExitCode::kiln;

  // Sets a field from text, in place of what it had.
  Result<> state(const Field& field, Statement statement);
  // The same, as if it had been a flag.
  Result<> overrule(const Field& field, const Strings& values);
  void forget(const Field& field);

  // Null if nobody has set it.
  const Statement* statement_of(const Field& field) const;
  bool is_set(const Field& field) const { return statement_of(field) != nullptr; }
  bool is_flag(const Field& field) const { return is_set(field) && statement_of(field)->flags > 0; }
  // An error about a value that says where the value came from.
  tl::unexpected<Error> bad(const Field& field, const std::string& why) const;

  // Absolute, with ~ for the user's home.
  fs::path expand(const std::string& path) const;
  // `format` in lower case, if it is one of these. The first is the default.
  Result<std::string> format_among(const Strings& formats) const;
};

}  // namespace kiln::build
