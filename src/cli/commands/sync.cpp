#include "site/sync.hpp"

#include "cli/replies.hpp"
#include "report/table.hpp"

namespace kiln::cli {
namespace {

Reply lock_reply(const site::Site& site, const site::TreeSync& sync) {
  const std::string file = site.file.lock_file();
  return {{{"status", "success"}, {"lock", file}, {"lock_changes", sync.lock_changes}},
          fmt::format("{}{}: {}\n", sync.lock_changes.empty() ? "" : join(sync.lock_changes, "\n") + "\n",
                      file, counted(sync.lock_changes.size(), "change"))};
}

Strings row_of(const site::Change& change) {
  static const std::map<site::Change::Action, std::pair<const char*, const char*>> forms{
      {site::Change::Action::install, {"+", ""}},
      {site::Change::Action::update, {"~", ""}},
      {site::Change::Action::outdated, {"!", "(stays without --update)"}},
      {site::Change::Action::make_default, {"*", "(becomes the default)"}},
      {site::Change::Action::remove, {"-", ""}}};
  const auto [sign, remark] = forms.at(change.action);
  const char* way = change.from_cache    ? "(from the cache)"
                    : change.only_module ? "(only its module)"
                                         : remark;
  return {fmt::format("{} {}", sign, change.module), trim(first_few(change.reasons, 3) + " " + way)};
}

// What preflight would refuse, and why.
std::string refusals_text(const site::TreeSync& sync) {
  probes::Findings failed = sync.foreseen.findings;
  std::erase_if(failed,
                [](const probes::Finding& finding) { return finding.status != probes::Status::failed; });
  if (failed.empty()) return "";
  if (sync.foreseen.refused) return report::render_findings(failed) + "\nPreflight would refuse the sync.\n";
  Strings lost;
  for (const auto& result : sync.foreseen.results) {
    if (!result.ok()) lost.push_back(result.module);
  }
  return report::render_findings(failed) +
         fmt::format("\nPreflight would leave out {}{}.\n", first_few(lost, 10),
                     sync.plan.build.settings.prune ? ", and so nothing would be pruned" : "");
}

Reply dry_run_reply(const site::TreeSync& sync, build::World& world) {
  const report::BuildRecord& foreseen = sync.foreseen;
  Reply reply{{{"status", foreseen.status},
               {"dry_run", true},
               {"refused", foreseen.refused},
               {"findings", foreseen.findings},
               {"results", Json::array()},
               {"changes", Json::array()},
               {"removed", sync.modules_to(site::Change::Action::remove)},
               {"lock_changes", sync.lock_changes}},
              "",
              build::exit_for(foreseen)};
  for (std::size_t i = 0; i < foreseen.results.size(); ++i) {
    const recipes::PlannedModule& planned = sync.plan.build.plan[i];
    const report::ModuleResult& result = foreseen.results[i];
    if (!planned.cache_miss.empty()) world.note(planned.module, "not from the cache: " + planned.cache_miss);
    reply.object["results"].push_back(
        {{"module", planned.module},
         {"status", result.failure ? report::RunStatus::failed : report::RunStatus::skipped},
         {"reason", result.reason},
         {"already_installed", result.already_installed},
         {"from_cache", planned.cached != nullptr},
         {"cache_miss", planned.cache_miss}});
  }
  std::vector<Strings> rows;
  for (const site::Change& change : sync.changes) {
    reply.object["changes"].push_back(
        {{"action", change.action}, {"module", change.module}, {"reasons", change.reasons}});
    rows.push_back(row_of(change));
  }
  reply.text = report::aligned(rows) + refusals_text(sync);
  if (reply.text.empty())
    reply.text = sync.writes_lock ? "Nothing to do but write the lock.\n" : "Nothing to do.\n";
  // The lock follows the recipe even of an install that stays as it is.
  if (sync.writes_lock && !sync.lock_changes.empty() &&
      !sync.modules_to(site::Change::Action::outdated).empty())
    reply.text += fmt::format("The lock would have {}.\n", counted(sync.lock_changes.size(), "change"));
  return reply;
}

Reply outcome_reply(const site::Site& site, const site::TreeSync& sync, const site::TreeOutcome& outcome,
                    build::World& world) {
  const build::Settings& settings = sync.plan.build.settings;
  // Of a thousand modules, those that had nothing to do would bury the rest.
  Reply reply = outcome.run             ? reply_for(*outcome.run, report::Installed::counted)
                : outcome.error.empty() ? lock_reply(site, sync)
                                        : Reply{};
  reply.exit = outcome.exit;
  if (outcome.exit != Exit::success) reply.object["status"] = "failed";
  if (!outcome.error.empty()) {
    world.tell("kiln: " + outcome.error);
    reply.object["error"] = outcome.error;
    reply.text += "FAILED: the sync is not complete: " + outcome.error + "\n";
  }
  if (!outcome.run) return reply;
  if (!outcome.surprises.empty()) {
    reply.object["lock_changes"] = outcome.surprises;
    reply.text +=
        "FAILED: what was built differs from the lock.\n" + site::first_lines(outcome.surprises) + "\n";
  }
  if (sync.writes_lock && !site.lock.empty() && !sync.lock_changes.empty() && outcome.error.empty())
    reply.text += fmt::format("The lock has {}.\n", counted(sync.lock_changes.size(), "change"));
  for (const auto& module : outcome.new_defaults) reply.text += module + " is now the default\n";
  if (!settings.update && !sync.plan.outdated.empty())
    reply.text += fmt::format("Outdated: {}. `kiln outdated` says why, and --update builds them again.\n",
                              counted(sync.plan.outdated.size(), "install"));
  reply.object["removed"] = outcome.removed;
  for (const auto& module : outcome.removed) reply.text += "removed " + module + "\n";
  if (!outcome.removed.empty()) reply.text += "The files stay for running jobs until `kiln clean`.\n";
  if (settings.prune && outcome.exit != Exit::success && outcome.error.empty())
    reply.text += "Nothing was pruned in this tree: users would lose the old version of what has failed.\n";
  return reply;
}

Result<Reply> run_sync(const build::Settings& settings, build::World& world) {
  site::SyncPlan plan = KILN_TRY(site::decide_sync(settings.operands[0], settings, world));
  Reply all;
  if (settings.dry_run) {
    for (const site::TreeSync& sync : plan.trees)
      add_target(all, settings.lock_only ? lock_reply(plan.site, sync) : dry_run_reply(sync, world),
                 sync.plan.target);
    return all;
  }
  const site::SyncOutcome outcome = site::apply_sync(plan, world);
  for (std::size_t i = 0; i < outcome.trees.size(); ++i)
    add_target(all, outcome_reply(plan.site, plan.trees[i], outcome.trees[i], world),
               outcome.trees[i].target);
  if (!outcome.login_script) {
    world.tell("kiln: " + outcome.login_script.error().message);
    all.object.update({{"status", "failed"}, {"error", outcome.login_script.error().message}});
    if (all.exit == Exit::success) all.exit = Exit::failed;
  } else if (!outcome.login_script->empty()) {
    all.object["login_script"] = outcome.login_script->string();
    all.text += fmt::format("At login: . {}\n", shell_quote(*outcome.login_script));
  }
  return all;
}

}  // namespace

CommandSpec sync_command() {
  Strings options = split(build::kBuildOptions + "locked lock-only prune dry-run target only");
  std::erase_if(options,
                [](const std::string& name) { return name == "module-only" || name == "try-toolchain"; });
  return {"sync",
          "FILE",
          "Make the store match a site file or an easystack file",
          "kiln sync site.yaml --update --prune --dry-run",
          join(options, " "),
          run_sync,
          "dry-run update prune locked lock-only target offline slurm jobs memory"};
}

}  // namespace kiln::cli
