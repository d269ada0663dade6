#include "build/step/environment.hpp"

#include <unistd.h>

#include "build/step/disk.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/toolchain/rpath.hpp"

namespace kiln::build {
namespace {

// A dependency's Python goes before the host's.
Result<> add_python_templates(const Session& session, recipes::Context& context) {
  std::string python = session.facts.software.python.path;
  std::string version = session.facts.software.python.version;
  const fs::path root = root_of(context.environment, "Python");
  const fs::path on_path = !root.empty() && is_program(root / "bin/python")
                               ? root / "bin/python"
                               : find_program("python3", context.environment["PATH"]);
  if (!on_path.empty() && on_path != find_program("python3", value_of(session.options.environment, "PATH"))) {
    python = on_path;
    version = trim(KILN_TRY(output_of({.argv = {python, "-c", "import sys; print(sys.version.split()[0])"},
                                       .environment = context.environment,
                                       .timeout = Seconds(120)})));
  }
  if (python.empty()) return fail("there is no python3; name one with --python");
  context.templates["python"] = python;
  recipes::add_dependency_templates("Python", version, context.templates);
  return {};
}

bool has_crates(const recipes::Recipe& recipe) {
  const std::vector<const recipes::Recipe*> all = recipes::with_its_parts(recipe);
  return std::any_of(all.begin(), all.end(),
                     [](const recipes::Recipe* one) { return !one->document["crates"].items.empty(); });
}

}  // namespace

Environment step_environment(const Session& session) {
  Environment environment = session.options.environment;
  for (const char* name : {"KILN_JOBS", "OMP_NUM_THREADS", "MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"})
    environment.emplace(name, std::to_string(session.options.jobs));
  // For root, tar would give an install to whoever has the number of the archive's maker.
  if (geteuid() == 0) environment.emplace("TAR_OPTIONS", "--no-same-owner");
  return environment;
}

Result<OwnFolders> OwnFolders::create(const Session& session) {
  const BuildOptions& options = session.options;
  OwnFolders folders;
  folders.environment_ = step_environment(session);
  folders.own_home_ = !options.keeps_home;
  // Not in the build folder: sockets are made there, and their paths must be short.
  if (!options.keeps_tmpdir)
    folders.environment_["TMPDIR"] =
        folders.temporary_
            .emplace(KILN_TRY(TemporaryFolder::create(temporary_folder(session.store, options), "kiln-")))
            .path();
  return folders;
}

Environment OwnFolders::environment_with(const fs::path& home) const {
  Environment environment = environment_;
  if (own_home_) environment["HOME"] = home;
  return environment;
}

Result<> OwnFolders::empty_tmpdir() const {
  for (const auto& entry : temporary_ ? list_dir(temporary_->path()) : std::vector<fs::path>{})
    KILN_TRY(remove_tree(entry));
  return {};
}

void add_recipe_variables(recipes::Context& context, const BuildOptions& options,
                          const recipes::BuildChoices& choices) {
  const recipes::Recipe& recipe = context.recipe;
  Environment& environment = context.environment;
  context.jobs = recipe.jobs_within(options.jobs);
  for (const auto& name : recipe.unwanted_variables) environment.erase(name);
  for (const auto& [name, version] : recipe.system_dependencies) {
    environment["EBROOT" + variable_stem(name)] = name;
    environment["EBVERSION" + variable_stem(name)] = version;
  }
  Environment variables =
      recipes::toolchain_variables(recipe.toolchain_request(), choices.optarch, environment);
  if (recipe.names_system_compilers) variables.insert({{"CC", "gcc"}, {"CXX", "g++"}});
  for (const auto& [name, value] : variables) {
    if (!options.environment.contains(name)) environment[name] = value;  // --keep-env wins
  }
  context.templates = recipes::cuda_templates(choices.capabilities_for(recipe));
  context.templates.insert({{"arch", recipe.architecture},
                            {"sysroot", ""},
                            {"rpath_enabled", choices.uses_rpath(recipe) ? "true" : "false"},
                            {"mpi_cmd_prefix", "mpirun -n 1"},
                            {"module_name", recipe.module()}});
  if (recipe.provides_python) {
    context.templates["python"] = context.install_dir / "bin/python";
    recipes::add_dependency_templates("Python", recipe.version, context.templates);
  }
  if (has_crates(recipe)) environment["CARGO_HOME"] = context.build_dir / recipes::kCargoHome;
}

void add_part_variables(recipes::Context& part, const recipes::Recipe& whole, const BuildOptions& options,
                        const recipes::BuildChoices& choices) {
  for (const auto& name : part.recipe.unwanted_variables) {
    if (!has(whole.unwanted_variables, name)) part.environment.erase(name);
  }
  const auto is_of_options = [](const recipes::RuleEdit& edit) { return edit.key == "toolchainopts"; };
  const std::vector<recipes::RuleEdit>& edits = part.recipe.edits;
  // An .eb file was tested with the flags that EasyBuild gives the whole of it.
  if (part.recipe.toolchain_options.stated == whole.toolchain_options.stated ||
      (recipes::is_easyconfig(whole.file) && std::none_of(edits.begin(), edits.end(), is_of_options)))
    return;
  const auto variables_of = [&](const recipes::Recipe& recipe) {
    return recipes::toolchain_variables(recipe.toolchain_request(), choices.optarch, part.environment);
  };
  const Environment usual = variables_of(whole);
  Environment own = variables_of(part.recipe);
  for (const auto& entry : usual) own.emplace(entry.first, "");
  for (const auto& [name, value] : own) {
    if (value != value_of(usual, name) && !options.environment.contains(name)) part.environment[name] = value;
  }
}

Result<> set_up_context(recipes::Context& context, const Session& session,
                        const recipes::PlannedModule& planned, const recipes::Easyblock& block) {
  const probes::CudaFacts& cuda = session.facts.cuda;
  Environment& environment = context.environment;
  if (!context.recipe.requirements["cuda"]["toolkit"].is_null() && cuda.toolkit) {
    environment["CUDA_HOME"] = cuda.toolkit_root;
    if (cuda.toolkit_root != "/usr") prepend_path(environment, "PATH", cuda.toolkit_root + "/bin");
  }
  KILN_TRY(session.store.load(planned.all_dependencies(), environment));
  add_recipe_variables(context, session.options, session.choices);
  if (session.choices.uses_rpath(context.recipe)) {
    const fs::path dir = session.options.log_dir / planned.module / "rpath";
    for (const auto& [name, script] :
         recipes::rpath_wrappers(environment["PATH"], context.install_dir, context.build_dir))
      KILN_TRY(write_file(dir / name, script, Executable::yes));
    prepend_path(environment, "PATH", dir);
  }
  return block.needs_python ? add_python_templates(session, context) : Result<>();
}

}  // namespace kiln::build
