#include "build/native_build.hpp"

#include <span>

#include "base/permissions.hpp"
#include "build/added_extensions.hpp"
#include "build/install_check.hpp"
#include "build/named_files.hpp"
#include "build/resume.hpp"
#include "build/step/dependency_watch.hpp"
#include "build/step/disk.hpp"
#include "build/step/environment.hpp"
#include "build/step/execute_bits.hpp"
#include "build/step/pth_files.hpp"
#include "build/step/shebang.hpp"
#include "build/step/stale_bytecode.hpp"
#include "build/step/users_home.hpp"
#include "build/task_runner.hpp"
#include "build/testing/sanity.hpp"
#include "recipes/plan/key_inputs.hpp"

namespace kiln::build {
namespace {

// A shorter build is not worth the wait for its files to reach the disk.
constexpr double kSecondsWorthKeeping = 60;

class NativeBuild {
 public:
  NativeBuild(ModuleJob& job, const OwnFolders& folders, const recipes::Context& context)
      : job_(job),
        options_(job.session.options),
        folders_(folders),
        inputs_(job.inputs()),
        tasks_(tasks_of(job.recipe, job.block, own_tests_for(options_))),
        history_(job.build_dir()),
        task_runner_(job, context, checkpoint_) {
    for (Task& task : tasks_) task.shell_text = with_home_spelt_out(task.shell_text, options_);
  }

  Result<> run() {
    const StringMap provenance = KILN_TRY(job_.provenance(inputs_));
    const bool extends = keep_only_new_extensions();
    const Resumption resumption = KILN_TRY(resume_or_start(options_.resume && !extends));
    const auto transaction = KILN_TRY(
        store::Transaction::begin(job_.session.store, job_.planned.module, job_.planned.all_dependencies(),
                                  resumption.keeps_tree ? store::Transaction::Start::from_failed_tree
                                                        : store::Transaction::Start::empty,
                                  way()));
    job_.runner.surroundings().transaction = transaction.get();
    store::InstallRecord record = job_.new_record(inputs_);
    Result<> built = job_.runner.close_folders();
    if (built && extends) built = copy_install(transaction->new_tree());
    if (built) built = build_and_check(resumption.first, *transaction, record);
    job_.runner.surroundings().transaction = nullptr;
    if (!built) return tl::unexpected(built.error());
    record.installed_at = timestamp_now();
    KILN_TRY(job_.runner.step({report::Step::module}, [&] {
      return transaction->commit(record, files_.names, with_results_of_checks(job_, provenance),
                                 job_.recipe.group);
    }));
    KILN_TRY(remove_tree(Checkpoint::file_in(job_.build_dir())));
    return remove_tree(FolderHistory::file_in(job_.build_dir()));
  }

  // After a failure.
  void leave_for_resuming() {
    auto& failure = job_.runner.result().failure;
    if (!failure || !path_exists(Checkpoint::file_in(job_.build_dir()))) return;
    checkpoint_ = Checkpoint::load(job_.build_dir());
    if (has_begun_ && (!checkpoint_.note_failure(job_.build_dir(), *failure) ||
                       (has_history() && !history_.begin(kByHand)))) {
      (void)remove_tree(Checkpoint::file_in(job_.build_dir()));
      return;
    }
    failure->resumable = !checkpoint_.done.empty() && !job_.recipe.builds_in_tree;
    if (job_.runner.result().seconds > kSecondsWorthKeeping)
      (void)checkpoint_.make_durable(job_.build_dir(), failed_tree());
  }

 private:
  bool has_history() const { return path_exists(FolderHistory::file_in(job_.build_dir())); }
  fs::path failed_tree() const { return job_.session.store.beside_tree(job_.planned.module, "new"); }

  store::Transaction::Way way() const {
    if (job_.recipe.builds_in_tree) return store::Transaction::Way::in_place;
    if (options_.guard == Isolation::Guard::mounts) return store::Transaction::Way::view;
    return options_.no_namespace ? store::Transaction::Way::in_place
                                 : store::Transaction::Way::view_if_rebuilding;
  }

