#include "nodes/cluster/node_check.hpp"

#include "base/installation.hpp"
#include "build/setup/host.hpp"
#include "build/setup/planning.hpp"
#include "nodes/cluster/node_facts.hpp"
#include "nodes/cluster/node_state.hpp"
#include "nodes/validate/deep.hpp"

namespace kiln::nodes {
namespace {

// Why --deep must not run now; empty if it may.
std::string reason_to_hold_back(const SlurmNode& node, const probes::Facts& facts,
                                const Environment& environment) {
  if (find_program("squeue", value_of(environment, "PATH")).empty()) return "";
  const auto jobs = node.other_jobs();
  if (jobs) return jobs->empty() ? "" : "the node is running " + counted(jobs->size(), "job");
  const bool has_steps = std::any_of(facts.programs.begin(), facts.programs.end(),
                                     [](const probes::Program& one) { return one.name == "slurmstepd"; });
  return has_steps ? "the node has job steps, and " + jobs.error().message : "";
}

Result<> check_combination(const build::Settings& settings) {
  if (settings.learn == !settings.operands.empty()) return fail("validate takes either a PROFILE or --learn");
  if (build::about_another_host(settings) && (settings.drain || settings.deep))
    return fail("--deep and --drain work only on the node itself");
  if (settings.resume_after && !settings.drain)
    return settings.bad(&build::Settings::resume_after, "it needs --drain");
  return {};
}

probes::Host host_to_check(const build::Settings& settings, const Profile& profile, Seconds deadline) {
  probes::Host host = build::host_of(settings);
  host.longest_wait = std::min(host.deadline * probes::Host::kPatience, deadline * 0.875);
  host.deadline = std::min(host.deadline, deadline / 2);
  host.inventory = true;
  host.named_mounts = profile.named_mounts();
  host.ask_all_mounts = settings.learn || settings.with_facts;
  return host;
}

Result<probes::Facts> facts_to_check(const build::Settings& settings, build::World& world,
                                     const Profile& profile, const probes::Host& host) {
  probes::SoftwareQuery query = profile.query();
  query.search_path = value_of(settings.environment, "PATH");
  query.packages = query.packages || settings.with_facts;
  query.bmc = query.bmc || settings.learn || settings.with_facts;
  probes::Facts facts = KILN_TRY(gather_health(settings, world, query, host));
  // A look at a saved log must not make the health check forget.
  if (!settings.kernel_log.empty()) return facts;
  const probes::Judged judged{!profile.requirements["gpus"]["health"].is_null(),
                              !profile.requirements["ibverbs"]["health"].is_null()};
  if (const Result<> kept = remember_health(settings, facts, judged); !kept)
    world.warn("the next run will not see errors grow: " + kept.error().message);
  return facts;
}

}  // namespace

fs::path profile_file(const build::Settings& settings) {
  const std::string& name = settings.operands.at(0);
  const fs::path shipped = data_path("recipes/profiles") / (name + ".yaml");
  return !is_file(name) && is_file(shipped) ? shipped : absolute_path(name);
}

Result<Profile> load_profile(const build::Settings& settings, build::World& world) {
  const fs::path file = profile_file(settings);
  auto profile = read_profile(file, KILN_TRY(build::open_recipe_path(settings, world, {file})).constants());
  if (!profile) return fail_with(profile.error());
  return *std::move(profile);
}

Result<NodeCheck> check_node(build::Settings settings, build::World& world) {
  const auto start = Clock::now();
  KILN_TRY(check_combination(settings));
  // Slurm gives its health check program no PATH; a profile's tests may call kiln.
  std::string& path = settings.environment["PATH"];
  path = (path.empty() ? build::search_path_of_steps({}) : path) + ":" + own_binary().parent_path().string();
  // With three calls to Slurm of at most 4 s each, 40 s stays within the minute that Slurm allows.
  const Seconds deadline = settings.deadline.value_or(Seconds(settings.drain ? 40 : 86400));
  const Profile profile = settings.learn ? Profile{} : KILN_TRY(load_profile(settings, world));
  const probes::Host host = host_to_check(settings, profile, deadline);

  NodeCheck check{KILN_TRY(facts_to_check(settings, world, profile, host))};
  probes::Facts& facts = check.facts;
  Validation& validation = check.validation = {facts.host, profile.name,
                                               settings.learn ? probes::Findings{} : profile.judge(facts)};
  profile.soften(validation.findings);
  const SlurmNode node(
      facts.host.substr(
          0, host.environment.contains("SLURMD_NODENAME") ? facts.host.npos : facts.host.find('.')),
      host.environment);
  SlurmNode::Evidence evidence;
  if (settings.deep) {
    const std::string held_back = settings.force ? "" : reason_to_hold_back(node, facts, host.environment);
    evidence.deep_ran = held_back.empty();
    DeepResults deep = evidence.deep_ran
                           ? run_deep_checks(profile, facts, host, settings.load_time.value_or(Seconds(10)),
                                             start + std::chrono::duration_cast<Clock::duration>(deadline))
                           : DeepResults{{{"deep checks", probes::Status::warning, "an idle node",
                                           "skipped: " + held_back, "--force runs them anyway"}}};
    profile.soften(deep.findings);
    evidence.deep_failed = probes::count_status(deep.findings, probes::Status::failed) > 0;
    facts.measured = deep.measured;
    append(validation.findings, deep.findings);
  }
  if (settings.learn) return check;
  if (validation.findings.empty()) return fail("{} has only tests, and they run with --deep", profile.name);
  validation.seconds = seconds_since(start);
  if (settings.drain) check.slurm = node.act_on(validation, evidence, settings.resume_after.value_or(0));
  return check;
}

}  // namespace kiln::nodes
