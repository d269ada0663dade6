#include "build/install_check.hpp"

#include "build/module_spec.hpp"
#include "build/testing/sanity.hpp"
#include "store/verify/contents.hpp"

namespace kiln::build {
namespace {

Result<> check_contents(ModuleJob& job, const fs::path& tree, const Environment& loaded) {
  const store::InstallView install{job.planned.module, tree, job.tree(), job.build_dir(),
                                   job.runner.isolation_for(loaded)};
  const Strings capabilities =
      job.block.compiles_for_gpus ? job.session.choices.capabilities_for(job.recipe) : Strings{};
  for (const auto& finding :
       store::judge_contents(install, store::binaries_in(tree), loaded, capabilities,
                             job.block.prebuilt ? store::Rigour::prebuilt : store::Rigour::main_files)) {
    if (finding.status == probes::Status::failed)
      return job.runner.failed({Cause::link_error, finding.summary(), finding.advice});
    if (finding.status != probes::Status::passed) job.runner.warn(finding);
  }
  return {};
}

}  // namespace

Result<> check_install(ModuleJob& job, const recipes::Context& context, const OwnFolders& folders,
                       const fs::path& tree, Checks checks, store::InstallRecord& record) {
  const store::Store& store = job.session.store;
  StepRunner& runner = job.runner;
  const HiddenFolder build_folder(store, job.planned.module);
  TestPlace place{.scratch_root = store.beside_build_dir(job.planned.module, "check"),
                  .build_folder = &build_folder};
  runner.empty_tmp();
  runner.surroundings().no_network = false;
  runner.surroundings().writable = {job.build_dir(), place.scratch_root};
  if (value_of(context.templates, "python") == job.session.facts.software.python.path)
    record.python = job.session.facts.software.python.path;

  Result<> done = runner.step({report::Step::sanity}, [&]() -> Result<> {
    record.spec =
        KILN_TRY(make_module_spec(context, job.block, record.adopted, tree, job.planned.dependencies));
    record.tests = job.recipe.tests;
    append(record.tests, job.block.tests);
    recipes::Context for_later = context;
    for_later.templates["parallel"] = "%(parallel)s";
    for (auto& test : record.tests) test.run = KILN_TRY(for_later.expand(test.run, recipes::Quoting::shell));

    KILN_TRY(clear_away(place.scratch_root));

    place.environment = folders.environment_with(place.scratch_root / "home");
    KILN_TRY(store.load(job.planned.dependencies, place.environment));
    record.spec.apply_to(place.environment);
    KILN_TRY(build_folder.hide());
    const SanityChecks wanted = KILN_TRY(sanity_checks_of(context, job.block));
    if (const Strings missing = missing_paths(wanted.paths, tree, job.tree()); !missing.empty())
      return fail("sanity check failed: the install has no {}", join(missing, ", no "));
    KILN_TRY(check_contents(job, tree, place.environment));
    if (!wanted.scripts.empty() || !record.tests.empty()) KILN_TRY(make_dirs(place.scratch_root / "home"));
    return run_sanity_scripts(runner, wanted.scripts, place);
  });
  if (done && checks == Checks::sanity_and_tests) done = run_tests(runner, record.tests, place);
  if (auto& failure = runner.result().failure;
      failure && !failure->command.empty() && build_folder.is_hidden())
    failure->advice = trim(failure->advice +
                           "\nIt ran without the build folder, as users will; the script has that folder.");
  (void)remove_tree(place.scratch_root);
  return done;
}

}  // namespace kiln::build
