#include "verify/verify.hpp"

#include "cli/commands.hpp"
#include "report/terminal.hpp"
#include "setup/build_options.hpp"
#include "setup/host.hpp"
#include "setup/open_store.hpp"

namespace kiln {
namespace {

Result<Reply> run_verify(const Settings& settings, World& world) {
  const Store store = KILN_TRY(open_store(settings, world));
  Strings modules = settings.operands.empty() ? store.installed_modules() : Strings{};
  for (const auto& operand : settings.operands) add_once(modules, KILN_TRY(store.find_installed(operand)));
  const Strings closed = settings.operands.empty() ? store.unreadable_folders() : Strings{};
  if (modules.empty() && closed.empty()) return fail("nothing is installed in {}", store.software.string());
  const BuildOptions options = KILN_TRY(build_options(settings, store));
  const Facts facts = KILN_TRY(gather_facts(settings, world));
  Findings all;
  std::string text;
  std::size_t faulty = 0;
  for (const auto& fault : closed)
    all.push_back({"store", Status::failed, "folders that can be read", fault, "ask its owner to open it"});
  text = render_findings(all);
  for (const auto& module : modules) {
    Findings findings = verify_install(store, module, facts,
                                       {options.environment, options.targets.cuda_compute_capabilities});
    text += fmt::format("{}\n{}\n", module, render_findings(findings));
    faulty += count_status(findings, Status::failed) > 0 ? 1 : 0;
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
  return {"verify",
          "[MODULE...]",
          "Check that installs are unchanged, and that they can run here",
          "kiln verify pytorch-stack --facts oldest-node.json",
          "cuda-compute-capabilities keep-env probe-timeout " + kOtherHostOptions + kStoreOptions,
          run_verify,
          "prefix facts"};
}

}  // namespace kiln
