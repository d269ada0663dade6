#include "build/module_only.hpp"

#include <unistd.h>

#include "base/json.hpp"
#include "base/yaml.hpp"
#include "build/install_check.hpp"
#include "build/step/disk.hpp"
#include "recipes/plan/key_inputs.hpp"
#include "store/kept_files.hpp"
#include "store/verify/audience.hpp"

namespace kiln::build {
namespace {

// The install's files are still from what they were built from, and only its module and checks are new.
recipes::Inputs with_new_module(recipes::Inputs built, const recipes::Inputs& now) {
  std::erase_if(built.items, [&](const recipes::Input& input) {
    const recipes::Input* today = now.find(input.kind, input.part, input.name);
    return (today == nullptr ? input : *today).stage >= recipes::Stage::environment;
  });
  std::copy_if(now.items.begin(), now.items.end(), std::back_inserter(built.items),
               [](const recipes::Input& input) { return input.stage >= recipes::Stage::environment; });
  return built;
}

// The bill of materials reads the licence from the keys that the install has kept.
Result<std::string> with_new_description(const ModuleJob& job, const fs::path& file) {
  const auto describes = [&](const Value& key) {
    return recipes::stage_of_key(key.key, job.recipe) == recipes::Stage::description;
  };
  auto kept = read_yaml(file);
  if (!kept) return fail_with({kept.error()});
  Value& keys = *kept;
  std::erase_if(keys.items, describes);
  std::copy_if(job.recipe.document.items.begin(), job.recipe.document.items.end(),
               std::back_inserter(keys.items), describes);
  return job.text_to_keep(keys);
}

// A module may be new, but may not say something else of the files than was true when they were built.
Result<> check_fits_files(ModuleJob& job, const store::Tree& files, const store::InstallRecord& before,
                          const store::ModuleSpec& now) {
  const auto refuse = [&](const std::string& why) {
    const Fault fault{Cause::unknown, "a new module would not fit the install: " + why,
                      "kiln build --rebuild " + job.planned.module};
    return job.runner.failing_step(report::Step::module, fault);
  };
  const std::string list = "EBEXTSLIST" + variable_stem(now.name);
  if (const std::string old = value_of(before.spec.variables, list);
      !old.empty() && old != value_of(now.variables, list))
    return refuse("it has the extensions " + old);
  Strings gone = before.spec.dependencies;
  std::erase_if(gone, [&](const std::string& module) { return has(now.dependencies, module); });
  const fs::path old_place = store::moved_from(before, job.tree());
  if (gone.empty() && old_place.empty()) return {};
  for (const auto& [name, elf] : files.binaries) {
    if (!gone.empty()) return refuse(fmt::format("{} was built with {}", name, join(gone, ", ")));
    for (const auto& dir : elf.run_path) {
      if (is_within(dir, old_place.parent_path().parent_path()))
        return refuse(fmt::format("{} takes its libraries from {}", name, dir));
    }
  }
  return {};
}

Result<> renew_record(ModuleJob& job, store::InstallRecord& record, StringMap& kept) {
  const OwnFolders folders = KILN_TRY(OwnFolders::create(job.session));
  const fs::path home = job.session.store.beside_build_dir(job.planned.module, "check") / "home";
  const recipes::Context context = KILN_TRY(job.first_context(folders.environment_with(home)));
  const store::InstallRecord before = record;
  const auto built = store::load_inputs(job.tree());
  // An install must not count as current that has never met its new tests.
  const auto tests_in = [](const recipes::Inputs& inputs) {
    return inputs.value_of(recipes::InputKind::key, "", "tests");
  };
  const bool has_new_tests =
      built && !record.inputs.empty() && tests_in(*built) != tests_in(job.inputs(*built));
  store::Tree files = store::read_tree(job.session.store, job.tree());
  KILN_TRY(check_install(job, context, folders, files,
                         has_new_tests ? Checks::sanity_and_tests : Checks::sanity, record));
  KILN_TRY(check_fits_files(job, files, before, record.spec));
  if (!before.python.empty()) record.python = before.python;
  record.install_dir = job.tree();
  record.module_class = job.recipe.modulefile.class_folder;
  if (record.inputs.empty() || !built) return {};
  const recipes::Inputs now = job.inputs(*built);
  const recipes::Inputs inputs = with_new_module(*built, now);
  std::vector<recipes::InputChange> changes = recipes::changes_between(inputs, now);
  std::erase_if(changes, [](const recipes::InputChange& change) {
    return !has(std::array{recipes::InputKind::key, recipes::InputKind::file, recipes::InputKind::revision},
                change.input.kind);
  });
  if (!changes.empty())
    job.runner.warn({"recipe of " + job.planned.module, probes::Status::warning, "changes only to its module",
                     "a change of " + recipes::describe(changes),
                     "kiln build --rebuild " + job.planned.module});
  record.inputs = inputs.digest();
  record.inputs_for_dependents = inputs.digest_for_dependents();
  kept = {{store::kInputsFile, document_text(inputs)},
          {store::kept_name(job.session.store, "module-recipe" / job.recipe.file.filename(), job.recipe.file),
           job.recipe_text}};
  if (const auto keys =
          with_new_description(job, store::record_file(job.tree()).replace_filename("resolved.yaml")))
    kept["resolved.yaml"] = *keys;
  return {};
}

}  // namespace

Result<> write_module_again(ModuleJob& job) {
  const store::Store& store = job.session.store;
  const fs::path tree = job.tree();
  if (!is_dir(tree)) return fail("--module-only needs an install, and there is none in {}", tree.string());
  const bool has_record = store.has_tree(job.planned.module);
  if (job.handed_over && !has_record)
    return fail("only EasyBuild can write this module; run it with --module-only");
  store::InstallRecord record = has_record ? KILN_TRY(store::load_record(tree)) : job.new_record({});
  StringMap kept;
  const bool renews = job.session.options.module_only;
  const bool moves = store.hierarchical && record.place.level.empty();
  if (store.hierarchical) record.place = job.planned.place;
  if (renews)
    record.hidden = job.recipe.hidden.value_or(job.is_hidden() ||
                                               (record.hidden && job.session.options.site_file.empty()));
  if (renews && !job.handed_over) KILN_TRY(renew_record(job, record, kept));
  kept = with_package_checks(job, kept);
  if (renews && job.recipe.group != store::group_of(tree)) kept[store::kGroupFile] = job.recipe.group;
  if (renews && job.handed_over && record.recipe_digest != recipes::document_digest(job.recipe.document))
    job.runner.warn({"recipe of " + job.planned.module, probes::Status::warning,
                     "the one that EasyBuild wrote its module from",
                     "a changed one, so the module is the old one",
                     "kiln build --rebuild " + job.planned.module});
  return job.runner.step({report::Step::module}, [&]() -> Result<> {
    if (renews && !job.recipe.group.empty()) {
      const store::Sharing closed = KILN_TRY(store.sharing.only_for(job.recipe.group));
      KILN_TRY(closed.apply_to(tree));
    }
    KILN_TRY(store.write_module(record));
    if (!renews && !moves) return {};
    const fs::path own = store::record_file(tree).parent_path();
    Result<> saved = store::save_record(
        tree, record,
        is_file(store::manifest_file(tree)) ? std::nullopt : std::optional(store::manifest_of(tree)), kept,
        own);
    if (saved && renews) saved = store.sharing.close_record(own, job.recipe.group);
    if (saved || access(nearest_existing(own).c_str(), W_OK) == 0) return saved;
    job.runner.warn({"install record", probes::Status::warning, "one that can be written",
                     "a read-only install",
                     "the module is new, but builds on top of it go by the old record"});
    return {};
  });
}

}  // namespace kiln::build
