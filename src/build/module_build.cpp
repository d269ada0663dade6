#include "build/module_build.hpp"

#include <span>

#include "base/installation.hpp"
#include "base/json.hpp"
#include "base/sha256.hpp"
#include "build/digest.hpp"
#include "build/environment.hpp"
#include "build/fetch.hpp"
#include "build/handover.hpp"
#include "build/module_spec.hpp"
#include "build/parts_build.hpp"
#include "build/patched_files.hpp"
#include "build/post_install.hpp"
#include "build/sanity.hpp"
#include "build/shebang.hpp"
#include "build/smoke_tests.hpp"
#include "build/sources.hpp"
#include "recipe/parameters.hpp"
#include "store/lock.hpp"

namespace kiln {
namespace {

std::size_t rounds_of(const Recipe& recipe) {
  std::size_t rounds = 1;
  for (const auto& options : recipe.keys.items) {
    if (repeats_the_build(options.key) && options.is_list()) rounds = std::max(rounds, options.items.size());
  }
  return rounds;
}

std::string module_class_of(const Recipe& recipe) {
  const std::string stated = recipe.text("moduleclass").empty() ? "base" : recipe.text("moduleclass");
  return recipe.follows_easybuild && stated != "all" && module_part_fault(stated).empty() ? stated : "";
}

std::string stage_name(const std::string& name, const std::string& inputs) {
  return name + " " + sha256_of_text(inputs);
}

// The next files, as many as `recipe` has sources and patches.
std::vector<fs::path> take_files(const Recipe& recipe, std::span<const fs::path>& files) {
  const auto own = files.first(recipe.sources.size() + recipe.patches.size());
  files = files.subspan(own.size());
  return {own.begin(), own.end()};
}

}  // namespace

Work work_for(const PlanStep& step, const Store& store, const BuildOptions& options) {
  if (!step.recipe) return Work::nothing;
  if (options.module_only) return step.requested || !step.installed ? Work::write_module : Work::nothing;
  if (step.requested &&
      (options.rebuild || (options.resume && Checkpoint::exists(store.build_dir(step.module)))))
    return Work::build;
  if (!store.has_tree(step.module)) return step.installed ? Work::nothing : Work::build;
  return store.has_module_file(step.module, store.syntax) ? Work::nothing : Work::write_module;
}

ModuleBuild::ModuleBuild(const Session& session, const PlanStep& step, ModuleResult& result)
    : session_(session),
      step_(step),
      recipe_(*step.recipe),
      work_(work_for(step, session.store, session.options)),
      handed_over_(!reasons_for_handover(recipe_, session.store).empty()),
      block_(easyblock_for(recipe_)),
      runner_(session, result),
      workspace_{recipe_, runner_, session.store.tree(step.module), session.store.build_dir(step.module)} {}

Result<> ModuleBuild::fetch() {
  const Fetcher fetcher(recipe_, session_.store, session_.options);
  if (work_ != Work::build || fetcher.needs().empty()) return {};
  return runner_.step("fetch", [&]() -> Result<> {
    for (const auto& source : fetcher.needs()) {
      const auto file = fetcher.obtain(source, [&](const std::string& line) { runner_.log(line); });
      if (!file && handed_over_ && !session_.options.offline) continue;  // EasyBuild knows more servers
      if (!file) return runner_.failed(file.error().cause, file.error().message, file.error().advice);
      files_.push_back(*file);
    }
    return {};
  });
}

Result<> ModuleBuild::prepare() {
  workspace_.start_dir = workspace_.build_dir;
  KILN_TRY(set_up_workspace(workspace_, step_, block_));
  return make_dirs(workspace_.build_dir);
}

Result<Strings> ModuleBuild::unpack_and_patch(Workspace& workspace) {
  const Parts parts = parts_of(recipe_);
  workspace.source_dir = workspace.build_dir;
  if (!recipe_.sources.empty() || !parts.components.empty()) {
    KILN_TRY(runner_.step("unpack", [&]() -> Result<> {
      KILN_TRY(clear_away(workspace.build_dir));
      workspace.source_dir = KILN_TRY(unpack_sources(workspace, workspace.build_dir));
      auto files = std::span<const fs::path>(files_).subspan(workspace.files.size());
      for (const auto& component : parts.components) {
        KILN_TRY(unpack_sources(
            KILN_TRY(part_workspace(workspace, parts, component, take_files(component, files))),
            workspace.build_dir, Unpacking::always));
      }
      if (!recipe_.sources.empty())
        workspace.start_dir = KILN_TRY(start_dir_below(workspace, workspace.source_dir));
      return {};
    }));
  }
  Strings patched;
  if (recipe_.patches.empty()) return patched;
  KILN_TRY(runner_.step("patch", [&]() -> Result<> {
    patched = KILN_TRY(files_patched_by(workspace.build_dir,
                                        [&] { return apply_patches(workspace, workspace.source_dir); }));
    return {};
  }));
  return patched;
}

// The patches go onto a fresh copy of the sources, so one that fails leaves the build as it was.
Result<> ModuleBuild::take_changed_patches() {
  if (checkpoint_.stages.empty()) return {};
  const std::string stage = stage_name("unpack", inputs_of("unpack", workspace_));
  if (checkpoint_.stages[0] == stage) return {};
  const auto start_afresh = [&](const std::string& why) -> Result<> {
    session_.observer.note(step_.module, why + ", so it starts afresh");
    checkpoint_.stages.clear();
    return {};
  };
  if (rounds_of(recipe_) > 1 || !recipe_.keys["components"].items.empty() ||
      checkpoint_.unpatched != digest_without_patches(workspace_))
    return start_afresh("what it is built from has changed");
  const ScratchDir scratch = KILN_TRY(ScratchDir::create(workspace_.build_dir, ".patching-"));
  Workspace fresh = workspace_;
  fresh.build_dir = fresh.start_dir = scratch.path();
  const Strings patched = KILN_TRY(unpack_and_patch(fresh));
  append(checkpoint_.patched, patched);
  // Build tools do not notice that, and would go on linking its object.
  if (any_file_gone(checkpoint_.patched, fresh.build_dir, workspace_.build_dir))
    return start_afresh("the change of patches removes a file");
  // Should kiln die halfway, the next attempt compares the files again, whatever the patches are by then.
  checkpoint_.stages = {"unpack unfinished"};
  KILN_TRY(checkpoint_.save(workspace_.build_dir));
  const int count = KILN_TRY(restore_sources(fresh.build_dir, workspace_.build_dir));
  session_.observer.note(step_.module,
                         fmt::format("the patches have changed: {} renewed, and what was built is kept",
                                     counted(count, "source file")));
  checkpoint_.stages = {stage};
  checkpoint_.patched = patched;
  return checkpoint_.save(workspace_.build_dir);
}

Result<> ModuleBuild::install_parts() {
  const Parts parts = parts_of(recipe_);
  auto files = std::span<const fs::path>(files_).subspan(workspace_.files.size());
  for (const auto& [list, install] :
       {std::pair{&parts.components, &install_component}, {&parts.extensions, &install_extension}}) {
    for (const Recipe& part : *list) {
      const std::vector<fs::path> own = take_files(part, files);
      const auto action = [&, run = install]() -> Result<> {
        Workspace workspace = KILN_TRY(part_workspace(workspace_, parts, part, own));
        return run(workspace);
      };
      const std::string name = "install " + part.name;
      KILN_TRY(resumable(name, json_text(part.keys) + identity_of_patches(part, own),
                         [&] { return runner_.step(name, action); }));
    }
  }
  return {};
}

Result<> ModuleBuild::resumable(const std::string& name, const std::string& inputs,
                                const std::function<Result<>()>& action) {
  const std::string stage = stage_name(name, inputs);
  if (stages_passed_ < checkpoint_.stages.size() && checkpoint_.stages[stages_passed_] == stage) {
    session_.observer.note(step_.module, name + " is done already");
    runner_.result().resumed = true;
    workspace_.start_dir = checkpoint_.start_dir;
    workspace_.source_dir = checkpoint_.source_dir;
    workspace_.adopted = checkpoint_.adopted;
    ++stages_passed_;
    return name == "unpack" ? refresh_local_sources(workspace_) : Result<>();
  }
  checkpoint_.stages.resize(stages_passed_);
  KILN_TRY(checkpoint_.save(workspace_.build_dir));
  KILN_TRY(action());
  checkpoint_.stages.push_back(stage);
  checkpoint_.start_dir = workspace_.start_dir;
  checkpoint_.source_dir = workspace_.source_dir;
  checkpoint_.adopted = workspace_.adopted;
  ++stages_passed_;
  return checkpoint_.save(workspace_.build_dir);
}

Result<> ModuleBuild::compile_and_install(Transaction& transaction) {
  const auto run_step = [&](const std::string& name, const Easyblock::Step& action) -> Result<> {
    if (!action) return {};
    return resumable(name, inputs_of(name, workspace_),
                     [&] { return runner_.step(name, [&] { return action(workspace_); }); });
  };
  const auto unpack_afresh = [&]() -> Result<> {
    checkpoint_.patched = KILN_TRY(unpack_and_patch(workspace_));
    checkpoint_.unpatched = digest_without_patches(workspace_);
    return {};
  };
  for (workspace_.round = 0; workspace_.round < rounds_of(recipe_); ++workspace_.round) {
    KILN_TRY(resumable("unpack", inputs_of("unpack", workspace_), unpack_afresh));
    KILN_TRY(run_step("configure", block_.configure));
    KILN_TRY(run_step("build", block_.build));
    if (session_.options.tier != "none") KILN_TRY(run_step("runtest", block_.test));
    KILN_TRY(transaction.open_tree());
    workspace_.tree = transaction.new_tree();
    KILN_TRY(run_step("install", block_.install));
  }
  KILN_TRY(install_parts());
  return has_post_install(recipe_) ? run_step("postinstall", post_install) : Result<>();
}

InstallRecord ModuleBuild::new_record() const {
  return {.module = step_.module,
          .installed_at = timestamp_now(),
          .kiln_version = kiln_version(),
          .host = session_.facts.host,
          .microarchitecture = session_.facts.cpu.microarchitecture,
          .recipe_file = recipe_.file,
          .recipe_digest = recipe_digest(recipe_),
          .files_digest = files_digest(recipe_),
          .optarch = recipe_.toolchain.is_system() ? "" : session_.options.optarch,
          .build_dependencies = step_.build_dependencies,
          .cuda_compute_capabilities = compute_capabilities_for(recipe_, session_.options, session_.facts),
          .adopted = workspace_.adopted,
          .module_class = module_class_of(recipe_),
          .spec = {.name = recipe_.name, .version = recipe_.version, .dependencies = step_.dependencies},
          .tests = recipe_.tests};
}

Result<InstallRecord> ModuleBuild::check_install(const fs::path& tree) {
  const Facts& facts = session_.facts;
  InstallRecord record = new_record();
  append(record.tests, block_.tests);
  workspace_.tree = tree;
  if (value_of(workspace_.templates, "python") == facts.software.python.path)
    record.python = facts.software.python.path;
  KILN_TRY(runner_.step("sanity", [&]() -> Result<> {
    record.spec = KILN_TRY(make_module_spec(workspace_, tree, step_.dependencies, block_.program_dirs));
    Workspace for_later = workspace_;
    for_later.templates["parallel"] = "%(parallel)s";
    for (auto& test : record.tests) test.run = KILN_TRY(for_later.expand(test.run, Quoting::shell));
    // Without the build dependencies, as a user will have it.
    loaded_ = step_environment(session_);
    KILN_TRY(session_.store.load(step_.dependencies, loaded_));
    record.spec.apply_to(loaded_);
    return check_sanity(workspace_, block_, loaded_);
  }));
  return record;
}

// EasyBuild writes its module into the build folder, so that it too appears only with the commit.
Result<> ModuleBuild::hand_over() {
  const Store& store = session_.store;
  KILN_TRY(clear_away(workspace_.build_dir));
  KILN_TRY(make_dirs(workspace_.build_dir));
  runner_.jobs().dir = fs::weakly_canonical(workspace_.build_dir);
  if (store.hierarchical)
    return runner_.step("easybuild", [&] { return run_easybuild(runner_, step_, store.modules); });
  // It removes the install's folder, which it could not do to a mount point.
  const auto transaction =
      KILN_TRY(Transaction::begin(store, step_.module, step_.all_dependencies(), Transaction::Start::empty,
                                  Transaction::Namespaces::never));
  KILN_TRY(transaction->open_tree());
  const fs::path modules = workspace_.build_dir / "modules";
  KILN_TRY(runner_.step("easybuild", [&] { return run_easybuild(runner_, step_, modules); }));
  return runner_.step("module", [&]() -> Result<> {
    InstallRecord record = new_record();
    const std::string extension = store.syntax == ModuleSyntax::lua ? ".lua" : "";
    record.foreign_module[extension] = KILN_TRY(read_file(modules / "all" / (step_.module + extension)));
    return transaction->commit(record);
  });
}

Result<> ModuleBuild::build() {
  if (handed_over_) return hand_over();
  if (const std::string message = trim(recipe_.text("build_info_msg")); !message.empty())
    session_.observer.note(step_.module, message);
  if (session_.options.resume) checkpoint_ = KILN_TRY(Checkpoint::load(workspace_.build_dir));
  if (!is_dir(session_.store.beside_tree(step_.module, "new"))) checkpoint_.forget_from("install");
  if (checkpoint_.stages.empty()) KILN_TRY(clear_away(workspace_.build_dir));
  KILN_TRY(prepare());
  runner_.jobs().dir = fs::weakly_canonical(workspace_.build_dir);
  std::span<const fs::path> files(files_);
  workspace_.files = take_files(recipe_, files);
  KILN_TRY(take_changed_patches());
  const bool resuming = checkpoint_.stages.size() > 1;  // unpacking puts nothing in the tree
  const auto transaction =
      KILN_TRY(Transaction::begin(session_.store, step_.module, step_.all_dependencies(),
                                  resuming ? Transaction::Start::from_failed_tree : Transaction::Start::empty,
                                  session_.options.namespaces));
  runner_.install_through(transaction.get());
  KILN_TRY(compile_and_install(*transaction));
  for (const auto& script : KILN_TRY(relay_long_shebangs(transaction->new_tree(), session_.store.software)))
    runner_.log("kiln: moved the interpreter to the second line of " + script);
  const InstallRecord record = KILN_TRY(check_install(transaction->new_tree()));
  KILN_TRY(run_tests(runner_, record.tests, loaded_, workspace_.build_dir));
  return runner_.step("module", [&] { return transaction->commit(record); });
}

Result<> ModuleBuild::build_and_learn() {
  const fs::path file = session_.store.history_file(recipe_.variant());
  JobContext& jobs = runner_.jobs();
  jobs.version = recipe_.version;
  const auto stored = MemoryHistory::load(file);  // preflight has warned of one that cannot be read
  jobs.known = stored.value_or(MemoryHistory{});
  Result<> built = build();
  if (built) (void)remove_tree(Checkpoint::file_in(workspace_.build_dir));
  if (auto& failure = runner_.result().failure) failure->resumable = !checkpoint_.stages.empty();
  // Only a whole build shows which of the old jobs are gone.
  const bool whole = built && !session_.options.resume;
  if (!stored || (jobs.learned.heaviest().empty() && (!whole || jobs.known.heaviest().empty()))) return built;
  if (whole) jobs.known = {};
  jobs.known.update(jobs.learned);
  if (const auto saved = jobs.known.save(file); !saved)
    session_.observer.note(step_.module, saved.error().message);
  return built;
}

Result<> ModuleBuild::rewrite_module() {
  const fs::path& tree = workspace_.install_dir;
  if (!is_dir(tree)) return fail("--module-only needs an install, and there is none in {}", tree.string());
  std::optional<InstallRecord> stored;
  if (session_.store.has_tree(step_.module)) stored = KILN_TRY(load_record(tree));
  if (handed_over_ && !stored) return fail("only EasyBuild can write this module; run it with --module-only");
  if (session_.options.module_only && !handed_over_) {
    KILN_TRY(prepare());
    if (stored) workspace_.adopted = stored->adopted;
    const InstallRecord fresh = KILN_TRY(check_install(tree));
    stored = stored.value_or(fresh);
    stored->spec = fresh.spec;
    stored->tests = fresh.tests;
  }
  return runner_.step("module", [&]() -> Result<> {
    KILN_TRY(session_.store.write_module(stored.value()));
    return session_.options.module_only
               ? save_record(tree, *stored,
                             is_file(manifest_file(tree)) ? std::nullopt : std::optional(manifest_of(tree)))
               : Result<>();
  });
}

void ModuleBuild::run() {
  ModuleResult& result = runner_.result();
  const auto locked_work = [&]() -> Result<> {
    const ModuleLock lock =
        KILN_TRY(ModuleLock::take(session_.store, step_.module, [&](const std::string& holder) {
          session_.observer.note(step_.module, "waiting for " + holder);
        }));
    runner_.hold(lock.descriptor());
    KILN_TRY(recover_module(session_.store, step_.module));
    const Work work =
        work_for(step_, session_.store, session_.options);  // another kiln may have done it meanwhile
    if (work == Work::nothing) {
      result.already_installed = true;
      result.reason = "installed meanwhile by another kiln";
      return {};
    }
    KILN_TRY(work == Work::build && work_ == Work::build ? build_and_learn() : rewrite_module());
    if (!session_.options.keep_build_dir) (void)remove_tree(workspace_.build_dir);
    result.status = "success";
    return {};
  };
  Result<> done;
  try {
    done = locked_work();
  } catch (const std::exception& error) {  // from std::filesystem; it must not end the other builds' threads
    done = fail("{}", error.what());
  }
  runner_.install_through(nullptr);
  runner_.hold(-1);
  if (!done && !result.failure) (void)runner_.step("prepare", [&]() -> Result<> { return done; });
}

}  // namespace kiln
