#include "build/from_cache.hpp"

#include "build/cache/cache.hpp"
#include "build/install_check.hpp"
#include "build/source/unpack.hpp"
#include "store/verify/checks.hpp"

namespace kiln::build {
namespace {

// The plan foresaw what lies below it, and that may have turned out otherwise.
Result<> check_still_fits(const ModuleJob& job, const CacheEntry& entry) {
  if (const recipes::Inputs now = job.inputs(entry.inputs); now.digest() != entry.inputs.digest())
    return fail("its Inputs differ in {}", recipes::describe(recipes::changes_between(entry.inputs, now)));
  for (const auto& [module, version] : adopted_versions(job.session.store, job.planned.all_dependencies())) {
    if (value_of(entry.adopted, module) != version)
      return fail("it was built when {} stood for version {}, and here that is {}", module,
                  printable(value_of(entry.adopted, module)), version);
  }
  return {};
}

// A build only warns when a plugin lacks a library. An archive may lack none that it had where it was built.
Result<> check_lacks_no_more(const probes::Findings& findings, const CacheEntry& entry) {
  for (const probes::Finding& finding : findings) {
    if (finding.subject != probes::Subject::libraries) continue;
    if (finding.status == probes::Status::unknown) return fail("on this system {}", finding.found);
    if (const auto more = entry.new_among(finding.lacks); !more.empty())
      return fail("on this system {}", more[0].text());
  }
  return {};
}

// Takes the record's folder out of an unpacked tree, and returns what a new record keeps of it.
Result<StringMap> take_provenance(const fs::path& tree) {
  const fs::path own = store::record_file(tree).parent_path();
  StringMap kept;
  for (const auto& file : list_tree(own)) {
    if (is_file(file) && file != store::record_file(tree) && file != store::manifest_file(tree))
      kept[file.lexically_relative(own)] = KILN_TRY(read_file(file));
  }
  KILN_TRY(remove_tree(own));
  return kept;
}

// EasyBuild wrote its module and ran its checks, so only its libraries can be checked here.
Result<> check_handed_over(ModuleJob& job, const store::Tree& files, Environment environment) {
  KILN_TRY(job.session.store.load(job.planned.dependencies, environment));
  for (const char* dir : {"lib", "lib64"}) prepend_path(environment, "LD_LIBRARY_PATH", job.tree() / dir);
  const store::InstallView install{job.planned.module, files, job.tree(), job.build_dir(),
                                   job.runner.isolation_for(environment)};
  for (const auto& finding : store::judge_contents(install, environment, {}, store::Rigour::prebuilt)) {
    if (finding.status != probes::Status::passed) job.runner.warn(finding);
  }
  return {};
}

Result<> install_archive(ModuleJob& job, const CacheEntry& entry, const fs::path& archive,
                         store::Transaction& transaction) {
  StepRunner& runner = job.runner;
  store::InstallRecord built;
  StringMap kept;
  KILN_TRY(runner.step({report::Step::unpack, "archive"}, [&]() -> Result<> {
    const fs::path tree = transaction.new_tree();
    const auto unpacked = unpack_install(archive, tree, job.session.options.max_unpacked);
    if (!unpacked)
      return fail("cannot unpack the archive: {}",
                  replace_all(unpacked.error().message, "the build folder", "its folder"));
    if (fs::is_symlink(store::record_file(tree).parent_path()))
      return fail("the archive has a link in place of its record");
    built = KILN_TRY(store::load_record(tree));
    if (built.module != entry.module || built.inputs != entry.inputs.digest())
      return fail("the archive holds another install than its entry says");
    kept = KILN_TRY(take_provenance(tree));
    return transaction.open_tree();
  }));
  store::InstallRecord record = job.new_record(entry.inputs);
  record.host = built.host;
  record.microarchitecture = built.microarchitecture;
  record.foreign_module = built.foreign_module;
  record.built_on = built.built_on;
  const OwnFolders folders = KILN_TRY(OwnFolders::create(job.session));
  Environment environment = folders.environment_with(archive.parent_path());
  store::Tree files = store::read_tree(job.session.store, transaction.new_tree());
  if (built.foreign_module.empty() && !job.handed_over) {
    const recipes::Context context = KILN_TRY(job.first_context(environment));
    KILN_TRY(check_install(job, context, folders, files, Checks::sanity_and_tests, record));
  } else if (built.foreign_module.empty() || job.session.store.hierarchical) {
    return fail("its module was written for another kind of tree, or by another easyblock");
  } else {
    KILN_TRY(runner.step({report::Step::sanity}, [&] { return check_handed_over(job, files, environment); }));
  }
  KILN_TRY(check_lacks_no_more(runner.result().warnings, entry));
  runner.surroundings().transaction = nullptr;
  return runner.step({report::Step::module}, [&] {
    return transaction.commit(record, files.names, with_package_checks(job, kept), job.recipe.group);
  });
}

}  // namespace

Result<> install_from_cache(ModuleJob& job, const CacheEntry& entry) {
  const store::Store& store = job.session.store;
  const BuildOptions& options = job.session.options;
  const std::string& module = job.planned.module;
  const ScratchDir scratch =
      KILN_TRY(ScratchDir::create(store.builds, store.beside_build_dir(module, "archive-").filename()));
  const fs::path archive = scratch.path() / entry.archive_name();
  KILN_TRY(take_archive(entry, store, archive));
  KILN_TRY(check_still_fits(job, entry));
  KILN_TRY(make_dirs(job.build_dir()));
  using enum store::Transaction::Way;
  const bool has_mounts = options.guard == Isolation::Guard::mounts || !options.no_namespace;
  auto transaction = KILN_TRY(store::Transaction::begin(store, module, job.planned.all_dependencies(),
                                                        store::Transaction::Start::empty,
                                                        has_mounts ? view_if_rebuilding : in_place));
  job.runner.surroundings().transaction = transaction.get();
  Result<> done = install_archive(job, entry, archive, *transaction);
  job.runner.surroundings().transaction = nullptr;
  transaction.reset();
  // Nothing of an archive is worth resuming.
  if (!store::is_being_installed(store, module)) (void)remove_tree(store.beside_tree(module, "new"));
  (void)remove_tree(job.build_dir());
  return done;
}

}  // namespace kiln::build
