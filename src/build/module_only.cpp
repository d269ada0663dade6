#include "build/module_only.hpp"

#include <unistd.h>

#include "base/json.hpp"
#include "build/install_check.hpp"
#include "verify/contents.hpp"

namespace kiln {
namespace {

// The install's files are still from what they were built from, and only its module and checks are new.
Inputs with_new_module(Inputs built, const Inputs& now) {
  std::erase_if(built.items, [](const Input& input) { return input.stage >= Stage::environment; });
  std::copy_if(now.items.begin(), now.items.end(), std::back_inserter(built.items),
               [](const Input& input) { return input.stage >= Stage::environment; });
  return built;
}

// A module may be new, but may not say something else of the files than was true when they were built.
Result<> check_fits_files(ModuleJob& job, const InstallRecord& before, const ModuleSpec& now) {
  const auto refuse = [&](const std::string& why) {
    const Fault fault{Cause::unknown, "a new module would not fit the install: " + why,
                      "kiln build --rebuild " + job.step.module};
    return job.runner.failing_step(Step::module, fault);
  };
  const std::string list = "EBEXTSLIST" + variable_stem(now.name);
  if (const std::string old = value_of(before.spec.variables, list);
      !old.empty() && old != value_of(now.variables, list))
    return refuse("it has the extensions " + old);
  Strings gone = before.spec.dependencies;
  std::erase_if(gone, [&](const std::string& module) { return has(now.dependencies, module); });
  const fs::path old_place = moved_from(before, job.tree());
  if (gone.empty() && old_place.empty()) return {};
  for (const auto& [name, elf] : binaries_in(job.tree())) {
    if (!gone.empty()) return refuse(fmt::format("{} was built with {}", name, join(gone, ", ")));
    for (const auto& dir : elf.run_path) {
      if (is_within(dir, old_place.parent_path().parent_path()))
        return refuse(fmt::format("{} takes its libraries from {}", name, dir));
    }
  }
  return {};
}

Result<> renew_record(ModuleJob& job, InstallRecord& record, StringMap& kept) {
  const OwnFolders folders = KILN_TRY(OwnFolders::create(job.session, job.recipe));
  const fs::path home = job.session.store.beside_build_dir(job.step.module, "check") / "home";
  const Context context = KILN_TRY(job.first_context(folders.environment_with(home)));
  const InstallRecord before = record;
  KILN_TRY(check_install(job, context, folders, job.tree(), Checks::sanity, record));
  KILN_TRY(check_fits_files(job, before, record.spec));
  if (!before.python.empty()) record.python = before.python;
  record.install_dir = job.tree();
  record.module_class = job.recipe.modulefile.class_folder;
  const auto built = load_inputs(job.tree());
  if (record.inputs.empty() || !built) return {};
  const Inputs now = job.inputs(*built);
  const Inputs inputs = with_new_module(*built, now);
  std::vector<InputChange> changes = changes_between(inputs, now);
  std::erase_if(changes, [](const InputChange& change) {
    return !has(std::array{InputKind::key, InputKind::file, InputKind::revision}, change.input.kind);
  });
  if (!changes.empty())
    job.runner.warn({"recipe of " + job.step.module, Status::warning, "changes only to its module",
                     "a change of " + describe(changes), "kiln build --rebuild " + job.step.module});
  record.inputs = inputs.digest();
  record.inputs_for_dependents = inputs.digest_for_dependents();
  kept = {{kInputsFile, document_text(inputs)},
          {"module-recipe" / job.recipe.file.filename(), job.recipe_text}};
  return {};
}

}  // namespace

Result<> write_module_again(ModuleJob& job) {
  const Store& store = job.session.store;
  const fs::path tree = job.tree();
  if (!is_dir(tree)) return fail("--module-only needs an install, and there is none in {}", tree.string());
  const bool has_record = store.has_tree(job.step.module);
  if (job.handed_over && !has_record)
    return fail("only EasyBuild can write this module; run it with --module-only");
  InstallRecord record = has_record ? KILN_TRY(load_record(tree)) : job.new_record({});
  StringMap kept;
  const bool renews = job.session.options.module_only;
  const bool moves = store.hierarchical && record.place.level.empty();
  if (store.hierarchical) record.place = job.step.place;
  if (renews) record.hidden = job.recipe.hidden.value_or(record.hidden || job.step.hidden);
  if (renews && !job.handed_over) KILN_TRY(renew_record(job, record, kept));
  if (renews && job.handed_over && record.recipe_digest != document_digest(job.recipe.document))
    job.runner.warn(
        {"recipe of " + job.step.module, Status::warning, "the one that EasyBuild wrote its module from",
         "a changed one, so the module is the old one", "kiln build --rebuild " + job.step.module});
  return job.runner.step({Step::module}, [&]() -> Result<> {
    KILN_TRY(store.write_module(record));
    if (!renews && !moves) return {};
    const fs::path own = record_file(tree).parent_path();
    Result<> saved = save_record(
        tree, record, is_file(manifest_file(tree)) ? std::nullopt : std::optional(manifest_of(tree)), kept,
        own);
    if (saved || access(nearest_existing(own).c_str(), W_OK) == 0) return saved;
    job.runner.warn({"install record", Status::warning, "one that can be written", "a read-only install",
                     "the module is new, but builds on top of it go by the old record"});
    return {};
  });
}

}  // namespace kiln
