#include "base/interrupt.hpp"
#include "cli/replies.hpp"
#include "site/before_sync.hpp"

namespace kiln::cli {
namespace {

Reply fetch_reply(const site::Fetched& fetched, build::World& world) {
  Reply reply{{{"status", ""}, {"sources", Json::array()}, {"findings", fetched.findings}}};
  for (const auto& [module, file, outcome] : fetched.sources) {
    Json& entry = reply.object["sources"].emplace_back(
        Json{{"module", module}, {"file", file}, {"status", outcome ? "success" : "failed"}});
    if (outcome) {
      entry["path"] = outcome->path.string();
      reply.text += outcome->path.string() + "\n";
    } else {
      entry.update({{"cause", outcome.error().cause}, {"reason", outcome.error().summary}});
      world.tell(fmt::format("kiln: {}\nkiln: {}", outcome.error().summary, outcome.error().advice));
      reply.exit = Exit::failed;
    }
  }
  if (!fetched.findings.empty()) world.tell(trim(report::render_findings(fetched.findings)));
  if (probes::count_status(fetched.findings, probes::Status::failed) > 0) reply.exit = Exit::refused;
  reply.object["status"] = reply.exit == Exit::success ? "success" : "failed";
  return reply;
}

Result<Reply> run_fetch(const build::Settings& settings, build::World& world) {
  const site::PlannedOperands planned = KILN_TRY(site::plan_recipes_or_site(settings, world));
  catch_interrupts();
  Reply reply;
  for (const site::TreePlan& tree : planned.trees)
    add_target(reply, fetch_reply(KILN_TRY(site::fetch_tree(planned.site, tree, world)), world), tree.target);
  return reply;
}

}  // namespace

CommandSpec fetch_command() {
  return {"fetch",
          "RECIPE...|SITE_FILE",
          "Download and verify the plan's sources, for nodes with no network",
          "kiln fetch zlib --sourcepath /shared/sources",
          "target update locked " + build::kRecipeOptions + build::kResolveOptions + build::kStoreOptions +
              build::kFetchOptions,
          run_fetch,
          "sourcepath prefix robot mirror"};
}

}  // namespace kiln::cli
