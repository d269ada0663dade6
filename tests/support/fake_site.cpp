#include "tests/support/fake_site.hpp"

#include <thread>

#include "cli/command_line.hpp"

namespace kiln {

FakeSite::FakeSite() : folder_(ScratchDir::create(fs::temp_directory_path(), "kiln-test-").value()) {
  store = store::Store::under(root() / "prefix");
  build::set_step_environment(options, {{"HOME", root() / "home"}, {"TMPDIR", root()}}, {}, {});
  options.no_namespace = true;
  options.recipe_path = {root() / "recipes"};
  planning = must(build::plan_options({}, store, {}));
  facts.cpu = {.architecture = "x86_64", .microarchitecture = "skylake"};
  facts.software.python = {.path = "/usr/bin/python3", .version = "3.11.2"};
}

fs::path FakeSite::write(const std::string& name, const std::string& text) const {
  must(write_file(root() / "recipes" / name, text));
  return root() / "recipes" / name;
}

fs::path FakeSite::yaml(const std::string& module, const std::string& keys) const {
  const Strings parts = split(module, "/");
  return write(join(parts, "-") + ".yaml",
               fmt::format("name: {}\nversion: {}\n{}{}\n", parts[0], parts[1],
                           contains("\n" + keys, "\neasyblock") ? "" : "easyblock: Bundle\n", keys));
}

fs::path FakeSite::easyconfig(const std::string& module, const std::string& keys,
                              const std::string& label) const {
  const Strings parts = split(module, "/");
  return write(join(parts, "-") + label + ".eb",
               fmt::format("name = '{}'\nversion = '{}'\neasyblock = 'Bundle'\ntoolchain = SYSTEM\n{}\n",
                           parts[0], parts[1], keys));
}

build::Settings FakeSite::settings(const std::string& arguments) const {
  Strings words = split(arguments);
  append(words, {"--prefix", store.prefix, "--robot", root() / "recipes"});
  return must(cli::parse_command_line(words, {{"HOME", root() / "home"}, {"TMPDIR", root()}})).settings;
}

recipes::RecipePath FakeSite::library() const {
  build::Settings own{.robot = options.recipe_path};
  if (const fs::path dir = options.recipe_path[0] / "easyblocks"; is_dir(dir)) own.easyblocks = {dir};
  if (const fs::path rules = options.recipe_path[0] / ".rules.yaml"; path_exists(rules)) own.rules = {rules};
  own.eb = options.easybuild;
  recipes::RecipePath shipped = must(build::open_recipe_path(own, world()));
  if (own_easyblocks.empty()) return shipped;
  return {shipped.folders(), {}, shipped.easyblocks().with_own_files_from(own_easyblocks).shared_from_this()};
}

recipes::RecipePtr FakeSite::recipe(const std::string& request) const {
  auto found = library().resolve(request);
  if (!found) throw std::runtime_error(found.error().message);
  return *found;
}

Result<recipes::Plan> FakeSite::plan(const Strings& requests) const {
  recipes::RecipePath recipes = library();
  return recipes::make_plan(requests, recipes, planning);
}

build::PlannedBuild FakeSite::judged(const std::string& request) const {
  build::PlannedBuild build{.settings = {.jobs = options.jobs},
                            .store = store,
                            .options = options,
                            .plan = must(plan(split(request)))};
  must(build::judge_build(build, world()));
  return build;
}

probes::Findings FakeSite::preflight(const std::string& request) const { return judged(request).findings; }

report::ModuleResult FakeSite::build(const std::string& request) {
  commands_.clear();
  notes_.clear();
  options.log_dir = root() / fmt::format("run-{}", ++runs_);
  record = must(build::apply_build(judged(request), *this)).record;
  return record.results.back();
}

Result<site::SyncPlan> FakeSite::decide(const std::string& flags) {
  const build::Settings given = settings(
      fmt::format("sync {} --no-sandbox --no-namespace {}", (root() / "recipes/site.yaml").string(), flags));
  return site::decide_sync(given.operands[0], given, *this);
}

site::TreeOutcome FakeSite::sync(const std::string& flags) {
  commands_.clear();
  site::SyncPlan plan = must(decide(flags));
  return site::apply_sync(plan, *this).trees.at(0);
}

report::ModuleResult FakeSite::resume(const std::string& request) {
  options.resume = true;
  report::ModuleResult result = build(request);
  options.resume = false;
  return result;
}

std::string FakeSite::preview(const std::string& request, report::Step step) const {
  const auto commands = build::preview_build(*recipe(request), store, options);
  if (!commands) return commands.error().message;
  std::string text;
  for (const auto& command : commands->commands) {
    if (command.step.kind == step) text += command.run + "\n";
  }
  const std::string module = recipe(request)->module();
  return trim(replace_all(replace_all(text, store.build_dir(module).native(), "BUILD"), tree(module).native(),
                          "INSTALL"));
}

std::string FakeSite::planned(const std::string& request) const {
  const recipes::Plan steps = plan({request}).value();
  return build::planned_inputs(steps, store, options, options.choices_on(facts))
      .at(steps.back().module)
      .digest;
}

const Command* FakeSite::ran(const std::string& text) const {
  const auto found = std::find_if(commands_.begin(), commands_.end(),
                                  [&](const Command& one) { return contains(one.argv.back(), text); });
  return found == commands_.end() ? nullptr : &*found;
}

Result<governor::Watched> FakeSite::run(Command command, const governor::Supervision& /*supervision*/) {
  commands_.push_back(command);
  for (const auto& [text, effect] : effects_) {
    if (contains(command.argv.back(), text)) return governor::Watched{{.exit_code = effect(command)}};
  }
  return governor::Watched{};
}

int put(const fs::path& file, const std::string& text) {
  std::this_thread::sleep_for(
      std::chrono::milliseconds(11));  // a filesystem's clock ticks at 100 Hz or faster
  must(write_file(file, text));
  return 0;
}

probes::Finding finding_named(const probes::Findings& findings, const std::string& start) {
  const auto found = std::find_if(findings.begin(), findings.end(),
                                  [&](const probes::Finding& one) { return one.name.starts_with(start); });
  return found == findings.end() ? probes::Finding{} : *found;
}

}  // namespace kiln
