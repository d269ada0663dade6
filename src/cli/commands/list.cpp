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
  bool too_new = false;
  for (const auto& module : store.installed_modules()) {
    const auto stored = load_record(store.tree(module));
    const InstallRecord record = stored.value_or(InstallRecord{});
    if (!stored) tell("kiln: warning: " + stored.error().message);
    too_new = too_new || (!stored && is_newer_document(record_file(store.tree(module))));
    modules.push_back({{"module", module},
                       {"path", store.tree(module).string()},
                       {"installed_at", record.installed_at},
                       {"host", record.host},
                       {"microarchitecture", record.microarchitecture},
                       {"dependencies", record.spec.dependencies},
                       {"inputs", record.inputs},
                       {"damaged", !stored}});
    rows.push_back(stored ? Strings{module, record.installed_at,
                                    fmt::format("on {} ({})", record.host, record.microarchitecture)}
                          : Strings{module, "its record cannot be read"});
  }
  const Strings closed = store.unreadable_folders();
  warn_of_unreadable(closed);
  if (rows.empty() && closed.empty()) tell("kiln: nothing is installed in " + store.software.string());
  invocation.print({{"modules", modules}, {"unreadable", closed}}, aligned(rows));
  if (too_new) return Exit::bad_input;
  return closed.empty() ? Exit::success : Exit::failed;
}

}  // namespace

CommandSpec list_command() {
  return {"list", "", "List what is installed", "kiln list --prefix /apps", kStoreOptions, run_list};
}

}  // namespace kiln
