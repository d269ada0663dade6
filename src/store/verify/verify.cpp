#include "store/verify/verify.hpp"

#include <set>

#include "probes/cpu.hpp"
#include "store/contents/find_packages.hpp"
#include "store/contents/uses.hpp"
#include "store/manifest.hpp"
#include "store/verify/audience.hpp"
#include "store/verify/checks.hpp"
#include "store/verify/dependencies.hpp"
#include "store/verify/module_files.hpp"
#include "store/verify/package_checks.hpp"
#include "store/verify/runnable.hpp"
#include "store/verify/versions.hpp"

namespace kiln::store {
namespace {

probes::Finding judge_files(const Tree& files, const std::string& rebuild) {
  const fs::path& tree = files.root;
  const auto then = load_manifest(tree);
  if (!then) {
    const bool absent = !path_exists(manifest_file(tree));
    return {"files", absent ? probes::Status::unknown : probes::Status::failed, "as installed",
            absent ? "the install has no list of its files" : then.error().message, rebuild};
  }
  const Manifest now = manifest_of(tree, files.names);
  Strings faults;
  Strings added;
  for (const auto& [name, fingerprint] : *then) {
    std::string found = value_of(now, name);
    for (fs::path above = name; found.empty() && !(above = above.parent_path()).empty();) {
      if (value_of(now, above) == kUnreadable) found = kUnreadable;
    }
    if (found.empty()) faults.push_back(name + " is missing");
    if (!found.empty() && found != fingerprint)
      found == kUnreadable ? added.push_back(name + " cannot be read")
                           : faults.push_back(name + " has changed");
  }
  for (const auto& entry : now) {
    if (!then->contains(entry.first) && entry.second != kUnreadable) added.push_back(entry.first + " is new");
  }
  return finding_of("files", "as installed", faults, added, counted(now.size(), "file") + " unchanged",
                    rebuild);
}

probes::Finding judge_uses(const Store& store, const Contents& contents, const Uses& now) {
  Strings gone;
  Strings doubts;
  for (const auto& module : contents.uses) {
    if (has_folder(store, module)) continue;
    const bool is_only_named = now.named.contains(module) && !now.certain.contains(module);
    is_only_named ? doubts.push_back(module + " is gone, and a file or the module names it")
                  : gone.push_back(module + " is gone");
  }
  return finding_of("uses", "the installs that its files lead to", gone, doubts,
                    contents.uses.empty() ? "it needs none" : first_few(contents.uses, 5),
                    "build those again");
}

probes::Finding judge_cpu(const InstallRecord& record, const Binaries& binaries, const probes::CpuFacts& cpu,
                          const std::string& rebuild) {
  const std::string expected = record.microarchitecture + ", where it was built, or a later one";
  if (binaries.empty()) return {"cpu", probes::Status::passed, "any", "it has no machine code"};
  if (!has(probes::microarchitecture_names(), record.microarchitecture) || cpu.microarchitecture.empty())
    return {"cpu", probes::Status::unknown, expected, "one of the two CPUs is not known"};
  if (record.optarch == "GENERIC")
    return {"cpu", probes::Status::passed, "any: it was built with --optarch GENERIC", cpu.microarchitecture};
  probes::Finding finding =
      probes::verdict("cpu", probes::descends_from(cpu.microarchitecture, record.microarchitecture), expected,
                      cpu.microarchitecture, rebuild + "  # on the oldest node that must run it");
  if (finding.status == probes::Status::failed && !record.optarch.empty()) {
    finding = {"cpu", probes::Status::warning, expected, cpu.microarchitecture,
               fmt::format("see that this CPU has what {} needs", record.optarch)};
  }
  return finding;
}

// Its module file, and those of all that it loads, are there, whole and fit to be loaded together.
Result<> check_module_files(const Store& store, const std::string& module, StringMap& versions,
                            std::set<std::string>& seen) {
  if (!store.has_tree(module) || !seen.insert(module).second) return {};
  const InstallRecord record = KILN_TRY(load_record(store.tree(module)));
  if (const std::string place = moved_from(record, store.tree(module)); !place.empty())
    return fail("the module of {} leads to {}, where it was installed, and not here", module, place);
  if (!store.has_module_file(module)) return fail("{} has no module file", module);
  KILN_TRY(store.check_module_text(record));
  if (record.spec.alias_of.empty()) {
    const std::string& first = versions.emplace(fs::path(module).parent_path(), module).first->second;
    if (first != module) return fail("it loads both {} and {}", first, module);
  }
  for (const auto& dependency : record.spec.dependencies)
    KILN_TRY(check_module_files(store, dependency, versions, seen));
  return {};
}

}  // namespace

probes::Findings verify_install(const Store& store, const std::string& module, const probes::Facts& facts,
                                const VerifyOptions& options) {
  const fs::path tree = store.tree(module);
  const std::string rebuild = "kiln build --rebuild " + module;
  const auto record = load_record(tree);
  if (!record)
    return {{"install record", probes::Status::failed, "one that this kiln can read", record.error().message,
             rebuild}};
  const Tree files = read_tree(store, tree);
  Environment environment = options.environment;
  std::set<std::string> seen;
  StringMap versions;
  const Result<ModuleLoad> loaded = check_module_files(store, module, versions, seen).and_then([&] {
    return load_as_written(store, *record, environment);
  });
  probes::Findings findings{
      judge_files(files, rebuild),
      probes::verdict(
          "module", loaded.has_value(), "one that loads",
          !loaded ? loaded.error().message
          : *loaded == ModuleLoad::examined
              ? "it loads"
              : "not examined: a file is not what kiln would write, and there is no module tool for it",
          rebuild + "  # for a missing or damaged module file, --module-only is enough")};
  Strings capabilities = options.cuda_compute_capabilities;
  if (capabilities.empty()) {
    capabilities = record->cuda_compute_capabilities;
    for (const auto& capability : facts.cuda.compute_capabilities()) add_once(capabilities, capability);
  }
  InstallView install{module, files, tree, store.build_dir(module), {}, record->excused};
  if (const auto text = read_file(record_file(tree).replace_filename(kUnboundSymbolsFile))) {
    const Strings symbols = split(*text, "\n");
    install.unbound_when_built.emplace(symbols.begin(), symbols.end());
  }
  // The record has the rights that the build's umask gave.
  std::error_code ignored;
  const auto umask = static_cast<mode_t>(~fs::status(record_file(tree), ignored).permissions());
  install.readers = readers_of(tree.parent_path(), umask | (group_of(tree).empty() ? 0 : 0007));
  append(findings, judge_contents(install, loaded ? std::optional(environment) : std::nullopt, capabilities,
                                  Rigour::every_file));
  if (auto modes = judge_modes(files, record->excused, 0); modes.status != probes::Status::passed)
    findings.push_back(std::move(modes));
  if (auto access = judge_access(install, split(value_of(environment, "PATH"), ":"), umask);
      access.status != probes::Status::passed)
    findings.push_back(std::move(access));
  append(findings, judge_audience(store, *record, {seen.begin(), seen.end()}));
  const Packages packages = packages_in(files);
  if (!packages.empty()) findings.push_back(judge_installed_versions(tree, *record, packages));
  const Uses uses = uses_of(store, module, files, environment, record->spec);
  findings.push_back(judge_uses(
      store,
      record->contents ? *record->contents : contents_of(store, module, files, environment, record->spec),
      uses));
  if (loaded) {
    append(findings, judge_dependencies(store, install, *record, uses, environment));
    PackageChecks checks = package_checks_of(tree);
    if (checks.python.empty()) checks.python = record->python;
    if (!is_program(checks.python)) checks.python = python_of_users(environment, store.software);
    append(findings, judge_packages(install, checks, packages, environment));
  }
  findings.push_back(judge_cpu(*record, files.binaries, facts.cpu, rebuild));
  return findings;
}

}  // namespace kiln::store
