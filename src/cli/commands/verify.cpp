#include "store/verify/verify.hpp"

#include "build/setup/build_options.hpp"
#include "build/setup/host.hpp"
#include "build/setup/open_store.hpp"
#include "cli/commands.hpp"
#include "report/terminal.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_verify(const build::Settings& settings, build::World& world) {
  const store::Store store = KILN_TRY(build::open_one_tree(settings, world));
  Strings modules = settings.operands.empty() ? store.installed_modules() : Strings{};
  for (const auto& operand : settings.operands) add_once(modules, KILN_TRY(store.find_installed(operand)));
  const Strings closed = settings.operands.empty() ? store.unreadable_folders() : Strings{};
  if (modules.empty() && closed.empty()) return fail("nothing is installed in {}", store.software.string());
  const build::BuildOptions options = KILN_TRY(build::build_options(settings, store));
  const probes::Facts facts = KILN_TRY(build::gather_facts(settings, world));
  probes::Findings all;
  std::string text;
  std::size_t faulty = 0;
  for (const auto& fault : closed)
    all.push_back(
        {"store", probes::Status::failed, "folders that can be read", fault, "ask its owner to open it"});
  text = report::render_findings(all);
  for (const auto& module : modules) {
    probes::Findings findings = store::verify_install(
        store, module, facts, {options.environment, options.choices.cuda_compute_capabilities});
    text += fmt::format("{}\n{}\n", module, report::render_findings(findings));
    faulty += probes::count_status(findings, probes::Status::failed) > 0 ? 1 : 0;
    for (auto& finding : findings) finding.needed_by = {module};
    append(all, findings);
  }
  return Reply{{{"ok", faulty == 0 && closed.empty()}, {"findings", all}},
               text + fmt::format("{} checked, {} failed{}\n", counted(modules.size(), "install"), faulty,
                                  closed.empty() ? ""
                                                 : fmt::format("; {} could not be read",
                                                               counted(closed.size(), "folder"))),
               success_if(faulty == 0 && closed.empty())};
}

}  // namespace

CommandSpec verify_command() {
  return {
      "verify",
      "[MODULE...]",
      "Check that installs are unchanged, and that they can run here",
      "kiln verify pytorch-stack --facts oldest-node.json",
      "cuda-compute-capabilities keep-env probe-timeout " + build::kOtherHostOptions + build::kStoreOptions,
      run_verify,
      "prefix facts"};
}

}  // namespace kiln::cli
