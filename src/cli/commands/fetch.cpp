#include "source/fetch.hpp"

#include "base/interrupt.hpp"
#include "cli/replies.hpp"
#include "setup/open_store.hpp"
#include "site/site_plan.hpp"

namespace kiln {
namespace {

// The sources of what a build or an update would make, and of all that was named.
Reply fetch_sources(const PlannedBuild& build, World& world) {
  Reply reply{{{"status", "success"}, {"sources", Json::array()}}};
  for (const auto& step : build.plan) {
    if (!step.recipe || (step.installed && !step.requested && step.redo != Redo::build) || interrupted())
      continue;
    const auto report = [&](const std::string& name, const tl::expected<Obtained, Fault>& file) {
      Json& entry = reply.object["sources"].emplace_back(
          Json{{"module", step.module}, {"file", name}, {"status", file ? "success" : "failed"}});
      if (file) {
        entry["path"] = file->path.string();
        reply.text += file->path.string() + "\n";
        return;
      }
      entry.update({{"cause", file.error().cause}, {"reason", file.error().summary}});
      world.tell(fmt::format("kiln: {}\nkiln: {}", file.error().summary, file.error().advice));
      reply.object["status"] = "failed";
      reply.exit = Exit::failed;
    };
    const Fetcher fetcher(*step.recipe, build.store, build.options);
    for (const Source* source : fetcher.needs())
      report(source->filename,
             fetcher.obtain(*source, [&](const std::string& line) { world.note(step.module, line); }));
    for (const auto& what : step.recipe->unlisted_sources)
      report(what,
             tl::unexpected(Fault{Cause::download, fmt::format("{}: kiln cannot fetch {}", step.module, what),
                                  "run `eb --fetch` for it"}));
  }
  return reply;
}

Result<Reply> run_fetch(const Settings& settings, World& world) {
  PlannedOperands planned = KILN_TRY(plan_recipes_or_site(settings, world));
  for (TreePlan& tree : planned.trees) {
    if (!planned.site) continue;
    KILN_TRY(hold_against_store(*planned.site, tree, world));
    redo_outdated(tree.build, tree.outdated);
  }
  catch_interrupts();
  Reply reply;
  for (const TreePlan& tree : planned.trees) {
    take_umask_of(tree.build.store);
    add_target(reply, fetch_sources(tree.build, world), tree.target);
  }
  return reply;
}

}  // namespace

CommandSpec fetch_command() {
  return {"fetch",
          "RECIPE...|SITE_FILE",
          "Download and verify the plan's sources, for nodes with no network",
          "kiln fetch zlib --sourcepath /shared/sources",
          "target update " + kRecipeOptions + kResolveOptions + kStoreOptions + kFetchOptions,
          run_fetch,
          "sourcepath prefix robot mirror"};
}

}  // namespace kiln