  // Whether the install lacks only some extensions. Then those are the only tasks.
  bool keep_only_new_extensions() {
    const fs::path tree = job_.tree();
    const auto before = store::load_inputs(tree);
    if (job_.planned.redo != recipes::Redo::build || (options_.rebuild && job_.planned.requested) || !before)
      return false;
    const std::vector<const recipes::Recipe*> added =
        added_extensions(job_.recipe, *before, job_.inputs(*before));
    const auto record = store::load_record(tree);
    if (added.empty() || !record || !record->foreign_module.empty() || !record->adopted.version.empty() ||
        store::load_manifest(tree).value_or(store::Manifest{}) != store::manifest_of(tree))
      return false;
    std::erase_if(tasks_, [&](const Task& task) {
      return task.stage != recipes::Stage::post_install && !has(added, task.part);
    });
    job_.runner.note(fmt::format("it keeps what is installed, and builds only {}",
                                 counted(added.size(), "new extension")));
    return true;
  }

  Result<> copy_install(const fs::path& tree) const {
    KILN_TRY(make_folders_like(job_.tree(), tree));
    const fs::path own = store::record_file(tree).parent_path();
    for (const auto& entry : list_dir(job_.tree())) {
      if (entry.filename() != own.filename()) KILN_TRY(copy_tree(entry, tree / entry.filename()));
    }
    return remove_tree(own);
  }

  recipes::Inputs named_files() const {
    return named_files_of(tasks_, {job_.build_dir(), job_.tree()}, job_.session);
  }

  Resumption judge_earlier_attempt(const StringMap& circumstances) {
    const fs::path dir = job_.build_dir();
    checkpoint_ = Checkpoint::load(dir);
    std::optional<FolderHistory> history = FolderHistory::load(dir);
    if (!history && !checkpoint_.inputs.items.empty() && checkpoint_.done.size() <= 1) return {};
    if (!history) return {.why_afresh = "nothing says what the earlier attempt has done"};
    history_ = *std::move(history);
    std::vector<recipes::InputChange> changes =
        changes_since(checkpoint_, job_.inputs(checkpoint_.inputs), job_.recipe);
    append(changes, changes_of_named_files(checkpoint_, named_files(), tasks_));
    Resumption resumption =
        resumption_of(checkpoint_, Traces::of(checkpoint_, history_, failed_tree(), circumstances), changes,
                      tasks_, own_tests_for(options_));
    if (resumption.first == 0) return resumption;
    const std::string why = checkpoint_.dependencies.first_change(job_.session.store);
    return why.empty() ? resumption : Resumption{.why_afresh = why};
  }

