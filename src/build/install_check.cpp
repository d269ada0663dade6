#include "build/install_check.hpp"

#include "base/pattern.hpp"
#include "base/shell_text.hpp"
#include "build/checkpoint.hpp"
#include "build/closed_recipe.hpp"
#include "build/module_spec.hpp"
#include "build/step/disk.hpp"
#include "build/testing/claims.hpp"
#include "build/testing/footer.hpp"
#include "build/testing/overwritten.hpp"
#include "build/testing/requirements.hpp"
#include "build/testing/sanity.hpp"
#include "build/testing/stand_ins.hpp"
#include "recipes/recipe/lost_inputs.hpp"
#include "recipes/recipe/parts.hpp"
#include "store/contents/find_packages.hpp"
#include "store/verify/checks.hpp"
#include "store/verify/dependencies.hpp"
#include "store/verify/runnable.hpp"

namespace kiln::build {
namespace {

// The first that has failed fails the step. Any other that has not passed is a warning.
Result<> heed(const probes::Findings& findings, Cause cause, StepRunner& runner) {
  for (const auto& finding : findings) {
    if (finding.status == probes::Status::failed)
      return runner.failed({cause, finding.summary(), finding.advice});
    if (finding.status != probes::Status::passed) runner.warn(finding);
  }
  return {};
}

probes::Finding judge_module_values(const store::ModuleSpec& spec, const fs::path& build_dir,
                                    const Strings& excused) {
  StringMap values = spec.variables;
  values.insert(spec.derived_variables.begin(), spec.derived_variables.end());
  values.insert(spec.aliases.begin(), spec.aliases.end());
  for (const auto& [name, folders] : spec.paths) values[name] = join(folders, ":");
  Strings faults;
  for (const auto& [name, value] : values) {
    if (contains(value, build_dir.native()) && !has(excused, name))
      faults.push_back("its module has it in " + name);
  }
  return store::finding_of("build folder", "an install that does not need it", faults, {}, "it needs none",
                           "install what it needs from there; or add that name to the recipe's `excused`");
}

// What the install is for: those that its recipe asks for or is named after, and where their links lead.
std::set<std::string> named_files(const ModuleJob& job, const store::Tree& files) {
  std::set<std::string> named;
  const auto add = [&](const std::string& name) {
    std::error_code missing;
    named.insert(fs::relative(files.root / name, files.root, missing));
  };
  const recipes::SanityPaths checked = job.recipe.sanity.paths.value_or(recipes::SanityPaths{});
  for (const Strings& names : checked.files) std::for_each(names.begin(), names.end(), add);
  for (const auto& entry : files.binaries) {
    if (store::is_named_like(job.planned.module, entry.first)) named.insert(entry.first);
  }
  for (const auto& entry : files.links) {
    if (store::is_named_like(job.planned.module, entry.first)) add(entry.first);
  }
  return named;
}

store::Readers readers_of(const ModuleJob& job) {
  return store::readers_of(job.tree().parent_path(), current_umask() | (job.recipe.group.empty() ? 0 : 0007));
}

// A static library or a header leaves no trace of its folder, so the paths that the build was given count
// too.
void add_paths_of_commands(const ModuleJob& job, const Strings& stores, const Environment& building,
                           store::Uses& uses) {
  static const Pattern builds(
      "(pre)?(config|build|install)opts|toolchainopts|(configure|build|install)_?cmds?|cmds_map|.*_step|step_"
      "prelude");
  // Such a command may be there to get rid of that path.
  static const Pattern only_names(R"((^|[\s(])(sed|perl|grep|patchelf|diff|cmp)\s)");
  std::string text;
  for (const recipes::Recipe* one : recipes::with_its_parts(job.recipe)) {
    for (const Value& key : one->document.items) {
      if (!builds.matches(key.key)) continue;
      for (const Value& item : key.key.ends_with("_step") ? key.items : std::vector{key}) {
        if (item.key != "test") text += without_comments(recipes::all_text_of(item)) + "\n";
      }
    }
  }
  text = replace_all(replace_all(text, "%(installdir)s/..", job.tree().native() + "/.."), "&&", "\n");
  for (const auto& [name, root] : building) {
    if (name.starts_with("EBROOT"))
      text = replace_all(replace_all(text, "$" + name + "/..", root + "/.."), "${" + name + "}/..",
                         root + "/..");
  }
  for (const auto& line : split(text, "\n")) {
    for (const auto& word : only_names.found_in(line) ? Strings{} : split(line, " \t'\"<>|&;`,:=")) {
      const std::string path = fs::path(word).lexically_normal();
      for (const auto& software : stores) {
        const std::size_t at = path.find(software);
        const Strings below = at == path.npos ? Strings{} : split(path.substr(at + software.size()), "/)");
        if (below.size() < 2 || below[0] == job.recipe.name) continue;
        // Where the install's files have it too, they show better whether it is used.
        const std::string module = below[0] + "/" + below[1];
        if (std::ranges::none_of(uses.ways, [&](const auto& way) { return has(way.first, module); }))
          uses.ways[Strings{module}] = {"its recipe has " + path.substr(at), true};
      }
    }
  }
}

Result<> check_contents(ModuleJob& job, const store::Tree& files, const Environment& building,
                        const Environment& loaded, store::InstallRecord& record) {
  store::Contents& contents = record.contents.emplace(
      store::contents_of(job.session.store, job.planned.module, files, loaded, record.spec));
  add_crates_of_recipe(job.recipe, contents.packages);
  record.excused = excused_in(job.recipe);
  record.spec.extensions = extensions_to_declare(job.recipe, contents.packages);
  KILN_TRY(heed(judge_versions(job.recipe, job.block, contents.packages, store::perl_distributions_in(files)),
                Cause::version_mismatch, job.runner));
  KILN_TRY(heed({judge_overwritten(files, record.excused)}, Cause::version_mismatch, job.runner));
  KILN_TRY(heed({judge_module_values(record.spec, job.build_dir(), record.excused)}, Cause::link_error,
                job.runner));
  const store::Store& store = job.session.store;
  const mode_t umask = store.read_only || !job.recipe.group.empty() ? 0022 : store.sharing.umask.value_or(0);
  KILN_TRY(heed({store::judge_modes(files, record.excused, umask)}, Cause::permission, job.runner));

  store::InstallView install{job.planned.module,
                             files,
                             job.tree(),
                             job.build_dir(),
                             job.runner.isolation_for(loaded),
                             record.excused,
                             named_files(job, files)};
  install.hidden_build_dir = store.hidden_build_dir(job.planned.module);
  // With the store's own umask, what a group may use is yet to be opened to all.
  install.readers =
      std::min(readers_of(job), store.sharing.umask ? store::Readers::group : store::Readers::everyone);
  KILN_TRY(heed({store::judge_access(install, split(value_of(loaded, "PATH"), ":"), current_umask())},
                Cause::permission, job.runner));
  install.readers = readers_of(job);
  const Strings capabilities =
      job.block.compiles_for_gpus ? job.session.choices.capabilities_for(job.recipe) : Strings{};
  const store::Rigour rigour = job.block.prebuilt ? store::Rigour::prebuilt : store::Rigour::main_files;
  KILN_TRY(heed(store::judge_contents(install, loaded, capabilities, rigour, &job.unbound_symbols),
                Cause::link_error, job.runner));
  store::Uses uses;
  if (!contents.uses.empty()) uses = store::uses_of(store, job.planned.module, files, loaded, record.spec);
  add_paths_of_commands(job, files.stores, building, uses);
  KILN_TRY(heed(store::judge_dependencies(store, install, record, uses, loaded), Cause::missing_dependency,
                job.runner));
  if (job.block.prebuilt) return {};
  std::vector<fs::path> build_only;
  for (const auto& module : job.planned.build_dependencies) {
    if (!has(contents.uses, module)) build_only.push_back(store.usable_tree(module));
  }
  return heed({judge_stand_ins(install, building, loaded, build_only)}, Cause::link_error, job.runner);
}

// A test may add files, as programs do with their caches. What it has tested must be what users get.
Result<> run_tests_that_keep_install(ModuleJob& job, const store::Tree& files, const TestPlace& place,
                                     const store::InstallRecord& record) {
  const store::Manifest before =
      record.tests.empty() ? store::Manifest{} : store::manifest_of(files.root, files.names);
  Result<> done = run_tests(job.runner, record.tests, place);
  const store::Manifest after = before.empty() ? before : store::manifest_of(files.root, files.names);
  Strings changed;
  for (const auto& [name, fingerprint] : before) {
    if (value_of(after, name) != fingerprint && !name.ends_with(".pyc") &&
        !store::is_excused(record.excused, name))
      changed.push_back(printable(name));
  }
  if (changed.empty()) return done;
  KILN_TRY(place.build_folder->show());
  KILN_TRY(remove_tree(Checkpoint::file_in(job.build_dir())));  // a resumed build would keep the damage
  if (!done) return done;
  return job.runner.step({report::Step::tests}, [&]() -> Result<> {
    return job.runner.failed({Cause::test_failure, "a test has changed or removed " + first_few(changed, 5),
                              "let it work on a copy; or add the file to the recipe's `excused`"});
  });
}

Result<> load_easybuilds_module(const ModuleJob& job, const fs::path& modules, Environment& environment) {
  const store::Store& store = job.session.store;
  const std::string& module = job.planned.module;
  if (store.hierarchical) {
    Strings all = job.planned.dependencies;
    all.push_back(module);
    return store.load(all, environment);
  }
  store::ModuleTool tool = store.tool;
  tool.module_path.insert(tool.module_path.begin(), store.module_path());
  return tool.load({job.is_hidden() ? store::hidden_name(module) : module}, modules / "all", environment);
}

// kiln cannot tell whether an easyblock that it lacks has compiled anything. These files show signs of that.
std::set<std::string> files_linked_here(const ModuleJob& job, const store::Tree& files) {
  const store::Store& store = job.session.store;
  std::set<std::string> of_build_dependencies;
  for (const auto& module : job.planned.build_dependencies) {
    for (const auto& library : glob_paths(store.usable_tree(module), "lib*/*.so*"))
      of_build_dependencies.insert(library.filename());
  }
  std::set<std::string> linked;
  for (const auto& [name, elf] : files.binaries) {
    if (store::has_run_path_into(elf, store.software) ||
        std::any_of(elf.libraries.begin(), elf.libraries.end(),
                    [&](const std::string& library) { return of_build_dependencies.contains(library); }))
      linked.insert(name);
  }
  return linked;
}

}  // namespace

Result<> check_handed_over(ModuleJob& job, const store::Tree& files, const fs::path& modules) {
  const store::Store& store = job.session.store;
  const HiddenFolder build_folder(store, job.planned.module);
  TestPlace place{step_environment(job.session), store.beside_build_dir(job.planned.module, "check"),
                  &build_folder};
  place.environment["HOME"] = place.scratch_root / "home";
  job.runner.surroundings().writable = {job.build_dir(), place.scratch_root};
  Result<> done = job.runner.step({report::Step::sanity}, [&]() -> Result<> {
    const store::Packages packages = store::packages_in(files);
    KILN_TRY(heed(judge_versions(job.recipe, job.block, packages), Cause::version_mismatch, job.runner));
    KILN_TRY(clear_away(place.scratch_root));
    KILN_TRY(make_dirs(place.scratch_root / "home"));
    KILN_TRY(load_easybuilds_module(job, modules, place.environment));
    KILN_TRY(build_folder.hide());
    store::InstallView install{job.planned.module,
                               files,
                               job.tree(),
                               job.build_dir(),
                               job.runner.isolation_for(place.environment),
                               excused_in(job.recipe)};
    const bool is_known = job.recipe.kind != nullptr;
    install.vital = named_files(job, files);
    install.readers = readers_of(job);
    install.hidden_build_dir = store.hidden_build_dir(job.planned.module);
    if (!is_known) install.vital.merge(files_linked_here(job, files));
    const store::Rigour rigour =
        is_known && !job.block.prebuilt ? store::Rigour::main_files : store::Rigour::prebuilt;
    KILN_TRY(heed(store::judge_contents(install, place.environment, {}, rigour, &job.unbound_symbols),
                  Cause::link_error, job.runner));
    const store::Uses uses = store::uses_of(store, job.planned.module, files, place.environment, {});
    KILN_TRY(heed(store::judge_dependencies(store, install, job.new_record({}), uses, place.environment),
                  Cause::missing_dependency, job.runner));
    const store::PackageChecks asked = package_checks_for(
        job.recipe, recipes::PipCheck::none, "", store::python_of_users(place.environment, store.software));
    if (!packages.empty()) job.package_checks = store::text_of(asked);
    KILN_TRY(check_python_requirements(job.runner, install, asked, packages, place));
    return check_other_requirements(job.runner, install, packages, place);
  });
  (void)remove_tree(place.scratch_root);
  return done;
}

StringMap with_results_of_checks(const ModuleJob& job, StringMap kept) {
  if (job.unbound_symbols) kept[store::kUnboundSymbolsFile] = *job.unbound_symbols;
  return with_package_checks(job, std::move(kept));
}

StringMap with_package_checks(const ModuleJob& job, StringMap kept) {
  if (job.package_checks) kept[store::kPackageChecksFile] = *job.package_checks;
  return kept;
}

Result<> check_install(ModuleJob& job, const recipes::Context& context, const OwnFolders& folders,
                       store::Tree& files, Checks checks, store::InstallRecord& record) {
  const fs::path& tree = files.root;
  const store::Store& store = job.session.store;
  StepRunner& runner = job.runner;
  const HiddenFolder build_folder(store, job.planned.module);
  TestPlace place{.scratch_root = store.beside_build_dir(job.planned.module, "check"),
                  .build_folder = &build_folder};
  runner.empty_tmp();
  KILN_TRY(folders.empty_tmpdir());
  runner.surroundings().no_network = false;
  runner.surroundings().writable = {job.build_dir(), place.scratch_root};
  if (value_of(context.templates, "python") == job.session.facts.software.python.path)
    record.python = job.session.facts.software.python.path;

  bool runs_commands = true;
  Result<> done = runner.step({report::Step::sanity}, [&]() -> Result<> {
    record.spec = KILN_TRY(make_module_spec(job, context, record.adopted, tree, job.planned.dependencies));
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
    KILN_TRY(check_contents(job, files, context.environment, place.environment, record));
    const store::Packages& packages = record.contents->packages;
    runs_commands = !wanted.scripts.empty() || !record.tests.empty() || !packages.empty() ||
                    !store::footer_in(store.syntax, record.spec).empty() ||
                    job.block.pip_check != recipes::PipCheck::none;
    if (runs_commands) KILN_TRY(make_dirs(place.scratch_root / "home"));
    store::PackageChecks asked =
        package_checks_for(job.recipe, job.block.pip_check, value_of(context.templates, "python"),
                           record.spec.paths.contains("PYTHONPATH") || packages.empty()
                               ? store::python_of_users(place.environment, store.software)
                               : "");
    // They quote the recipe.
    if (!has_closed_file(job.recipe, store)) asked.loads = wanted.loads;
    std::erase_if(asked.loads,
                  [&](const std::string& script) { return contains(script, job.build_dir().native()); });
    if (!packages.empty() || !asked.loads.empty()) job.package_checks = store::text_of(asked);
    const store::InstallView install{job.planned.module, files, job.tree(), {}, {}, record.excused};
    KILN_TRY(check_python_requirements(runner, install, asked, packages, place));
    KILN_TRY(run_sanity_scripts(runner, wanted.scripts, place));
    if (const Strings missing = missing_paths(wanted.paths, tree, job.tree()); !missing.empty())
      return fail("sanity check failed: its commands have removed the {}", join(missing, ", the "));
    KILN_TRY(check_footer(runner, record,
                          {folders.environment_with(place.scratch_root / "home"), place.scratch_root}));
    KILN_TRY(check_origins(runner, context, wanted.imports, files, packages, place));
    return check_other_requirements(runner, install, packages, place);
  });
  if (done && checks == Checks::sanity_and_tests)
    done = run_tests_that_keep_install(job, files, place, record);
  if (auto& failure = runner.result().failure;
      failure && !failure->command.empty() && build_folder.is_hidden())
    failure->advice = trim(failure->advice +
                           "\nIt ran without the build folder, as users will; the script has that folder.");
  (void)remove_tree(place.scratch_root);
  if (done && runs_commands) files.names = store::names_in(tree);
  return done;
}

}  // namespace kiln::build
