#include "build/step/options.hpp"

#include "base/pattern.hpp"
#include "base/secrets.hpp"

namespace kiln::build {

recipes::BuildChoices BuildOptions::choices_on(const probes::Facts& facts) const {
  recipes::BuildChoices all = choices;
  all.microarchitecture = facts.cpu.microarchitecture.empty() ? facts.cpu.model : facts.cpu.microarchitecture;
  all.node_capabilities = facts.cuda.compute_capabilities();
  all.python = trim(facts.software.python.path + " " + facts.software.python.version);
  return all;
}

std::string search_path_of_steps(Strings tool_dirs) {
  tool_dirs.emplace_back("/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin");
  return join(tool_dirs, ":");
}

void set_step_environment(BuildOptions& options, const Environment& user, const Strings& keep,
                          const Strings& tool_dirs) {
  static const Strings always{
      "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};
  const auto is_kept = [&](const std::string& name) {
    return std::any_of(keep.begin(), keep.end(),
                       [&](const std::string& glob) { return glob_matches(glob, name); });
  };

  options.environment = {
      {"PATH", search_path_of_steps(tool_dirs)}, {"LANG", "C.UTF-8"}, {"PYTHONNOUSERSITE", "1"}};
  options.choices.tool_path = join(tool_dirs, ":");
  for (const auto& [name, value] : without_token(user)) {
    if (!has(always, name) && !is_kept(name)) continue;
    options.environment[name] = value;
    // These say who builds and where, and not what is built.
    if (!has(always, name) && !names_a_secret(name) && !lower(name).ends_with("_proxy") &&
        !name.starts_with("SLURM"))
      options.choices.variables[name] = value;
  }
  options.keeps_home = is_kept("HOME");
  options.keeps_tmpdir = is_kept("TMPDIR") && user.contains("TMPDIR");
}

}  // namespace kiln::build
