#include <unistd.h>

#include "base/interrupt.hpp"
#include "build/build_plan.hpp"
#include "build/smoke_tests.hpp"
#include "cli/conclude.hpp"
#include "cli/progress.hpp"
#include "cli/setup.hpp"

namespace kiln {
namespace {

// Dependencies first.
Result<> collect_installs(const Store& store, const std::string& module, bool with_dependencies,
                          std::vector<InstallRecord>& records) {
  if (std::any_of(records.begin(), records.end(),
                  [&](const InstallRecord& record) { return record.module == module; }))
    return {};
  InstallRecord record = KILN_TRY(load_record(store.tree(module)));
  for (const auto& dependency : with_dependencies ? record.spec.dependencies : Strings{}) {
    if (store.has_tree(dependency)) KILN_TRY(collect_installs(store, dependency, true, records));
  }
  records.push_back(std::move(record));
  return {};
}

Result<Exit> run_installed_tests(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  std::vector<InstallRecord> installs;
  for (const auto& operand : invocation.operands) {
    KILN_TRY(collect_installs(store, KILN_TRY(store.find_installed(operand)), !invocation.flag("no-deps"),
                              installs));
  }
  BuildOptions options = KILN_TRY(build_options(invocation, store));
  const auto requested_memory = KILN_TRY(invocation.size("memory"));
  const Facts facts = KILN_TRY(gather_facts(invocation, {}));
  KILN_TRY(use_host(invocation, facts, options));
  // Anyone may test a site's installs, without the right to write there.
  if (access(store.state().c_str(), W_OK) != 0) {
    options.log_dir = invocation.path(
        "report-dir", fs::temp_directory_path() / ("kiln-" + options.log_dir.filename().string()));
  }

  catch_interrupts();
  BuildRecord record;
  {
    Governor governor(choose_budget(requested_memory, facts.memory));
    Progress progress(invocation.environment);
    const Session session{store, facts, options, governor, progress};
    record = start_record(session, "test");
    for (const auto& install : installs)
      record.results.push_back(test_installed(session, install, options.log_dir));
    record.seconds = seconds_since(session.start);
    record.conclude();
  }
  return conclude_run(invocation, record, options.log_dir);
}

}  // namespace

CommandSpec test_command() {
  return {"test",
          "MODULE...",
          "Run the tests of an install and of its dependencies again, here",
          "kiln test pytorch-stack --tier all",
          "tier no-deps " + kStoreOptions + kRunOptions + kRecipeOptions,
          run_installed_tests};
}

}  // namespace kiln
