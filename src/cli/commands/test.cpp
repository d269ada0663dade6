#include "build/build_plan.hpp"
#include "build/setup/build_options.hpp"
#include "build/setup/host.hpp"
#include "build/setup/open_store.hpp"
#include "build/testing/smoke_tests.hpp"
#include "cli/replies.hpp"
#include "probes/check/requirements.hpp"

namespace kiln::cli {
namespace {

// Dependencies first.
Result<> collect_installs(const store::Store& store, const std::string& module, bool with_dependencies,
                          std::vector<store::InstallRecord>& records) {
  if (std::any_of(records.begin(), records.end(),
                  [&](const store::InstallRecord& record) { return record.module == module; }))
    return {};
  store::InstallRecord record = KILN_TRY(store::load_record(store.tree(module)));
  for (const auto& dependency : with_dependencies ? record.spec.dependencies : Strings{}) {
    if (store.has_tree(dependency)) KILN_TRY(collect_installs(store, dependency, true, records));
  }
  records.push_back(std::move(record));
  return {};
}

Result<Reply> run_installed_tests(const build::Settings& settings, build::World& world) {
  const store::Store store = KILN_TRY(build::open_one_tree(settings, world));
  std::vector<store::InstallRecord> installs;
  for (const auto& operand : settings.operands) {
    KILN_TRY(collect_installs(store, KILN_TRY(store.find_installed(operand)), !settings.no_deps, installs));
  }
  build::BuildOptions options = KILN_TRY(build::build_options(settings, store));
  probes::SoftwareQuery query;
  for (const auto& install : installs) {
    for (const auto& test : install.tests) probes::add_to_query(test.requirements, query);
  }
  const probes::Facts facts = KILN_TRY(build::gather_facts(settings, world, query));
  const governor::GovernorOptions limits = build::governor_options(settings, world, store, facts);
  const auto work = [&](const build::Session& session) {
    report::BuildRecord record = build::start_record(session, report::RunKind::test);
    for (const auto& install : installs)
      record.results.push_back(build::test_installed(session, install, options.log_dir));
    build::finish_record(session, record);
    return record;
  };
  return reply_for(KILN_TRY(build::run_session(settings, world, store, facts, limits, options, work)));
}

}  // namespace

CommandSpec test_command() {
  return {"test",
          "MODULE...",
          "Run the tests of an install and of its dependencies again, here",
          "kiln test pytorch-stack --tier all",
          "tier no-deps " + build::kStoreOptions + build::kRunOptions + build::kRecipeOptions,
          run_installed_tests,
          "tier no-deps prefix"};
}

}  // namespace kiln::cli
