// Copies memory of one NUMA node, with the CPUs that are near it.

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "nodes/validate/deep.hpp"

namespace kiln::nodes {
namespace {

// Those of the node that this process may use; for memory with no CPUs of its own, any.
Result<std::vector<int>> usable_cpus_of(const probes::NumaNode& node) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return fail_errno("cannot read the CPU affinity");
  std::vector<int> cpus;
  for (const auto& range : split(node.cpus.empty() ? fmt::format("0-{}", CPU_SETSIZE - 1) : node.cpus, ",")) {
    const Strings ends = split(range, "-");
    for (auto cpu = parse_integer(ends.front()).value_or(0); cpu <= parse_integer(ends.back()); ++cpu) {
      if (CPU_ISSET(cpu, &allowed)) cpus.push_back(static_cast<int>(cpu));
    }
  }
  if (cpus.empty()) return fail("this process may use none of its CPUs");
  return cpus;
}

}  // namespace

Result<Bytes> measure_bandwidth(const probes::NumaNode& node, Bytes room) {
  const std::vector<int> cpus = KILN_TRY(usable_cpus_of(node));
  // Well past the last-level cache, and well short of what would bring the OOM killer.
  const Bytes total = std::min(
      {room / 4, node.memory.value_or(room) / 8, std::max(512 * kMiB, 64 * kMiB * std::ssize(cpus))});
  const std::size_t words = total / 2 / cpus.size() / sizeof(std::uint64_t);
  void* mapped = mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return fail_errno("cannot allocate " + format_size(total));
  std::vector<unsigned long> mask(node.index / 64 + 2);
  mask[node.index / 64] = 1UL << (node.index % 64);
  // Preferred, not bound: a node that is full must not get anything killed. Without NUMA support there is one
  // node.
  syscall(SYS_mbind, mapped, total, MPOL_PREFERRED, mask.data(), mask.size() * 64, 0);

  const auto on_each_cpu = [&](const std::function<void(std::uint64_t*, std::uint64_t*)>& work) {
    const auto start = Clock::now();
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < cpus.size(); ++i) {
      threads.emplace_back([&, i] {
        cpu_set_t own{};
        CPU_SET(cpus[i], &own);
        sched_setaffinity(0, sizeof own, &own);
        std::uint64_t* from = static_cast<std::uint64_t*>(mapped) + 2 * i * words;
        work(from, from + words);
      });
    }
    threads.clear();
    return seconds_since(start);
  };
  const auto pattern = [](std::size_t i) { return (i + 1) * 0x9e3779b97f4a7c15; };
  on_each_cpu([&](std::uint64_t* from, std::uint64_t* /*to*/) {
    for (std::size_t i = 0; i < words; ++i) from[i] = pattern(i);
  });
  double fastest = 1e9;
  for (int round = 0; round < 5; ++round) {
    fastest = std::min(fastest, on_each_cpu([&](std::uint64_t* from, std::uint64_t* to) {
                         std::memcpy(to, from, words * sizeof *to);
                       }));
  }
  std::atomic<std::size_t> wrong = 0;
  on_each_cpu([&](std::uint64_t* /*from*/, std::uint64_t* to) {
    for (std::size_t i = 0; i < words; ++i) {
      if (to[i] != pattern(i)) ++wrong;
    }
  });
  if (wrong > 0) return fail("corrupt: {} changed", counted(wrong, "word"));
  return static_cast<Bytes>(static_cast<double>(total) / fastest);
}

}  // namespace kiln::nodes
