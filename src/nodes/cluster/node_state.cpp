#include "nodes/cluster/node_state.hpp"

#include "base/pattern.hpp"

namespace kiln::nodes {
namespace {

// The reason is kiln's only state. It says whose drain this is and counts the passes, so nothing is lost with
// a reboot or a full disk.
constexpr const char* kOwnReason = "kiln: ";
constexpr const char* kOwnDeepReason = "kiln: deep: ";

std::string reason_for(const probes::Findings& findings, bool deep) {
  // One that names its device goes first, and the device before what may be cut off.
  Strings failures;
  for (const bool with_device : {true, false}) {
    for (const auto& finding : findings) {
      if (finding.status != probes::Status::failed || finding.device.empty() == with_device) continue;
      const bool leads = finding.found.starts_with(finding.device);
      failures.push_back(!with_device ? finding.summary()
                         : leads      ? finding.name + ": " + finding.found
                                      : finding.device + ": " + finding.summary());
    }
  }
  const std::string more = failures.size() > 1 ? fmt::format(" (and {} more)", failures.size() - 1) : "";
  return (deep ? kOwnDeepReason : kOwnReason) + join(split(printable(failures.at(0), 200), "\n\t\""), " ") +
         more;
}

}  // namespace

Result<std::string> SlurmNode::ask(const Strings& argv) const {
  return output_of({.argv = argv, .environment = environment_, .timeout = Seconds(4)});
}

Result<Strings> SlurmNode::other_jobs() const {
  Strings jobs = split(KILN_TRY(ask({"squeue", "--noheader", "--all", "--nodelist", name_, "--states",
                                     "RUNNING,COMPLETING,SUSPENDED", "--format", "%A"})));
  std::erase(jobs, value_of(environment_, "SLURM_JOB_ID"));
  return jobs;
}

Result<std::string> SlurmNode::act_on(const Validation& validation, Evidence evidence,
                                      int resume_after) const {
  const bool failed = probes::count_status(validation.findings, probes::Status::failed) > 0;
  if (!failed && resume_after == 0) return "";
  const std::string shown = KILN_TRY(ask({"scontrol", "show", "node", name_}));
  const Strings state = Pattern(R"(\sState=(\S+))").groups(shown);
  if (state.empty()) return fail("scontrol does not give the state of {}", name_);
  Strings reason =
      Pattern(R"((?m)^\s*Reason=(.*?)(?: \(passed (\d{1,9}) of \d+\))?(?: \[[^\]]*@[^\]]*\])?\s*$)")
          .groups(shown);
  reason.resize(3);
  const bool ours = reason[1].starts_with(kOwnReason) && contains(state[1], "DRAIN");
  if (!ours && Pattern("DRAIN|FAIL|^DOWN|REBOOT").found_in(state[1]))
    return fmt::format("left {} alone: it is {} for '{}'", name_, state[1], reason[1]);

  const auto drain = [&](const std::string& why) -> Result<std::string> {
    KILN_TRY(ask({"scontrol", "update", "NodeName=" + name_, "State=DRAIN", "Reason=" + why}));
    return fmt::format("{} {}: {}", ours ? "keeps draining" : "drained", name_, why);
  };
  const bool needs_deep = ours && reason[1].starts_with(kOwnDeepReason) && !evidence.deep_ran;
  if (failed) {
    const std::string why = needs_deep ? reason[1] : reason_for(validation.findings, evidence.deep_failed);
    return why == reason[1] && reason[2].empty() ? "keeps draining " + name_ : drain(why);
  }
  if (!ours) return "";
  if (!validation.ok())
    return reason[2].empty() ? "keeps draining " + name_ : drain(reason[1]);  // unknown is no pass
  if (needs_deep)
    return fmt::format("keeps draining {}: only a pass with --deep clears what --deep found", name_);
  const std::int64_t passes = parse_integer(reason[2]).value_or(0) + 1;
  if (passes < resume_after)
    return drain(fmt::format("{} (passed {} of {})", reason[1], passes, resume_after));
  // Not RESUME, which would also clear a DOWN that someone else set.
  KILN_TRY(ask({"scontrol", "update", "NodeName=" + name_, "State=UNDRAIN"}));
  return fmt::format("resumed {} after {} in a row", name_,
                     passes == 1 ? "1 pass" : fmt::format("{} passes", passes));
}

}  // namespace kiln::nodes
