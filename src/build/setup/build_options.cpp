#include "build/setup/build_options.hpp"

#include <unistd.h>

#include "base/pattern.hpp"
#include "build/handover.hpp"
#include "build/setup/planning.hpp"
#include "build/step/sandbox.hpp"
#include "probes/cpu.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln::build {
namespace {

Environment environment_for_git(const Environment& user) {
  static const Pattern kept(
      R"(PATH|HOME|SSH_AUTH_SOCK|GIT_(SSH|SSL|CONFIG).*|SSL_CERT_(FILE|DIR)|CURL_CA_BUNDLE|(?i:(https?|all|no)_proxy))");
  Environment environment{{"GIT_TERMINAL_PROMPT", "0"}};
  for (const auto& variable : user) {
    if (kept.matches(variable.first)) environment.insert(variable);
  }
  return environment;
}

// Steps have a PATH of their own, so the program is looked up on the user's.
Result<std::string> easybuild_command(const Settings& settings) {
  const std::string command = trim(settings.eb);
  const std::string name = is_program(command) ? command : command.substr(0, command.find(' '));
  const fs::path program = find_program(name, value_of(settings.environment, "PATH"));
  if (name.empty() || program.empty())
    return settings.bad(&Settings::eb, fmt::format("there is no program '{}'", name));
  return shell_quote(program) + command.substr(name.size());
}

fs::path folder_for_logs(const Settings& settings, const store::Store& store) {
  const std::string name = fmt::format("{}-{}", compact_timestamp(), getpid());
  if (access(nearest_existing(store.state() / "runs").c_str(), W_OK) == 0)
    return store.state() / "runs" / name;
  // Anyone may test a site's installs or govern a command, without the right to write in the prefix.
  return settings.report_dir.empty() ? fs::temp_directory_path() / ("kiln-" + name) : settings.report_dir;
}

}  // namespace

Result<recipes::BuildChoices> choices_asked_for(const Settings& settings) {
  recipes::BuildChoices choices{
      .optarch = settings.optarch,
      .disable_rpath = settings.disable_rpath,
      .cuda_compute_capabilities = split(settings.cuda_compute_capabilities, ",; ")};
  if (parse_bool(settings.optarch))
    return settings.bad(&Settings::optarch, "it takes flags or GENERIC, and not true or false");
  if (lower(settings.optarch) == "generic" && settings.optarch != "GENERIC")
    return settings.bad(&Settings::optarch, "write GENERIC in capitals");
  // The compiler would get -zen3, and take that for an option of the linker.
  for (const auto& word : split(settings.optarch, ":;")) {
    if (has(probes::microarchitecture_names(), trim(word)) ||
        Pattern(R"(znver\d|native|x86-64(-v\d)?)").matches(trim(word)))
      return settings.bad(&Settings::optarch, "it takes flags like -march=znver3, and not the name of a CPU");
  }
  static const Strings families = split("GCC Intel LLVM NVHPC Clang PGI Cray Fujitsu IBMXL");
  for (const auto& entry : contains(settings.optarch, ":") ? split(settings.optarch, ";") : Strings{}) {
    const std::string family = trim(entry.substr(0, entry.find(':')));
    if (Pattern(R"([, ](GCC|Intel|LLVM|NVHPC):)").found_in(trim(entry)))
      return settings.bad(&Settings::optarch, "a ';' goes between the flags of two compilers");
    if (!trim(entry).empty() && !has(families, family))
      return settings.bad(&Settings::optarch, fmt::format("'{}' is no family of compilers; those are {}",
                                                          printable(family), join(families, ", ")));
  }
  for (const auto& capability : choices.cuda_compute_capabilities) {
    if (!recipes::is_compute_capability(capability))
      return settings.bad(&Settings::cuda_compute_capabilities,
                          fmt::format("'{}' is not a compute capability like 8.0", capability));
  }
  return choices;
}

Sandbox sandbox_asked_for(const Settings& settings) {
  if (!settings.sandbox)
    return settings.no_sandbox || settings.is_set(&Settings::sandbox) ? Sandbox::off : Sandbox::writes;
  const Statement* statement = settings.statement_of(&Settings::sandbox);
  return statement != nullptr && statement->is_implied ? Sandbox::strict : Sandbox::demanded;
}

bool steps_have_network(const Settings& settings) {
  return settings.allow_network || (!settings.offline && sandbox_asked_for(settings) < Sandbox::strict);
}

Result<BuildOptions> build_options(const Settings& settings, const store::Store& store) {
  BuildOptions options;
  options.rebuild = settings.rebuild;
  options.update = settings.update;
  options.module_only = settings.module_only;
  options.resume = settings.resume;
  options.tier = settings.tier.value_or(options.tier);
  options.ignore_memory_history = settings.ignore_memory_history;

  options.offline = settings.offline;
  options.mirrors = settings.mirror;
  options.fallback_mirror = settings.fallback_mirror.value_or("https://sources.easybuild.io");
  if (options.fallback_mirror == "none") options.fallback_mirror.clear();
  options.download_attempts = settings.download_attempts.value_or(options.download_attempts);
  options.max_unpacked = settings.max_unpacked.value_or(options.max_unpacked);
  options.for_git = environment_for_git(settings.environment);

  options.choices = KILN_TRY(choices_asked_for(settings));
  options.python_named = !settings.python.empty();
  options.used_modules = settings.use;
  options.recipe_path = recipe_folders(settings, settings.operands);
  options.filter_deps = join(settings.filter_deps, ",");
  options.accepted_eulas = settings.accept_eula_for;
  if (!settings.eb.empty()) {
    options.easybuild = KILN_TRY(easybuild_command(settings));
    options.for_easybuild = easybuild_environment(settings.environment);
  }

  options.sandbox = sandbox_asked_for(settings);
  options.no_network = !steps_have_network(settings);
  options.no_namespace = settings.no_namespace;
  options.keep_build_dir = settings.keep_build_dir;
  set_step_environment(options, settings.environment, split(join(settings.keep_env, ","), ", "),
                       {settings.tool_path.begin(), settings.tool_path.end()});
  options.writable = settings.writable;
  if (options.sandbox == Sandbox::writes) append(options.writable, kept_caches(options));
  options.patterns = KILN_TRY(diagnose::SiteRules::load(settings.patterns));
  options.log_dir = folder_for_logs(settings, store);
  return options;
}

governor::GovernorOptions governor_options(const Settings& settings, World& world, const store::Store& store,
                                           const probes::Facts& facts) {
  const int cpus = facts.cpu.usable.value_or(1);
  int jobs = settings.jobs.value_or(cpus);
  // A site's default cannot know of the allocation that this process runs in.
  if (!settings.is_flag(&Settings::jobs) && facts.cpu.usable && facts.cpu.usable_source != "machine")
    jobs = std::min(jobs, cpus);
  Paths parking;
  if (settings.park_dir.empty()) {
    const std::string temporary = value_of(settings.environment, "TMPDIR");
    parking = {is_dir(temporary) ? temporary : "/tmp", "/var/tmp", store.state()};
  } else if (settings.park_dir != "none") {
    parking = {settings.expand(settings.park_dir)};
  }
  return {governor::choose_budget(settings.memory, facts.memory),
          jobs,
          cpus,
          settings.govern,
          settings.cgroup,
          parking,
          [&world](const std::string& text) { world.warn(text); }};
}

}  // namespace kiln::build
