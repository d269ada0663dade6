#include "cli/replies.hpp"
#include "cluster/node_check.hpp"
#include "report/terminal.hpp"
#include "validate/learn.hpp"

namespace kiln {
namespace {

// --format json is the same as --json, and --output takes what would be printed.
Result<Reply> emit(const Settings& settings, const Reply& reply) {
  const std::string text = printed_form(reply, settings.json || lower(settings.format) == "json");
  if (settings.output.empty()) return Reply{{}, text, reply.exit};
  KILN_TRY(write_output(settings, text));
  return Reply{{}, "", reply.exit};
}

Result<Reply> teach(const Settings& settings, World& world, const Facts& facts, const Findings& under_load) {
  Findings faults = faults_against_learning(facts);
  std::copy_if(under_load.begin(), under_load.end(), std::back_inserter(faults),
               [](const Finding& finding) { return finding.status == Status::failed; });
  if (!faults.empty()) {
    const bool forced = settings.force;
    const std::string verdict =
        forced ? "warning: this node has faults, and may fail its own profile"
               : "this node has faults, so nothing is learned from it; --force learns all the same";
    world.tell(render_findings(faults) + "kiln: " + verdict);
    const Reply refusal{{{"error", verdict}, {"findings", faults}}, "", Exit::refused};
    if (!forced)
      return Reply{
          {}, printed_form(refusal, settings.json || lower(settings.format) == "json"), refusal.exit};
  }
  if (!facts.kernel_log.error.empty())
    world.warn("the profile leaves out the kernel's log: " + facts.kernel_log.error);
  if (facts.cuda.state == State::failed || facts.ibverbs.state == State::failed)
    world.tell(
        "kiln: warning: a driver does not work, and the profile may leave out its devices; see `kiln probe`");
  const std::string yaml = learn_profile(facts);
  return emit(settings, {{{"profile", yaml}}, yaml});
}

Result<Reply> run_validate(const Settings& settings, World& world) {
  const std::string format = KILN_TRY(settings.format_among({"table", "json", "junit", "prometheus"}));
  const NodeCheck check = KILN_TRY(check_node(settings, world));
  const Validation& validation = check.validation;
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
                         format == "junit"        ? validation_junit(validation)
                         : format == "prometheus" ? validation_prometheus(validation, check.facts)
                                                  : validation_table(validation),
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
              kOtherHostOptions,
          run_validate,
          "learn deep drain format output facts"};
}

}  // namespace kiln
