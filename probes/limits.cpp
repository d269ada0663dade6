#include "probes/limits.hpp"

#include "probes/cgroup.hpp"

namespace kiln::probes {
namespace {

// Zero when unset; Slurm itself writes 0 for "all of it".
std::int64_t slurm_number(const Host& host, const char* name) {
  // SLURM_JOB_CPUS_PER_NODE looks like "72(x2),36", and a batch script runs on the first node.
  const Strings parts = split(value_of(host.environment, name), "(,");
  const std::int64_t number = parts.empty() ? 0 : parse_integer(parts[0]).value_or(0);
  return number > 0 && number < (1LL << 31) ? number : 0;
}

std::int64_t slurm_cpus_on_node(const Host& host) {
  const std::int64_t cpus = slurm_number(host, "SLURM_CPUS_ON_NODE");
  return cpus > 0 ? cpus : slurm_number(host, "SLURM_JOB_CPUS_PER_NODE");
}

void limit_memory(const Host& host, MemoryFacts& memory) {
  const auto tighten = [&](Bytes limit, std::string source, std::string detail) {
    if (limit <= 0 || (memory.limit && *memory.limit <= limit)) return;
    memory.limit = limit;
    memory.limit_source = std::move(source);
    memory.limit_detail = std::move(detail);
  };
  tighten(memory.total.value_or(0), "physical", "");
  // Slurm goes before the cgroup that enforces it, because the advice differs.
  tighten(slurm_number(host, "SLURM_MEM_PER_NODE") * kMiB, "slurm", "SLURM_MEM_PER_NODE");
  const std::int64_t cpus =
      std::max({slurm_cpus_on_node(host), slurm_number(host, "SLURM_CPUS_PER_TASK"), 1L});
  tighten(std::min(slurm_number(host, "SLURM_MEM_PER_CPU") * cpus, 1L << 40) * kMiB, "slurm",
          "SLURM_MEM_PER_CPU");
  const Cgroup cgroup = Cgroup::find(host.root, "memory");
  if (const auto limit = cgroup.memory_limit()) {
    tighten(limit->first, fmt::format("cgroup-v{}", cgroup.version),
            "/" / limit->second.lexically_relative(host.root));
  }
}

void limit_cpus(const Host& host, CpuFacts& cpu) {
  const auto tighten = [&](std::int64_t limit, const char* source) {
    if (limit <= 0 || (cpu.usable && *cpu.usable <= limit)) return;
    cpu.usable = static_cast<int>(limit);
    cpu.usable_source = source;
  };
  const std::int64_t per_task = slurm_number(host, "SLURM_CPUS_PER_TASK");
  tighten(per_task > 0 ? per_task : slurm_cpus_on_node(host), "slurm");
  tighten(Cgroup::find(host.root, "cpu").cpu_quota().value_or(0), "quota");
}

}  // namespace

std::optional<Bytes> kib_field(const std::string& text, const char* key) {
  const auto kib = parse_integer(replace_all(field_of(text, key, ':'), "kB", ""));
  return kib ? std::optional(*kib * kKiB) : std::nullopt;
}

void read_limits(const Host& host, Facts& facts) {
  const std::string meminfo = read_value(host.at("/proc/meminfo"));
  MemoryFacts& memory = facts.memory;
  if (!meminfo.empty()) memory.total = kib_field(meminfo, "MemTotal");
  memory.available = kib_field(meminfo, "MemAvailable");
  memory.swap = kib_field(meminfo, "SwapTotal");
  memory.free_swap = kib_field(meminfo, "SwapFree");
  memory.limit.reset();
  limit_memory(host, facts.memory);
  limit_cpus(host, facts.cpu);
  static const StringMap names{{"Max locked memory", "memlock"},
                               {"Max open files", "open_files"},
                               {"Max processes", "processes"},
                               {"Max stack size", "stack"},
                               {"Max address space", "address_space"}};
  for (const auto& line : split_lines(read_value(host.at("/proc/self/limits")))) {
    const std::string label = line.substr(0, line.find("  "));
    const Strings values = split(line.substr(label.size()));
    if (!names.contains(label) || values.empty()) continue;
    if (const auto soft = values[0] == "unlimited" ? kUnlimited : parse_integer(values[0]))
      facts.os.limits[names.at(label)] = *soft;
  }
  if (facts.os.limits.contains("memlock")) facts.ibverbs.memlock = facts.os.limits["memlock"];
}

}  // namespace kiln::probes
