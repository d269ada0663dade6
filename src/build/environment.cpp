#include "build/environment.hpp"

#include "build/rpath.hpp"
#include "build/smoke_tests.hpp"
#include "build/toolchain_variables.hpp"

namespace kiln {
namespace {

// A dependency's Python goes before the host's.
Result<> add_python_templates(const Session& session, Workspace& workspace) {
  std::string python = session.facts.software.python.path;
  std::string version = session.facts.software.python.version;
  const fs::path root = root_of(workspace.environment, "Python");
  const fs::path on_path = !root.empty() && is_program(root / "bin/python")
                               ? root / "bin/python"
                               : find_program("python3", workspace.environment["PATH"]);
  if (!on_path.empty() && on_path != find_program("python3", value_of(session.options.environment, "PATH"))) {
    python = on_path;
    version = trim(KILN_TRY(output_of({.argv = {python, "-c", "import sys; print(sys.version.split()[0])"},
                                       .environment = workspace.environment,
                                       .timeout = Seconds(120)})));
  }
  if (python.empty()) return fail("there is no python3; name one with --python");
  workspace.templates["python"] = python;
  add_dependency_templates("Python", version, workspace.templates);
  return {};
}

}  // namespace

Strings compute_capabilities_for(const Recipe& recipe, const BuildOptions& options, const Facts& facts) {
  Strings capabilities = options.cuda_compute_capabilities;
  if (capabilities.empty()) capabilities = recipe.texts("cuda_compute_capabilities");
  if (!capabilities.empty()) return capabilities;
  for (const auto& gpu : facts.cuda.devices) {
    if (!gpu.compute_capability.empty()) add_once(capabilities, gpu.compute_capability);
  }
  return capabilities;
}

int jobs_for(const Recipe& recipe, const BuildOptions& options) {
  const auto most =
      parse_integer(recipe.text(recipe.text("maxparallel").empty() ? "parallel" : "maxparallel"));
  return static_cast<int>(std::clamp<std::int64_t>(most.value_or(options.jobs), 1, options.jobs));
}

Result<> set_up_workspace(Workspace& workspace, const PlanStep& step, const Easyblock& block) {
  const Session& session = workspace.runner.session();
  const Recipe& recipe = workspace.recipe;
  const Facts& facts = session.facts;
  workspace.jobs = jobs_for(recipe, session.options);
  Environment& environment = workspace.environment = step_environment(session);
  if (!recipe.keys["requires"]["cuda"]["toolkit"].is_null() && facts.cuda.toolkit) {
    environment["CUDA_HOME"] = facts.cuda.toolkit_root;
    if (facts.cuda.toolkit_root != "/usr")
      prepend_path(environment, "PATH", facts.cuda.toolkit_root + "/bin");
  }
  KILN_TRY(session.store.load(step.all_dependencies(), environment));
  for (const auto& name : recipe.texts("unwanted_env_vars")) environment.erase(name);
  for (const auto& entry : recipe.keys["allow_system_deps"].items) {
    if (entry.items.size() != 2)
      return fail_with({{entry.where, "an entry of allow_system_deps is [name, version]"}});
    environment["EBROOT" + variable_stem(entry.items[0].text)] = entry.items[0].text;
    environment["EBVERSION" + variable_stem(entry.items[0].text)] = entry.items[1].text;
  }
  for (const auto& [name, value] : toolchain_variables(recipe, session.options.optarch, environment)) {
    if (!session.options.environment.contains(name)) environment[name] = value;  // --keep-env wins
  }
  const bool rpath = uses_rpath(recipe, session.options);
  if (rpath) KILN_TRY(wrap_linkers(workspace, session.options.log_dir / step.module / "rpath"));

  workspace.templates = cuda_templates(compute_capabilities_for(recipe, session.options, facts));
  workspace.templates["arch"] = facts.cpu.architecture;
  // Only where they are used: a resumed build starts again when its templates change.
  for (const auto& [name, value] : StringMap{{"sysroot", ""},
                                             {"rpath_enabled", rpath ? "true" : "false"},
                                             {"mpi_cmd_prefix", "mpirun -n 1"},
                                             {"module_name", step.module}}) {
    if (uses_template(recipe.keys, name)) workspace.templates[name] = value;
  }
  return block.needs_python ? add_python_templates(session, workspace) : Result<>();
}

}  // namespace kiln
