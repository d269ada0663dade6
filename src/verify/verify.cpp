#include "verify/verify.hpp"

#include <set>

#include "base/pattern.hpp"
#include "probes/cpu.hpp"
#include "store/manifest.hpp"
#include "verify/elf.hpp"

namespace kiln {
namespace {

using Binaries = std::map<std::string, ElfFile>;  // by relative path

std::string first_few(Strings items) {
  constexpr std::size_t kMostNamed = 10;
  const std::size_t count = items.size();
  items.resize(std::min(count, kMostNamed));
  return printable(join(items, ", "), 2000) +
         (count > kMostNamed ? fmt::format(" and {} more", count - kMostNamed) : "");
}

// `faults` fail it; without any, `doubts` make it a warning.
Finding finding_of(const std::string& name, const std::string& expected, const Strings& faults,
                   const Strings& doubts, const std::string& fine, const std::string& advice) {
  if (faults.empty() && doubts.empty()) return {name, Status::passed, expected, fine};
  return {name, faults.empty() ? Status::warning : Status::failed, expected,
          first_few(faults.empty() ? doubts : faults), advice};
}

Finding judge_files(const fs::path& tree, const std::string& rebuild) {
  const auto then = load_manifest(tree);
  if (!then) {
    const bool absent = !path_exists(manifest_file(tree));
    return {"files", absent ? Status::unknown : Status::failed, "as installed",
            absent ? "the install has no list of its files" : then.error().message, rebuild};
  }
  const Manifest now = manifest_of(tree);
  Strings faults;
  Strings added;
  for (const auto& [name, fingerprint] : *then) {
    const std::string found = value_of(now, name);
    if (found.empty()) faults.push_back(name + " is missing");
    if (!found.empty() && found != fingerprint)
      found == "unreadable" ? added.push_back(name + " cannot be read")
                            : faults.push_back(name + " has changed");
  }
  for (const auto& entry : now) {
    if (!then->contains(entry.first)) added.push_back(entry.first + " is new");
  }
  return finding_of("files", "as installed", faults, added, counted(now.size(), "file") + " unchanged",
                    rebuild);
}

Finding judge_libraries(const fs::path& tree, const Binaries& binaries, const Environment& loaded) {
  constexpr std::size_t kFilesAtOnce = 200;
  // They come with the GPU's driver, which a login node lacks.
  static const Pattern of_driver(R"(lib(cuda|nvidia-ml)\.so.*)");
  static const Pattern lacking(R"(^\s+(\S+) => not found|version `([^']+)' not found)");
  Strings files;
  for (const auto& [name, elf] : binaries) {
    if (elf.needs_libraries) files.push_back("./" + name);
  }
  Strings faults;
  Strings doubts;
  for (std::size_t start = 0; start < files.size(); start += kFilesAtOnce) {
    Command ldd{.argv = {"/usr/bin/ldd"},
                .environment = loaded,
                .working_dir = tree,
                .timeout = std::chrono::minutes(10)};
    for (std::size_t i = start; i < std::min(start + kFilesAtOnce, files.size()); ++i)
      ldd.argv.push_back(files[i]);
    const auto answer = capture(ldd);
    if (!answer || answer->outcome.timed_out || answer->outcome.exit_code > 1)
      return {"libraries", Status::unknown, "all found",
              "ldd " + (answer ? answer->complaint() : answer.error().message)};
    std::string file = files[start];  // it names each file only when there are several
    for (const auto& line : split(answer->out, "\n")) {
      if (line.starts_with("./") && line.ends_with(":")) file = line.substr(0, line.size() - 1);
      if (const Strings found = lacking.groups(line); !found.empty())
        add_once(of_driver.matches(found[1]) ? doubts : faults,
                 fmt::format("{} lacks {}{}", file.substr(2), found[1], found[2]));
    }
  }
  return finding_of("libraries", "all found", faults, doubts, "all, for " + counted(files.size(), "file"),
                    "install what is lacking, or add it to the recipe's dependencies");
}

Finding judge_run_paths(const Binaries& binaries, const std::string& rebuild) {
  Strings faults;
  for (const auto& [name, elf] : binaries) {
    for (const auto& dir : elf.run_path) {
      if (contains(dir + "/", "/stubs/")) faults.push_back(fmt::format("{} has {}", name, dir));
    }
  }
  return finding_of("rpath", "no stubs folder, whose libcuda would hide the driver's", faults, {}, "none",
                    rebuild + "  # with that folder only in -L");
}

Finding judge_gpu_code(const Binaries& binaries, const Strings& capabilities, const std::string& rebuild) {
  Strings faults;
  Strings doubts;
  std::size_t count = 0;
  for (const auto& [name, elf] : binaries) {
    if (elf.gpu_code.empty() && elf.gpu_ptx.empty()) continue;
    ++count;
    for (const auto& capability : capabilities) {
      const auto wanted = parse_integer(join(split(capability, ".af"), "")).value_or(0);
      // Machine code runs on later GPUs of the same generation only.
      const auto runs = [&](int built) { return built <= wanted && built / 10 == wanted / 10; };
      if (std::any_of(elf.gpu_code.begin(), elf.gpu_code.end(), runs)) continue;
      const bool has_ptx =
          std::any_of(elf.gpu_ptx.begin(), elf.gpu_ptx.end(), [&](int built) { return built <= wanted; });
      (has_ptx ? doubts : faults)
          .push_back(fmt::format("{} has {} for {}", name, has_ptx ? "only PTX" : "none", capability));
    }
  }
  return finding_of("gpu code", "for " + join(capabilities, ", "), faults, doubts,
                    count == 0 ? "no file has any" : "in " + counted(count, "file"),
                    fmt::format("{} --cuda-compute-capabilities {}", rebuild, join(capabilities, ",")));
}

Finding judge_cpu(const InstallRecord& record, const Binaries& binaries, const CpuFacts& cpu,
                  const std::string& rebuild) {
  const std::string expected = record.microarchitecture + ", where it was built, or a later one";
  if (binaries.empty()) return {"cpu", Status::passed, "any", "it has no machine code"};
  if (!has(microarchitecture_names(), record.microarchitecture) || cpu.microarchitecture.empty())
    return {"cpu", Status::unknown, expected, "one of the two CPUs is not known"};
  if (record.optarch == "GENERIC")
    return {"cpu", Status::passed, "any: it was built with --optarch GENERIC", cpu.microarchitecture};
  Finding finding = verdict("cpu", descends_from(cpu.microarchitecture, record.microarchitecture), expected,
                            cpu.microarchitecture, rebuild + "  # on the oldest node that must run it");
  if (finding.status == Status::failed && !record.optarch.empty()) {
    finding = {"cpu", Status::warning, expected, cpu.microarchitecture,
               fmt::format("see that this CPU has what {} needs", record.optarch)};
  }
  return finding;
}

// Its module file, and those of all that it loads, are there and not cut short.
Result<> check_module_files(const Store& store, const std::string& module, std::set<std::string>& seen) {
  if (!store.has_tree(module) || !seen.insert(module).second) return {};
  const InstallRecord record = KILN_TRY(load_record(store.tree(module)));
  if (!store.has_module_file(module)) return fail("{} has no module file", module);
  for (const auto syntax : {ModuleSyntax::lua, ModuleSyntax::tcl}) {
    const auto text = read_file(store.module_file(module, syntax));
    const bool whole = !text || (record.foreign_module.empty()
                                     ? contains(*text, "EBVERSION" + variable_stem(record.spec.name))
                                     : *text == record.foreign_module.begin()->second);
    if (!whole) return fail("the module file of {} is damaged", module);
  }
  for (const auto& dependency : record.spec.dependencies)
    KILN_TRY(check_module_files(store, dependency, seen));
  return {};
}

}  // namespace

Findings verify_install(const Store& store, const std::string& module, const Facts& facts,
                        const VerifyOptions& options) {
  const fs::path tree = store.tree(module);
  const std::string rebuild = "kiln build --rebuild " + module;
  const auto record = load_record(tree);
  if (!record)
    return {
        {"install record", Status::failed, "one that this kiln can read", record.error().message, rebuild}};
  Binaries binaries;
  for (const auto& file : list_tree(tree)) {
    if (auto elf = read_elf(file)) binaries[file.lexically_relative(tree)] = *std::move(elf);
  }
  Environment environment = options.environment;
  std::set<std::string> seen;
  const Result<> loaded =
      check_module_files(store, module, seen).and_then([&] { return store.load({module}, environment); });
  Findings findings{judge_files(tree, rebuild), verdict("module", loaded.has_value(), "one that loads",
                                                        loaded ? "it loads" : loaded.error().message,
                                                        "`kiln build --module-only` writes a module again")};
  if (loaded) findings.push_back(judge_libraries(tree, binaries, environment));
  findings.push_back(judge_run_paths(binaries, rebuild));
  Strings capabilities = options.cuda_compute_capabilities;
  if (capabilities.empty()) {
    capabilities = record->cuda_compute_capabilities;
    for (const auto& gpu : facts.cuda.devices) {
      if (!gpu.compute_capability.empty()) add_once(capabilities, gpu.compute_capability);
    }
  }
  if (!capabilities.empty()) findings.push_back(judge_gpu_code(binaries, capabilities, rebuild));
  findings.push_back(judge_cpu(*record, binaries, facts.cpu, rebuild));
  return findings;
}

}  // namespace kiln
