#include "build/setup/slurm_options.hpp"

#include <cmath>

#include "base/installation.hpp"
#include "base/pattern.hpp"
#include "build/settings/options.hpp"
#include "build/setup/build_options.hpp"

namespace kiln::build {
namespace {

Result<int> job_minutes(const Settings& settings) {
  const std::string& text = settings.time;
  if (text.empty()) return 0;
  // Slurm reads a bare number as minutes, and kiln's other options as seconds.
  if (parse_number(text))
    return settings.bad(&Settings::time, fmt::format("'{0}' needs a unit, like {0}m", text));
  if (const auto minutes = parse_slurm_minutes(text)) return *minutes;
  const auto time = parse_duration(text);
  if (!time) return settings.bad(&Settings::time, time.error().message);
  return static_cast<int>(std::min(std::ceil(time->count() / 60), 1e8));
}

Result<JobRequest> job_request(const Settings& settings) {
  JobRequest request{.gpus = settings.gpus,
                     .account = settings.account,
                     .partition = settings.partition,
                     .qos = settings.qos};
  if (!Pattern(R"((([\w.-]+:)?\d{1,6})?)").matches(request.gpus))
    return settings.bad(&Settings::gpus, fmt::format("'{}' is not like 2 or a100:2", request.gpus));
  if (request.gpus == "0") request.gpus.clear();
  request.cpus = settings.jobs.value_or(0);
  request.memory = settings.memory.value_or(0);
  request.minutes = KILN_TRY(job_minutes(settings));
  if (request.memory == kUnlimited) KILN_TRY(request.add_sbatch_args("--mem=0"));
  for (const auto& args : settings.sbatch_args) {
    if (const auto added = request.add_sbatch_args(args); !added)
      return settings.bad(&Settings::sbatch_args, added.error().message);
  }
  return request;
}

}  // namespace

Strings repeated_options(const Settings& settings, const Strings& names) {
  // Each Slurm job has its own of the first four, and a mirror's URL may hold a password.
  static const std::vector<Field> left_out{&Settings::offline, &Settings::allow_network,
                                           &Settings::memory,  &Settings::report_dir,
                                           &Settings::mirror,  &Settings::fallback_mirror};
  Strings argv;
  for (const auto& name : names) {
    const Option& option = option_named(name);
    const Statement* statement = settings.statement_of(option.field);
    if (statement == nullptr || has(left_out, option.field)) continue;
    for (const auto& value : statement->values) {
      // kiln has downloaded the archives that the Slurm job needs, so that only has to know that there is a
      // cache.
      const bool is_remote_cache = option.field == Field(&Settings::cache) && contains(value, "://");
      append(argv, option.value.empty() ? Strings{fmt::format("--{}={}", name, value)}
                                        : Strings{"--" + name, is_remote_cache ? "https://" : value});
    }
  }
  return argv;
}

Result<std::optional<SlurmOptions>> slurm_options(const Settings& settings, const std::string& command,
                                                  const Strings& repeated) {
  if (!settings.slurm) {
    // As settings they wait for a build that needs them; as flags they show that --slurm was meant.
    for (const auto& name : split(kSlurmOptions)) {
      const Field& field = option_named(name).field;
      if (field != Field(&Settings::slurm) && settings.is_flag(field))
        return settings.bad(field, "it needs --slurm");
    }
    return std::nullopt;
  }
  // The sources are fetched before a Slurm job starts, which by itself is no reason to cut its steps off.
  const bool has_network = steps_have_network(settings);
  SlurmOptions options{
      .command = {own_binary(), command, "--offline", fmt::format("--allow-network={}", has_network)},
      .operands = settings.operands,
      .working_dir = fs::current_path()};
  append(options.command, repeated_options(settings, repeated));
  options.request = KILN_TRY(job_request(settings));
  options.resubmissions = settings.resubmit.value_or(options.resubmissions);
  options.record_wait = settings.record_wait.value_or(options.record_wait);
  return options;
}

}  // namespace kiln::build
