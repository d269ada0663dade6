#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"
#include "report/table.hpp"

namespace kiln {
namespace {

Result<Exit> run_list(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  Json modules = Json::array();
  std::vector<Strings> rows;
  for (const auto& module : store.installed_modules()) {
    const InstallRecord record = KILN_TRY(load_record(store.tree(module)));
    modules.push_back({{"module", module},
                       {"path", store.tree(module).string()},
                       {"installed_at", record.installed_at},
                       {"host", record.host},
                       {"microarchitecture", record.microarchitecture},
                       {"dependencies", record.spec.dependencies}});
    rows.push_back(
        {module, record.installed_at, fmt::format("on {} ({})", record.host, record.microarchitecture)});
  }
  if (rows.empty()) tell("kiln: nothing is installed in " + store.software.string());
  invocation.print({{"modules", modules}}, aligned(rows));
  return Exit::success;
}

}  // namespace

CommandSpec list_command() {
  return {"list", "", "List what is installed", "kiln list --prefix /apps", kStoreOptions, run_list};
}

}  // namespace kiln