  Result<Resumption> resume_or_start(bool resumes) {
    const fs::path dir = job_.build_dir();
    StringMap circumstances = circumstances_of(job_.session);
    circumstances["the recipe's group"] = job_.recipe.group;
    Resumption resumption;
    if (resumes && !job_.recipe.builds_in_tree && path_exists(Checkpoint::file_in(dir)))
      resumption = judge_earlier_attempt(circumstances);
    if (!resumption.edited_by_hand.empty()) {
      return job_.runner
          .step({report::Step::unpack},
                [&]() -> Result<> {
                  return job_.runner.failed(
                      {Cause::patch,
                       resumption.edited_by_hand +
                           " was edited in the build folder, and the recipe does not have that edit",
                       "put it in a patch and resume, or build without --resume"});
                })
          .map([] { return Resumption{}; });
    }
    if (resumption.renews_sources) {
      KILN_TRY(task_runner_.renew_sources(history_, tasks_, resumption));
      history_.renew_sources();
      KILN_TRY(remove_tree(home_in(dir)));
    }
    if (!resumption.why_afresh.empty()) job_.runner.note(resumption.why_afresh + ", so it starts afresh");
    if (!resumption.why_afresh.empty() || resumption.first == 0) {
      resumption = {};
      checkpoint_ = {};
      history_ = FolderHistory(dir);
      KILN_TRY(clear_away(dir));
    }
    KILN_TRY(history_.remove(resumption.stale));
    checkpoint_.circumstances = circumstances;
    checkpoint_.cut_off = true;
    checkpoint_.skipped_tests = own_tests_for(options_) == OwnTests::left_out;
    checkpoint_.inputs = inputs_;
    checkpoint_.effective_keys = {recipes::effective_keys_of(job_.recipe)};
    checkpoint_.named_files = named_files();
    checkpoint_.dependencies = DependencyState::of(job_.session.store, job_.planned.all_dependencies());
    checkpoint_.done.resize(resumption.first);
    checkpoint_.install_begun = checkpoint_.install_begun && resumption.keeps_tree;
    for (const auto& name : checkpoint_.done) job_.runner.note(name.text() + " is done already");
    job_.runner.result().resumed = resumption.first > 0;
    has_begun_ = true;
    KILN_TRY(make_dirs(home_in(dir)));
    job_.runner.jobs().dir = fs::weakly_canonical(task_runner_.context().build_dir);
    return resumption;
  }

  // Without a namespace, such a step would otherwise meet the old install.
  bool touches_tree_early(const Task& task) const {
    const recipes::CommandOptions& options =
        task.stage == recipes::Stage::configure ? job_.recipe.configure : job_.recipe.build;
    return (task.stage == recipes::Stage::configure || task.stage == recipes::Stage::build) &&
           contains(join(options.before, ""), "%(install");
  }

  Result<> run_task(const Task& task, const fs::path& tree) {
    const bool unpacks = task.name.kind == report::Step::unpack;
    if (unpacks) history_ = FolderHistory(job_.build_dir());
    const bool is_noted = task.stage == recipes::Stage::extensions && in_extensions_;
    in_extensions_ = task.stage == recipes::Stage::extensions;
    if (unpacks || is_noted || job_.recipe.builds_in_tree) return task_runner_.run(task, tree);

    KILN_TRY(history_.begin(task.history_name()));
    const FolderHistory::RepeatWatch watch = history_.watch(in_extensions_ ? "" : task.history_name());
    Result<> done = task_runner_.run(task, tree);
    const std::string file = watch.edited_twice();
    if (file.empty()) return done;
    KILN_TRY(remove_tree(Checkpoint::file_in(job_.build_dir())));
    if (!done) return done;
    return job_.runner.step(task.name, [&]() -> Result<> {
      return fail(
          "it has edited {} a second time, so this build cannot be resumed; the next one starts afresh",
          file);
    });
  }

  Result<> run_tasks(std::size_t first, store::Transaction& transaction) {
    const fs::path dir = job_.build_dir();
    if (first > 0) KILN_TRY(checkpoint_.save(dir, transaction.new_tree()));
    for (const Task& task : std::span(tasks_).subspan(first)) {
      if (task.writes_tree() || touches_tree_early(task) || job_.recipe.builds_in_tree)
        KILN_TRY(transaction.open_tree());
      if (task.writes_tree() && !std::exchange(checkpoint_.install_begun, true)) {
        checkpoint_.tree_used_early = !list_dir(transaction.new_tree()).empty();
        KILN_TRY(checkpoint_.save(dir, transaction.new_tree()));
      }
      KILN_TRY(run_task(task, transaction.new_tree()));
      checkpoint_.done.push_back(task.name);
      KILN_TRY(checkpoint_.save(dir, transaction.new_tree()));
    }
    KILN_TRY(transaction.open_tree());
    return finish_tree(transaction.new_tree());
  }

