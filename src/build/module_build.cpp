#include "build/module_build.hpp"

#include "base/installation.hpp"
#include "base/json.hpp"
#include "base/sha256.hpp"
#include "build/fetch.hpp"
#include "build/module_spec.hpp"
#include "build/sanity.hpp"
#include "build/smoke_tests.hpp"
#include "build/sources.hpp"
#include "store/lock.hpp"

namespace kiln {
namespace {

std::size_t rounds_of(const Recipe& recipe) {
  std::size_t rounds = 1;
  for (const auto& options : recipe.keys.items) {
    if (options.key.ends_with("opts") && options.is_list()) rounds = std::max(rounds, options.items.size());
  }
  return rounds;
}

// A dependency's Python goes before the host's.
Result<> add_python_templates(const Session& session, Workspace& workspace) {
  std::string python = session.facts.software.python.path;
  std::string version = session.facts.software.python.version;
  const fs::path on_path = find_program("python3", workspace.environment["PATH"]);
  if (!on_path.empty() && on_path != find_program("python3", value_of(session.options.environment, "PATH"))) {
    python = on_path;
    version = trim(KILN_TRY(output_of({.argv = {python, "-c", "import sys; print(sys.version.split()[0])"},
                                       .environment = workspace.environment,
                                       .timeout = Seconds(120)})));
  }
  if (python.empty()) return fail("there is no python3; name one with --python");
  workspace.templates["python"] = python;
  add_dependency_templates("Python", version, workspace.templates);
  return {};
}

}  // namespace

Work work_for(const PlanStep& step, const Store& store, const BuildOptions& options) {
  if (!step.recipe) return Work::nothing;
  if (options.module_only) return step.requested || !step.installed ? Work::write_module : Work::nothing;
  if (step.requested &&
      (options.rebuild || (options.resume && Checkpoint::exists(store.build_dir(step.module)))))
    return Work::build;
  if (!store.has_tree(step.module)) return step.installed ? Work::nothing : Work::build;
  return is_file(store.module_file(step.module, store.syntax)) ? Work::nothing : Work::write_module;
}

std::string recipe_digest(const Recipe& recipe) {
  // Sorted, so that moving a key changes nothing.
  return sha256_of_text(
      nlohmann::json(Json(recipe.keys)).dump(-1, ' ', false, Json::error_handler_t::replace));
}

Strings compute_capabilities_for(const Recipe& recipe, const BuildOptions& options, const Facts& facts) {
  Strings capabilities = options.cuda_compute_capabilities;
  if (capabilities.empty()) capabilities = recipe.texts("cuda_compute_capabilities");
  if (!capabilities.empty()) return capabilities;
  for (const auto& gpu : facts.cuda.devices) {
    if (!gpu.compute_capability.empty()) add_once(capabilities, gpu.compute_capability);
  }
  return capabilities;
}

ModuleBuild::ModuleBuild(const Session& session, const PlanStep& step, ModuleResult& result)
    : session_(session),
      step_(step),
      recipe_(*step.recipe),
      work_(work_for(step, session.store, session.options)),
      block_(easyblock_for(recipe_)),
      runner_(session, result),
      workspace_{recipe_, runner_, session.store.tree(step.module), session.store.build_dir(step.module)} {}

Result<> ModuleBuild::fetch() {
  const Fetcher fetcher(recipe_, session_.store, session_.options);
  if (work_ != Work::build || fetcher.needs().empty()) return {};
  return runner_.step("fetch", [&]() -> Result<> {
    for (const auto& source : fetcher.needs()) {
      const auto file = fetcher.obtain(source, [&](const std::string& line) { runner_.log(line); });
      if (!file) return runner_.failed(file.error().cause, file.error().message, file.error().advice);
      files_.push_back(*file);
    }
    return {};
  });
}

Result<> ModuleBuild::prepare() {
  const Facts& facts = session_.facts;
  workspace_.start_dir = workspace_.build_dir;
  workspace_.jobs = static_cast<int>(std::min<std::int64_t>(
      session_.options.jobs,
      parse_integer(recipe_.text(recipe_.text("maxparallel").empty() ? "parallel" : "maxparallel"))
          .value_or(1 << 30)));
  Environment& environment = workspace_.environment = step_environment(session_);
  if (!recipe_.keys["requires"]["cuda"]["toolkit"].is_null() && facts.cuda.toolkit) {
    environment["CUDA_HOME"] = facts.cuda.toolkit_root;
    if (facts.cuda.toolkit_root != "/usr")
      prepend_path(environment, "PATH", facts.cuda.toolkit_root + "/bin");
  }
  KILN_TRY(session_.store.load(step_.all_dependencies(), environment));
  workspace_.templates = cuda_templates(compute_capabilities_for(recipe_, session_.options, facts));
  workspace_.templates["arch"] = facts.cpu.architecture;
  if (block_.needs_python) KILN_TRY(add_python_templates(session_, workspace_));
  return make_dirs(workspace_.build_dir);
}

Result<> ModuleBuild::unpack_and_patch() {
  fs::path source_dir = workspace_.build_dir;
  if (!recipe_.sources.empty()) {
    KILN_TRY(runner_.step("unpack", [&]() -> Result<> {
      KILN_TRY(remove_tree(workspace_.build_dir));
      KILN_TRY(make_dirs(workspace_.build_dir));
      source_dir = KILN_TRY(unpack_sources(workspace_, files_));
      workspace_.start_dir =
          absolute_path(source_dir / KILN_TRY(workspace_.expand(recipe_.text("start_dir"))));
      if (is_dir(workspace_.start_dir) || !recipe_.patches.empty()) return {};
      return fail("start_dir: there is no folder {}", workspace_.start_dir.string());
    }));
  }
  if (recipe_.patches.empty()) return {};
  return runner_.step("patch", [&] { return apply_patches(workspace_, files_, source_dir); });
}

Result<> ModuleBuild::resumable(const std::string& name, const std::string& inputs,
                                const std::function<Result<>()>& action) {
  const std::string stage = name + " " + sha256_of_text(inputs);
  if (stages_passed_ < checkpoint_.stages.size() && checkpoint_.stages[stages_passed_] == stage) {
    session_.observer.note(step_.module, name + " is done already");
    workspace_.start_dir = checkpoint_.start_dir;
    workspace_.adopted = checkpoint_.adopted;
    ++stages_passed_;
    return name == "unpack" ? refresh_local_sources(workspace_) : Result<>();
  }
  checkpoint_.stages.resize(stages_passed_);
  KILN_TRY(checkpoint_.save(workspace_.build_dir));
  KILN_TRY(action());
  checkpoint_.stages.push_back(stage);
  checkpoint_.start_dir = workspace_.start_dir;
  checkpoint_.adopted = workspace_.adopted;
  ++stages_passed_;
  return checkpoint_.save(workspace_.build_dir);
}

Result<> ModuleBuild::compile_and_install(Transaction& transaction) {
  const auto run_step = [&](const std::string& name, const Easyblock::Step& action) -> Result<> {
    if (!action) return {};
    return resumable(name, inputs_of(name, workspace_, files_),
                     [&] { return runner_.step(name, [&] { return action(workspace_); }); });
  };
  for (workspace_.round = 0; workspace_.round < rounds_of(recipe_); ++workspace_.round) {
    KILN_TRY(
        resumable("unpack", inputs_of("unpack", workspace_, files_), [&] { return unpack_and_patch(); }));
    KILN_TRY(run_step("configure", block_.configure));
    KILN_TRY(run_step("build", block_.build));
    if (session_.options.tier != "none") KILN_TRY(run_step("runtest", block_.test));
    KILN_TRY(transaction.open_tree());
    workspace_.tree = transaction.new_tree();
    KILN_TRY(run_step("install", block_.install));
  }
  if (recipe_.texts("postinstallcmds").empty()) return {};
  return run_step("postinstall", [](Workspace& w) -> Result<> {
    for (const auto& script : w.recipe.texts("postinstallcmds"))
      KILN_TRY(w.shell(stop_at_first_failure(script)));
    return {};
  });
}

Result<InstallRecord> ModuleBuild::check_install(const fs::path& tree) {
  const Facts& facts = session_.facts;
  InstallRecord record{.module = step_.module,
                       .installed_at = timestamp_now(),
                       .kiln_version = kiln_version(),
                       .host = facts.host,
                       .microarchitecture = facts.cpu.microarchitecture,
                       .recipe_file = recipe_.file,
                       .recipe_digest = recipe_digest(recipe_),
                       .build_dependencies = step_.build_dependencies,
                       .adopted = workspace_.adopted,
                       .tests = recipe_.tests};
  if (value_of(workspace_.templates, "python") == facts.software.python.path)
    record.python = facts.software.python.path;
  if (uses_template(recipe_.keys, "cuda_"))
    record.cuda_compute_capabilities = compute_capabilities_for(recipe_, session_.options, facts);
  KILN_TRY(runner_.step("sanity", [&]() -> Result<> {
    record.spec = KILN_TRY(make_module_spec(workspace_, tree, step_.dependencies));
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

Result<> ModuleBuild::build() {
  if (session_.options.resume) checkpoint_ = KILN_TRY(Checkpoint::load(workspace_.build_dir));
  if (!is_dir(session_.store.beside_tree(step_.module, "new"))) checkpoint_.forget_from("install");
  const bool resuming = !checkpoint_.stages.empty();
  if (!resuming) KILN_TRY(remove_tree(workspace_.build_dir));
  KILN_TRY(prepare());
  runner_.jobs().dir = fs::weakly_canonical(workspace_.build_dir);
  const auto transaction =
      KILN_TRY(Transaction::begin(session_.store, step_.module,
                                  resuming ? Transaction::Start::from_failed_tree : Transaction::Start::empty,
                                  session_.options.namespaces));
  runner_.install_through(transaction.get());
  KILN_TRY(compile_and_install(*transaction));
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
  if (session_.options.module_only) {
    KILN_TRY(prepare());
    if (stored) workspace_.adopted = stored->adopted;
    const InstallRecord fresh = KILN_TRY(check_install(tree));
    stored = stored.value_or(fresh);
    stored->spec = fresh.spec;
    stored->tests = fresh.tests;
  }
  return runner_.step("module", [&]() -> Result<> {
    KILN_TRY(session_.store.write_module(stored.value()));
    return session_.options.module_only ? save_record(tree, *stored) : Result<>();
  });
}

void ModuleBuild::run() {
  ModuleResult& result = runner_.result();
  const auto locked_work = [&]() -> Result<> {
    const ModuleLock lock =
        KILN_TRY(ModuleLock::take(session_.store, step_.module, [&](const std::string& holder) {
          session_.observer.note(step_.module, "waiting for " + holder);
        }));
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
  if (!done && !result.failure) (void)runner_.step("prepare", [&]() -> Result<> { return done; });
}

}  // namespace kiln
