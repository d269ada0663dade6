#include "build/module_only.hpp"

#include <unistd.h>

#include "base/json.hpp"
#include "build/install_check.hpp"

namespace kiln {
namespace {

// The install's files are still from what they were built from, and only its module and checks are new.
Inputs with_new_module(Inputs built, const Inputs& now) {
  std::erase_if(built.items, [](const Input& input) { return input.stage >= Stage::environment; });
  std::copy_if(now.items.begin(), now.items.end(), std::back_inserter(built.items),
               [](const Input& input) { return input.stage >= Stage::environment; });
  return built;
}

Result<> renew_record(ModuleJob& job, InstallRecord& record, StringMap& kept) {
  const OwnFolders folders = KILN_TRY(OwnFolders::create(job.session, job.recipe));
  const fs::path dir = job.build_dir();
  Context context{.recipe = job.recipe,
                  .install_dir = job.tree(),
                  .build_dir = dir,
                  .source_dir = dir,
                  .start_dir = dir,
                  .environment = folders.environment_with(
                      job.session.store.beside_build_dir(job.step.module, "check") / "home")};
  KILN_TRY(set_up_context(context, job.session, job.step, job.block));
  const std::string python = record.python;
  KILN_TRY(check_install(job, context, folders, job.tree(), Checks::sanity, record));
  if (!python.empty()) record.python = python;
  record.install_dir = job.tree();
  record.module_class = job.recipe.modulefile.class_folder;
  const auto built = load_inputs(job.tree());
  if (record.inputs.empty() || !built) return {};
  const Inputs inputs = with_new_module(*built, job.inputs());
  record.inputs = inputs.digest();
  record.inputs_for_dependents = inputs.digest_for_dependents();
  kept = {{kInputsFile, json_text(with_schema(inputs), 1) + "\n"},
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
  if (renews && !job.handed_over) KILN_TRY(renew_record(job, record, kept));
  return job.runner.step({Step::module}, [&]() -> Result<> {
    KILN_TRY(store.write_module(record));
    if (!renews) return {};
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
