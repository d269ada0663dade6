#pragma once

#include <memory>
#include <set>

#include "base/environment.hpp"
#include "base/units.hpp"
#include "probes/check/os_packages.hpp"
#include "recipes/recipe/parameter.hpp"
#include "recipes/recipe/test_spec.hpp"
#include "recipes/toolchain/variables.hpp"

namespace kiln::recipes {

class EasyblockSet;
struct EasyblockKind;
struct PartsSource;

struct Dependency {
  std::string name;
  std::string version;  // empty for the newest
  std::string versionsuffix;
  std::optional<Toolchain> toolchain;  // otherwise the recipe's own, or one below it
  bool build_only = false;
  bool external = false;  // `name` is a module that the site provides
  Position where;
  bool hidden = false;
};

// A repository that kiln makes the archive of.
struct GitSource {
  std::string url;     // without the repository's name
  std::string name;    // of the repository
  std::string folder;  // at the top of the archive
  std::string commit;
  std::string tag;
  bool recursive = false;
  bool keeps_git_folder = false;
  Strings submodules;
  Strings settings;  // for `git -c`
};

struct Source {
  std::string filename;
  std::string download_filename;
  Strings urls;     // folders, tried in order
  fs::path folder;  // a local folder to copy, instead of a file
  std::string extract_cmd;
  std::optional<GitSource> git;
  std::string crate;         // its name, if it is to be unpacked where cargo finds it
  std::string alt_location;  // the software in whose folder of the recipe path it lies
  Strings checksums;         // SHA-256; any one will do
  Position where;
  bool in_collection =
      false;  // it may lie in its software's folder of the recipe path, or on EasyBuild's mirror
};

struct Patch {
  Source file;
  std::optional<int> level;
  std::string folder;   // below the sources: where to apply it, or where to copy it
  std::string options;  // for `patch`
  bool copy = false;
  bool may_rename = false;  // a `folder` that is none yet is the copy's name
};

// The folder that EasyBuild files a name under, in its collection and among sources.
inline std::string letter_folder(const std::string& name) {
  const char first = lower(name)[0];
  return {first >= 'a' && first <= 'z' ? first : '0'};
}

// Shell text around a step's command: one item for all builds, or an item for each.
struct CommandOptions {
  Strings before;
  Strings after;
};

struct Unpacking {
  std::string options;  // for tar or unzip
  std::string start_dir;
  std::string folder;                 // of an extension, below the build folder
  bool descends = false;              // through every folder that holds only another
  bool start_dir_may_be_top = false;  // it may name the folder that it is relative to
};

struct PostInstall {
  std::vector<Patch> patches;
  Strings commands;
  Strings messages;
  std::map<std::string, Strings> shebangs;  // wildcards of scripts, by language
  bool follows_install = false;             // the commands run where the last install step did
  bool links_library_folders = false;       // lib and lib64
  bool opens_to_readers = false;
};

// Each entry lists alternatives.
struct SanityPaths {
  std::vector<Strings> files;
  std::vector<Strings> dirs;
};

struct Sanity {
  std::optional<SanityPaths> paths;
  SanityPaths more_paths;
  bool needs_programs_and_libraries = false;  // without `paths`: both, and not either
  Strings commands;
  Strings more_commands;
  Strings programs;          // beside the recipe
  Strings extension_filter;  // a command, and its input
  Strings excused;           // wildcards for packages, libraries and paths of the install
};

struct Modulefile {
  std::string homepage;
  std::string description;
  std::string category;
  std::string class_folder;  // beside all/, with a link to the module; empty for none
  std::string load_message;
  std::vector<std::pair<std::string, std::string>> help;  // heading and text
  StringMap variables;
  StringMap derived_variables;  // $NAME in them is that variable when the module loads
  std::map<std::string, Strings> paths;
  StringMap separators;  // of those paths that have another than ':'
  Strings appended;      // those that go after what the variable holds
  StringMap aliases;
  Strings whatis;
  std::string unload_message;
  std::string lua_footer;
  std::string tcl_footer;
  Strings extensions;                // "numpy-1.26"
  bool paths_are_wildcards = false;  // and what does not exist is left out
  bool finds_more_paths = false;     // jars, typelibs and .pth files
};

// Shell scripts around a step, or in its place, by the step's name.
struct StepScripts {
  std::map<std::string, Strings> before;
  std::map<std::string, Strings> instead;
  std::map<std::string, Strings> after;
  std::string prelude;  // of every command
};

// What one rule did to a recipe.
struct RuleEdit {
  enum class By { own_easyblock, site_easyblock, policy };

