#include "source/fetch.hpp"

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"

namespace kiln {
namespace {

Result<Exit> run_fetch(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  const Plan plan = KILN_TRY(plan_operands(invocation, store));
  const BuildOptions options = KILN_TRY(build_options(invocation, store));
  catch_interrupts();
  Json sources = Json::array();
  std::string text;
  bool ok = true;
  for (const auto& step : plan) {
    if (!step.recipe || (step.installed && !step.requested) || interrupted()) continue;
    const Fetcher fetcher(*step.recipe, store, options);
    const auto report = [&](const std::string& name, const tl::expected<Obtained, Fault>& file) {
      Json& entry = sources.emplace_back(
          Json{{"module", step.module}, {"file", name}, {"status", file ? "success" : "failed"}});
      entry.update(file ? Json{{"path", file->path.string()}}
                        : Json{{"cause", file.error().cause}, {"reason", file.error().summary}});
      if (file) text += file->path.string() + "\n";
      if (!file) tell(fmt::format("kiln: {}\nkiln: {}", file.error().summary, file.error().advice));
      ok = ok && file;
    };
    for (const Source* source : fetcher.needs())
      report(source->filename, fetcher.obtain(*source, [&](const std::string& line) {
        tell(fmt::format("== {}: {}", step.module, line));
      }));
    for (const auto& what : step.recipe->unlisted_sources)
      report(what,
             tl::unexpected(Fault{Cause::download, fmt::format("{}: kiln cannot fetch {}", step.module, what),
                                  "run `eb --fetch` for it"}));
  }
  invocation.print({{"status", ok ? "success" : "failed"}, {"sources", sources}}, text);
  return ok ? Exit::success : Exit::failed;
}

}  // namespace

CommandSpec fetch_command() {
  return {"fetch",
          "RECIPE...",
          "Download and verify the plan's sources, for nodes with no network",
          "kiln fetch zlib --sourcepath /shared/sources",
          kRecipeOptions + kResolveOptions + kStoreOptions + kFetchOptions,
          run_fetch};
}

}  // namespace kiln
