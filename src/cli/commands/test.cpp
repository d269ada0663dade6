#include "build/build_plan.hpp"
#include "check/requirements.hpp"
#include "cli/replies.hpp"
#include "setup/build_options.hpp"
#include "setup/host.hpp"
#include "setup/open_store.hpp"
#include "testing/smoke_tests.hpp"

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

Result<Reply> run_installed_tests(const Settings& settings, World& world) {
  const Store store = KILN_TRY(open_store(settings, world));
  std::vector<InstallRecord> installs;
  for (const auto& operand : settings.operands) {
    KILN_TRY(collect_installs(store, KILN_TRY(store.find_installed(operand)), !settings.no_deps, installs));
  }
  BuildOptions options = KILN_TRY(build_options(settings, store));
  options.sandbox = false;  // a setting for builds
  SoftwareQuery query;
  for (const auto& install : installs) {
    for (const auto& test : install.tests) add_to_query(test.requirements, query);
  }
  const Facts facts = KILN_TRY(gather_facts(settings, world, query));
  const GovernorOptions limits = governor_options(settings, world, store, facts);
  const auto work = [&](const Session& session) {
    BuildRecord record = start_record(session, RunKind::test);
    for (const auto& install : installs)
      record.results.push_back(test_installed(session, install, options.log_dir));
    finish_record(session, record);
    return record;
  };
  return reply_for(KILN_TRY(run_session(settings, world, store, facts, limits, options, work)));
}

}  // namespace

CommandSpec test_command() {
  return {"test",
          "MODULE...",
          "Run the tests of an install and of its dependencies again, here",
          "kiln test pytorch-stack --tier all",
          "tier no-deps " + kStoreOptions + kRunOptions + kRecipeOptions,
          run_installed_tests,
          "tier no-deps prefix"};
}

}  // namespace kiln
