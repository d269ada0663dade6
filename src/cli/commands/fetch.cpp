#include "build/source/fetch.hpp"

#include "base/interrupt.hpp"
#include "build/setup/open_store.hpp"
#include "cli/replies.hpp"
#include "site/site_plan.hpp"

namespace kiln::cli {
namespace {

// The sources of what a build or an update would make, and of all that was named.
Reply fetch_sources(const build::PlannedBuild& build, build::World& world) {
  Reply reply{{{"status", "success"}, {"sources", Json::array()}}};
  for (const auto& planned : build.plan) {
    if (!planned.recipe ||
        (planned.installed && !planned.requested && planned.redo != recipes::Redo::build) || interrupted())
      continue;
    const auto report = [&](const std::string& name, const tl::expected<build::Obtained, Fault>& file) {
      Json& entry = reply.object["sources"].emplace_back(
          Json{{"module", planned.module}, {"file", name}, {"status", file ? "success" : "failed"}});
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
    const build::Fetcher fetcher(*planned.recipe, build.store, build.options);
    for (const recipes::Source* source : fetcher.needs())
      report(source->filename,
             fetcher.obtain(*source, [&](const std::string& line) { world.note(planned.module, line); }));
    for (const auto& what : planned.recipe->unlisted_sources)
      report(what, tl::unexpected(Fault{Cause::download,
                                        fmt::format("{}: kiln cannot fetch {}", planned.module, what),
                                        "run `eb --fetch` for it"}));
  }
  return reply;
}

Result<Reply> run_fetch(const build::Settings& settings, build::World& world) {
  site::PlannedOperands planned = KILN_TRY(site::plan_recipes_or_site(settings, world));
  for (site::TreePlan& tree : planned.trees) {
    if (!planned.site) continue;
    KILN_TRY(site::hold_against_store(*planned.site, tree, world));
    build::redo_outdated(tree.build, tree.outdated);
  }
  catch_interrupts();
  Reply reply;
  for (const site::TreePlan& tree : planned.trees) {
    build::take_umask_of(tree.build.store);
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
          "target update " + build::kRecipeOptions + build::kResolveOptions + build::kStoreOptions +
              build::kFetchOptions,
          run_fetch,
          "sourcepath prefix robot mirror"};
}

}  // namespace kiln::cli
