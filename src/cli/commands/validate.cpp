#include "cli/replies.hpp"
#include "nodes/cluster/node_check.hpp"
#include "nodes/validate/learn.hpp"
#include "report/terminal.hpp"

namespace kiln::cli {
namespace {

// --format json is the same as --json, and --output takes what would be printed.
Result<Reply> emit(const build::Settings& settings, const Reply& reply) {
  const std::string text = printed_form(reply, settings.json || lower(settings.format) == "json");
  if (settings.output.empty()) return Reply{{}, text, reply.exit};
  KILN_TRY(write_output(settings, text));
  return Reply{{}, "", reply.exit};
}

Result<Reply> teach(const build::Settings& settings, build::World& world, const probes::Facts& facts,
                    const probes::Findings& under_load) {
  probes::Findings faults = nodes::faults_against_learning(facts);
  std::copy_if(under_load.begin(), under_load.end(), std::back_inserter(faults),
               [](const probes::Finding& finding) { return finding.status == probes::Status::failed; });
  if (!faults.empty()) {
    const bool forced = settings.force;
    const std::string verdict =
        forced ? "warning: this node has faults, and may fail its own profile"
               : "this node has faults, so nothing is learned from it; --force learns all the same";
    world.tell(report::render_findings(faults) + "kiln: " + verdict);
    const Reply refusal{{{"error", verdict}, {"findings", faults}}, "", Exit::refused};
    if (!forced)
      return Reply{
          {}, printed_form(refusal, settings.json || lower(settings.format) == "json"), refusal.exit};
  }
  if (!facts.kernel_log.error.empty())
    world.warn("the profile leaves out the kernel's log: " + facts.kernel_log.error);
  if (facts.cuda.state == probes::State::failed || facts.ibverbs.state == probes::State::failed)
    world.tell(
        "kiln: warning: a driver does not work, and the profile may leave out its devices; see `kiln probe`");
  const std::string yaml = nodes::learn_profile(facts);
  return emit(settings, {{{"profile", yaml}}, yaml});
}

Result<Reply> run_validate(const build::Settings& settings, build::World& world) {
  const std::string format = KILN_TRY(settings.format_among({"table", "json", "junit", "prometheus"}));
  const nodes::NodeCheck check = KILN_TRY(nodes::check_node(settings, world));
  const nodes::Validation& validation = check.validation;
  if (settings.learn) return teach(settings, world, check.facts, validation.findings);
  Json object{{"ok", validation.ok()},
              {"host", validation.host},
              {"profile", validation.profile},
              {"findings", validation.findings}};
  if (settings.with_facts) object["facts"] = check.facts;
  const std::string action = check.slurm ? *check.slurm : check.slurm.error().message;
  if (settings.drain) object["slurm"] = action;
  if (!action.empty()) world.tell("kiln: " + action);
  return emit(settings, {object,
                         format == "junit"        ? nodes::validation_junit(validation)
                         : format == "prometheus" ? nodes::validation_prometheus(validation, check.facts)
                                                  : nodes::validation_table(validation),
                         success_if(validation.ok() && check.slurm)});
}

}  // namespace

CommandSpec validate_command() {
  return {"validate",
          "[PROFILE]",
          "Judge this node, or saved Facts, against a profile",
          "kiln validate gpu-node.yaml --deep",
          "learn deep load-time kernel-log baseline state-dir force drain resume-after deadline format "
          "output with-facts probe-timeout python "
          "constants " +
              build::kOtherHostOptions,
          run_validate,
          "learn deep drain format output facts"};
}

}  // namespace kiln::cli
