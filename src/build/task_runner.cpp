#include "build/task_runner.hpp"

#include "build/module_spec.hpp"
#include "build/outdated_output.hpp"
#include "build/source/crates.hpp"
#include "build/source/patched_files.hpp"
#include "build/source/unused_files.hpp"
#include "build/step/environment.hpp"
#include "build/step/perform.hpp"
#include "build/step/superseded.hpp"
#include "recipes/easyblock/post_install.hpp"
#include "recipes/easyblock/tarball.hpp"
#include "recipes/recipe/parts.hpp"
#include "store/manifest.hpp"
#include "store/verify/checks.hpp"

namespace kiln::build {
namespace {

fs::path folder_of_install(const recipes::Easyblock& block, const recipes::Context& context) {
  return block.installs_from && is_dir(block.installs_from(context)) ? block.installs_from(context)
                                                                     : context.start_dir;
}

Result<> check_folders_apart(const std::vector<recipes::Recipe>& components) {
  std::map<std::string, const recipes::Recipe*> owners;
  for (const recipes::Recipe& part : components) {
    if (part.sources.empty() || part.unpacking.start_dir.empty() || part.unpacking.start_dir == "." ||
        contains(part.unpacking.start_dir, "%("))
      continue;
    const recipes::Recipe& owner = *owners.emplace(part.unpacking.start_dir, &part).first->second;
    const recipes::Source& first = owner.sources[0];
    const recipes::Source& second = part.sources[0];
    if (first.filename != second.filename &&
        (first.download_filename != second.download_filename || first.urls != second.urls))
      return fail(
          "the components {} and {} would unpack over each other in {}; give one another folder with an "
          "extract_cmd",
          owner.name, part.name, part.unpacking.start_dir);
  }
  return {};
}

Strings local_files_of(const recipes::Context& context) {
  Strings paths;
  for (const auto& source : context.recipe.sources) {
    for (const auto& file :
         source.folder.empty() ? std::vector<fs::path>{} : list_tree(context.build_dir / source.filename))
      paths.push_back(file.lexically_relative(context.build_dir));
  }
  return paths;
}

store::Manifest programs_of(const fs::path& tree) {
  Strings names;
  for (const char* folder : {"bin", "sbin"}) {
    for (const auto& file : list_dir(tree / folder)) names.push_back(folder / file.filename());
  }
  return store::manifest_of(tree, names);
}

void warn_of_replaced(const store::Manifest& before, const fs::path& tree, const recipes::Recipe& component,
                      ModuleJob& job) {
  Strings replaced;
  for (const auto& [name, fingerprint] : before) {
    if (store::fingerprint_of(tree / name) != fingerprint &&
        !store::is_excused(job.recipe.sanity.excused, name))
      replaced.push_back(printable(name));
  }
  if (!replaced.empty())
    job.runner.warn({"component " + component.name, probes::Status::warning,
                     "one that keeps the programs of those before it",
                     "one that has replaced " + first_few(replaced, 5),
                     "list last the one whose program should stay, and add that to the recipe's `excused`"});
}

}  // namespace

OwnTests own_tests_for(const BuildOptions& options) {
  return options.tier == recipes::Tier::none ? OwnTests::left_out : OwnTests::run;
}

TaskRunner::TaskRunner(ModuleJob& job, recipes::Context context, Checkpoint& checkpoint)
    : job_(job),
      first_context_(std::move(context)),
      checkpoint_(checkpoint),
      tests_(own_tests_for(job.session.options)) {}

recipes::Context TaskRunner::context() const {
  recipes::Context context = first_context_;
  if (!checkpoint_.start_dir.empty()) {
    context.source_dir = checkpoint_.source_dir;
    context.start_dir = checkpoint_.start_dir;
    context.sources = patched_sources(context);
  }
  return context;
}

Result<> TaskRunner::carry_out(const Result<recipes::Actions>& actions, const fs::path& tree) {
  if (!actions) return tl::unexpected(actions.error());
  return perform(*actions, job_.runner, {job_.tree(), tree, checkpoint_.adopted});
}

Result<StringMap> TaskRunner::unpack_and_patch(recipes::Context& context) {
  const recipes::Recipe& recipe = job_.recipe;
  StepRunner& runner = job_.runner;
  const std::vector<recipes::Recipe>& components = recipes::parts_of(recipe).components;
  context.source_dir = context.start_dir = context.build_dir;
  if (!recipe.sources.empty() || !components.empty()) {
    KILN_TRY(runner.step({report::Step::unpack}, [&]() -> Result<> {
      if (context.round > 0) {
        KILN_TRY(clear_away(context.build_dir));
        KILN_TRY(make_dirs(home_in(context.build_dir)));
        KILN_TRY(runner.close_folders());
      }
      context.sources = KILN_TRY(job_.files.sources_of(recipe));
      context.source_dir = KILN_TRY(unpack_sources(context, runner, context.build_dir,
                                                   job_.block.unpacks ? Extract::yes : Extract::no));
      // Components share the build folder, and all are unpacked before the first is built.
      KILN_TRY(check_folders_apart(components));
      for (const recipes::Recipe& part : components) {
        recipes::Context component = part_context(context, part);
        component.sources = KILN_TRY(job_.files.sources_of(part));
        KILN_TRY(unpack_sources(component, runner, context.build_dir, Extract::yes));
      }
      if (!recipe.sources.empty()) context.start_dir = KILN_TRY(start_dir_below(context, context.source_dir));
      return {};
    }));
  }
  Strings renewable = local_files_of(context);
  if (!recipe.patches.empty()) {
    KILN_TRY(runner.step({report::Step::patch}, [&]() -> Result<> {
      const Strings patched = KILN_TRY(files_patched_by(
          context.build_dir, [&] { return apply_patches(context, job_.files, runner, context.source_dir); }));
      append(renewable, patched);
      if (!recipes::installs_only_start_folder(recipe)) return {};
      return check_reaches_start_folder(recipe, "what is patched", patched, context.build_dir,
                                        context.start_dir, runner);
    }));
  }
  KILN_TRY(point_cargo_at_crates(context.build_dir, context.source_dir));
  return fingerprints_in(context.build_dir, renewable);
}

// The patches go onto a fresh copy of the sources, so one that fails leaves the build as it was.
Result<> TaskRunner::renew_sources(const FolderHistory& history, const std::vector<Task>& tasks,
                                   Resumption& resumption) {
  const fs::path built = job_.build_dir();
  const ScratchDir scratch = KILN_TRY(ScratchDir::create(built, ".kiln-renewing-"));
  recipes::Context fresh = first_context_;
  fresh.build_dir = scratch.path();
  StringMap now = KILN_TRY(unpack_and_patch(fresh));
  const auto outdated =
      output_outdated_by({tasks, job_.recipe, history.work(), checkpoint_.failed_targets, built,
                          fresh.build_dir, files_that_differ(checkpoint_.renewable, now, fresh.build_dir)});
  if (!outdated) resumption.why_afresh = outdated.error();
  if (absolute_path(built / fresh.start_dir.lexically_relative(fresh.build_dir)) != checkpoint_.start_dir)
    resumption.why_afresh = "its start folder has changed";
  if (!resumption.why_afresh.empty()) return {};
  append(resumption.stale, *outdated);
  KILN_TRY(
      remove_tree(Checkpoint::file_in(built)));  // should kiln die halfway, the next attempt starts afresh
  const int count = KILN_TRY(restore_sources(fresh.build_dir, built));
  job_.runner.note(
      fmt::format("its sources or patches have changed: {} renewed", counted(count, "source file")));
  checkpoint_.renewable = std::move(now);
  return {};
}

Result<> TaskRunner::unpack_extension(recipes::Context& extension) {
  const recipes::Recipe& recipe = extension.recipe;
  if (!recipe.sources.empty()) {
    fs::path dir = extension.build_dir / recipe.unpacking.folder;
    // The recipe's own sources may have that name.
    if (path_exists(dir) && !path_exists(dir / recipes::kExtensionMark))
      dir = extension.build_dir / ".extensions" / recipe.name;
    KILN_TRY(remove_tree(dir));
    KILN_TRY(write_file(dir / recipes::kExtensionMark, ""));
    extension.source_dir = KILN_TRY(unpack_sources(
        extension, job_.runner, dir, recipes::easyblock_for(recipe).unpacks ? Extract::yes : Extract::no));
  } else {
    extension.source_dir = extension.start_dir;
  }
  extension.start_dir = KILN_TRY(start_dir_below(extension, extension.source_dir));
  const fs::path& top =
      extension.source_dir == extension.build_dir ? extension.start_dir : extension.source_dir;
  KILN_TRY(apply_patches(extension, job_.files, job_.runner, top));
  return point_cargo_at_crates(extension.build_dir, top);
}

Result<> TaskRunner::install_part(const Task& task, const fs::path& tree) {
  const recipes::Context whole = context();
  recipes::Context part = part_context(whole, *task.part);
  add_part_variables(part, job_.recipe, job_.session.options, job_.session.choices);
  part.sources = KILN_TRY(job_.files.sources_of(part.recipe));
  // It sees what the tree holds so far, as if its module were loaded.
  KILN_TRY(make_module_spec(job_, whole, checkpoint_.adopted, tree, {})).apply_to(part.environment);
  if (task.stage == recipes::Stage::extensions) {
    KILN_TRY(unpack_extension(part));
  } else {
    part.source_dir = part.start_dir = KILN_TRY(start_dir_below(part, part.build_dir));
    const std::size_t index = task.part - recipes::parts_of(job_.recipe).components.data();
    if (!part.recipe.patches.empty() && !has(checkpoint_.patched_components, index)) {
      KILN_TRY(apply_patches(part, job_.files, job_.runner, part.start_dir));
      checkpoint_.patched_components.push_back(index);
      KILN_TRY(checkpoint_.save(job_.build_dir(), tree));
    }
    part.sources = patched_sources(part);
  }
  const recipes::Easyblock block = recipes::easyblock_for(part.recipe);
  const std::vector<fs::path> earlier_packages = package_records_in(tree);
  const bool follows_another = task.stage != recipes::Stage::extensions &&
                               task.part != recipes::parts_of(job_.recipe).components.data();
  const store::Manifest earlier_programs = follows_another ? programs_of(tree) : store::Manifest{};
  for (const auto& step : steps_of(block, tests_)) KILN_TRY(carry_out(step.second(part), tree));
  warn_of_replaced(earlier_programs, tree, part.recipe, job_);
  KILN_TRY(remove_superseded(tree, earlier_packages));
  checkpoint_.last_dir = folder_of_install(block, part);
  return finish_install(part, part.start_dir, tree);
}

Result<> TaskRunner::finish_install(const recipes::Context& context, const fs::path& last_dir,
                                    const fs::path& tree) {
  KILN_TRY(carry_out(recipes::post_install(context, last_dir), tree));
  return apply_patches(context.recipe.post_install.patches, context, job_.files, job_.runner,
                       {context.install_dir, tree});
}

Result<> TaskRunner::run_step(report::Step kind, const recipes::Context& context, const fs::path& tree) {
  for (const auto& step : steps_of(job_.block, tests_)) {
    if (step.first == kind) KILN_TRY(carry_out(step.second(context), tree));
  }
  checkpoint_.last_dir = folder_of_install(job_.block, context);
  return {};
}

Result<> TaskRunner::run(const Task& task, const fs::path& tree) {
  recipes::Context now = context();
  now.round = task.round;
  if (task.name.kind == report::Step::unpack) {
    checkpoint_.renewable = KILN_TRY(unpack_and_patch(now));
    checkpoint_.source_dir = now.source_dir;
    checkpoint_.last_dir = checkpoint_.start_dir = now.start_dir;
    return {};
  }
  return job_.runner.step(task.name, [&]() -> Result<> {
    if (task.part != nullptr) return install_part(task, tree);
    if (task.name.kind == report::Step::postinstall) return finish_install(now, checkpoint_.last_dir, tree);
    return run_step(task.name.kind, now, tree);
  });
}

}  // namespace kiln::build