  std::string action;
  std::string key;
  Value value;       // with the rule's place
  std::string turn;  // of the loops around it
  By by = By::own_easyblock;
};

// What a site's rules made of a recipe, besides their edits.
struct PolicyOutcome {
  Problems refusals;
  Problems passed_over;  // edits that a part cannot take, or that the easyblock replaces
  std::vector<RuleEdit>
      by_its_name;  // additions and removals of rules that name it, even those that change nothing
  std::vector<Value> templates;              // that its rules, or its easyblock's, have resolved
  std::map<std::string, Strings> removals;   // by key; they hold for what the easyblock adds too
  std::map<std::string, Strings> overruled;  // those of them that have taken something from the easyblock
  // The rules and their entries that were reached, which `easyblocks` owns, each with the turn of its loops.
  // It has the number of edits before each entry, and after each rule.
  std::map<std::pair<const Value*, std::string>, std::size_t> reached;
  std::map<std::string, Value> unedited;  // the first values of the keys that the rules have edited
  // The additions and removals at each key that the recipe is silent on. An easyblock may yet give it a
  // default.
  std::map<std::string, std::vector<RuleEdit>> awaiting_default;
};

enum class PartRole { whole, component, extension };
KILN_NAMES(PartRole, "recipe", "component", "extension")

// Which rules of its easyblock a recipe is read with. Only `applied` gives one that can be built.
// `with_usual_limits` leaves each parameter that only judges tests at its default.
enum class EasyblockRules { applied, with_usual_limits, only_of_site, left_out };

// A recipe, checked and with its dialect settled: a YAML and an .eb file that mean the same give the same
// fields.
struct Recipe {
  fs::path file;
  std::string name;
  std::string version;
  std::string versionprefix;
  std::string versionsuffix;
  std::string architecture;  // that it was read for, like x86_64
  PartRole role = PartRole::whole;
  std::string easyblock;
  std::shared_ptr<const EasyblockSet> easyblocks;
  const EasyblockKind* kind = nullptr;  // null for an easyblock that kiln lacks

  Toolchain toolchain;
  Position toolchain_where;
  std::optional<Toolchain> written_toolchain;  // when --try-toolchain has replaced it
  ToolchainOptions toolchain_options;
  bool rpath = false;
  bool names_system_compilers = false;  // CC and CXX are set with the system's toolchain too

  std::vector<Dependency> dependencies;
  StringMap planned_versions;  // for its rules: of those that it leaves open, or that --use has replaced
  bool takes_system_dependencies = false;  // when none fits its toolchain
  bool dependencies_by_file_name = false;  // their files are named for them, so the others need not be read
  bool shares_installs = false;            // any module of its name on the MODULEPATH stands for it
  bool only_by_version = false;
  bool provides_python = false;
  bool builds_in_tree = false;
  bool keeps_links = true;     // when its easyblock copies files into the install
  std::string group;           // the only one that may read the install
  std::optional<bool> hidden;  // its module

  std::vector<probes::OsDependency> os_dependencies;
  Value requirements;
  StringMap system_dependencies;  // versions by name
  Strings cuda_compute_capabilities;
  Bytes largest_job = 0;
  std::string job_peaks;  // a memory history, relative to the recipe's folder
  int max_jobs = 0;       // 0 for no limit
  std::string eula;       // that must be accepted first
  std::string deprecated;
  std::string build_message;

  std::vector<Source> sources;
  std::vector<Patch> patches;
  std::string download_instructions;
  Strings unlisted_sources;  // what else EasyBuild would download for it
  Unpacking unpacking;

  Strings unwanted_variables;
  std::size_t rounds = 1;  // how often it is built into its tree
  CommandOptions configure;
  CommandOptions build;
  CommandOptions test;
  CommandOptions install;
  StepScripts scripts;
  std::string runtest;
  std::vector<Stage> skipped;
  PostInstall post_install;
  Sanity sanity;
  std::vector<TestSpec> tests;
  Modulefile modulefile;

  Strings unsupported;  // like "the parameter 'modaliases'"; unsupported_in() adds those of its parts
  std::shared_ptr<PartsSource> parts;  // for parts_of(); null without components and extensions
  // The keys with constants and early templates resolved. They are for showing it and for its Inputs.
  Value document;
  std::shared_ptr<const Value> written;  // the keys before all that, for reread(); null in a part
  EasyblockRules easyblock_rules = EasyblockRules::applied;
  std::vector<RuleEdit> edits;
  PolicyOutcome policy;
  Value implied;  // the defaults that its dialect gives the easyblock's parameters

  // A parameter of its easyblock; empty or null when it is not set.
  const Value& value_of(const Parameter& parameter) const;
  std::string get(const TextSetting& setting, const std::string& otherwise = "") const;
  std::optional<bool> get(const FlagSetting& setting) const { return value_of(setting).as_bool(); }
  std::optional<std::int64_t> get(const NumberSetting& setting) const {
    return parse_integer(value_of(setting).text);
  }
  Strings get(const TextsSetting& setting) const { return value_of(setting).as_texts(); }
  bool is_on(const FlagSetting& setting) const { return get(setting).value_or(false); }

  int jobs_within(int most) const { return max_jobs > 0 ? std::min(max_jobs, most) : most; }
  bool depends_on(const std::string& software) const;
  // Whether a key of its own holds a template whose name starts so.
  bool uses_template(const std::string& prefix) const;
  ToolchainRequest toolchain_request() const;
  // For its sources, then for the installed tree.
  std::vector<const Patch*> all_patches() const;

  // "1.10-foss-2024a-CUDA"
  std::string full_version() const { return versionprefix + version + toolchain.label() + versionsuffix; }
  std::string variant() const { return name + versionsuffix; }
  std::string module() const { return name + "/" + full_version(); }
};

// Of the document, whatever the order of its keys.
std::string document_digest(const Value& document);

}  // namespace kiln::recipes