  // A template that cannot be resolved is for the sanity step to report.
  Result<Strings> make_programs_executable() {
    const recipes::Context& context = task_runner_.context();
    Strings folders = job_.block.program_dirs;
    for (const auto& [variable, paths] : job_.recipe.modulefile.paths) {
      if (variable == "PATH") append(folders, paths);
    }
    for (auto& folder : folders) folder = absolute_path(job_.tree() / context.expand(folder).value_or("bin"));
    const SanityChecks checks = sanity_checks_of(context, job_.block).value_or(SanityChecks{});
    Strings checked;
    for (const Strings& names : checks.paths.files) append(checked, names);
    return add_execute_bits(files_, job_.tree(), folders, checked);
  }

  Result<> finish_tree(const fs::path& tree) {
    // A recipe that copies its whole build folder takes these along.
    for (const auto& own : {Checkpoint::file_in(tree), FolderHistory::file_in(tree), home_in(tree)})
      KILN_TRY(remove_tree(own));
    // And `cp -a` takes the mode of a closed one.
    if (std::error_code gone;
        job_.runner.surroundings().only_builder && !has(job_.recipe.sanity.excused, ".") &&
        fs::status(tree, gone).permissions() == fs::status(job_.build_dir(), gone).permissions())
      fs::permissions(tree, fs::perms(0077 & ~current_umask()), fs::perm_options::add, gone);
    files_ = store::read_tree(job_.session.store, tree);
    remove_stale_bytecode(files_);
    const bool reads_pth_files = KILN_TRY(add_pth_readers(files_));
    const Strings programs = KILN_TRY(make_programs_executable());
    if (!programs.empty()) job_.runner.note("gave the execute bit to " + printable(first_few(programs, 5)));
    const Strings scripts = KILN_TRY(relay_long_shebangs(files_, job_.session.store.software));
    for (const auto& script : scripts)
      job_.runner.log("kiln: moved the interpreter to the second line of " + script);
    return scripts.empty() && programs.empty() && !reads_pth_files ? Result<>()
                                                                   : checkpoint_.save(job_.build_dir(), tree);
  }

  Result<> build_and_check(std::size_t first, store::Transaction& transaction, store::InstallRecord& record) {
    const DependencyWatch watch(job_.session, job_.planned, options_.guard,
                                task_runner_.context().environment);
    Result<> done = run_tasks(first, transaction);
    record.adopted = checkpoint_.adopted;
    if (done) done = transaction.place_first_install();  // srun starts a test's ranks outside the namespace
    files_.root = transaction.new_tree();                // which may just have moved
    if (done)
      done = check_install(job_, task_runner_.context(), folders_, files_, Checks::sanity_and_tests, record);
    if (Result<> intact = watch.check(job_.runner); !intact) {
      KILN_TRY(remove_tree(Checkpoint::file_in(job_.build_dir())));  // a resumed build would not see it again
      return intact;
    }
    return done;
  }

  ModuleJob& job_;
  const BuildOptions& options_;
  const OwnFolders& folders_;
  const recipes::Inputs inputs_;
  std::vector<Task> tasks_;
  Checkpoint checkpoint_;
  bool has_begun_ = false;  // to change the build folder
  bool in_extensions_ = false;
  FolderHistory history_;
  TaskRunner task_runner_;
  store::Tree files_;  // once the install is finished
};

}  // namespace

Result<> build_natively(ModuleJob& job) {
  if (const std::string message = trim(job.recipe.build_message); !message.empty()) job.runner.note(message);
  const OwnFolders folders = KILN_TRY(OwnFolders::create(job.session));
  const fs::path dir = job.build_dir();
  recipes::Context context = KILN_TRY(job.first_context(folders.environment_with(home_in(dir))));
  context.sources = KILN_TRY(job.files.sources_of(job.recipe));
  job.runner.surroundings().no_network = job.session.options.no_network;
  job.runner.surroundings().writable = {dir};
  NativeBuild build(job, folders, context);
  Result<> done = build.run();
  if (!done) build.leave_for_resuming();
  return done;
}

}  // namespace kiln::build
