// Times copies between each GPU and the host, and between each pair of GPUs.

#include <cmath>
#include <cstring>
#include <list>

#include "base/isolated.hpp"
#include "nodes/validate/deep.hpp"
#include "nodes/validate/gpu_context.hpp"
#include "nodes/validate/pattern_kernel.hpp"
#include "probes/check/health.hpp"
#include "probes/nvml.hpp"

namespace kiln::nodes {
namespace {

// A GPU with a buffer to send from and one to receive in.
struct Copier {
  const probes::Gpu& gpu;
  GpuContext context;
  std::size_t bytes = 0;
  GpuContext::Address own = 0;
  GpuContext::Address inbox = 0;
  std::uint32_t* pinned = nullptr;

  Result<> open() {
    context.load_copies();
    bytes = std::min<std::size_t>(KILN_TRY(context.open(gpu.index)) / 16 * 4, 128 * kMiB);
    own = KILN_TRY(context.allocate(bytes));
    inbox = KILN_TRY(context.allocate(bytes));
    KILN_TRY(context.check(context.allocate_pinned(reinterpret_cast<void**>(&pinned), bytes), "pin memory"));
    for (std::uint32_t i = 0; i < bytes / 4; ++i) pinned[i] = gpu_pattern(i, gpu.index);
    return {};
  }

  // Bytes a second, at the best of three.
  Result<double> timed(std::size_t length, const std::function<int()>& copy) {
    double fastest = HUGE_VAL;
    for (int round = 0; round < 3; ++round) {
      const auto start = Clock::now();
      KILN_TRY(context.check(copy(), "copy"));
      KILN_TRY(context.check(context.synchronize(), "finish the copy"));
      fastest = std::min(fastest, seconds_since(start));
    }
    return static_cast<double>(length) / fastest;
  }

  Result<> holds_pattern_of(const probes::Gpu& sender, std::size_t length) const {
    for (std::uint32_t i = 0; i < length / 4; ++i) {
      if (pinned[i] != gpu_pattern(i, sender.index))
        return fail("word {} from GPU {} arrived changed", i, sender.index);
    }
    return {};
  }

  // The slower of the two directions.
  Result<double> copy_with_host() {
    const double up = KILN_TRY(timed(bytes, [&] { return context.copy_to_gpu(own, pinned, bytes); }));
    std::memset(pinned, 0, bytes);
    const double down = KILN_TRY(timed(bytes, [&] { return context.copy_to_host(pinned, own, bytes); }));
    KILN_TRY(holds_pattern_of(gpu, bytes));
    return std::min(up, down);
  }

  Result<double> copy_from(const Copier& sender) {
    const std::size_t length = std::min(bytes, sender.bytes);
    KILN_TRY(context.check(context.set_context(context.context), "use the context"));
    context.allow_peer(sender.context.context, 0);  // without it, the copy goes through the host
    const double speed = KILN_TRY(timed(length, [&] {
      return context.copy_to_peer(inbox, context.context, sender.own, sender.context.context, length);
    }));
    KILN_TRY(context.check(context.copy_to_host(pinned, inbox, length), "copy from the GPU"));
    KILN_TRY(holds_pattern_of(sender.gpu, length));
    return speed;
  }
};

// Right after a copy, the link is awake.
probes::Finding judge_busy_link(const probes::Gpu& gpu, const probes::Nvml& nvml, const Profile& profile) {
  const std::string name = fmt::format("PCIe link of GPU {}", gpu.index);
  // Under the name of the check at rest, so that a profile that allows narrow slots allows them here too.
  probes::Aspect aspect{"gpus.pcie_link", "every lane in use under load", "reseat the GPU or its riser"};
  probes::GpuCard card = nvml.glance_at(gpu.pci_bus_id);
  card.link_idle = false;
  probes::judge_gpu_link(card, aspect);
  if (aspect.all_well.empty() && aspect.concerns.empty())
    return skipped_check(name, gpu.pci_bus_id, "its width cannot be read");
  probes::Findings link{aspect.finding()};
  profile.soften(link);
  link[0].name = name;
  return link[0];
}

// One finding for each GPU, about its slowest sender.
void copy_between(std::list<Copier>& copiers, const Profile& profile, DeepResults& results) {
  for (Copier& receiver : copiers) {
    const std::string name = fmt::format("copies to GPU {} from others", receiver.gpu.index);
    DeepResults pairs;
    for (const Copier& sender : copiers) {
      if (&sender == &receiver) continue;
      const std::string both = sender.gpu.pci_bus_id + ", " + receiver.gpu.pci_bus_id;
      Isolated::begin_part(both);
      if (const auto speed = receiver.copy_from(sender)) {
        pairs.add_bandwidth(name, {"gpu_peer_bandwidth", both, *speed}, profile,
                            "see nvidia-smi nvlink -s and nvidia-smi topo -m");
      } else {
        results.findings.push_back(
            on_device(both, receiver.context.failure(name, receiver.gpu, "intact copies", speed.error())));
      }
    }
    const auto slowest =
        std::min_element(pairs.measured.begin(), pairs.measured.end(),
                         [](const probes::Gauge& a, const probes::Gauge& b) { return a.value < b.value; });
    if (pairs.measured.size() + 1 == copiers.size() && !pairs.measured.empty())
      results.findings.push_back(pairs.findings[slowest - pairs.measured.begin()]);
    append(results.measured, pairs.measured);
  }
}

}  // namespace

DeepResults test_gpu_copies(const std::vector<probes::Gpu>& gpus, const probes::Host& host,
                            const Profile& profile) {
  const probes::Nvml nvml(host);
  DeepResults results;
  std::list<Copier> copiers;
  Strings cards;
  for (const probes::Gpu& gpu : gpus) {
    // CUDA may list each MIG instance, up to 64. Those of one card share its links, so one stands for all.
    if (!gpu.pci_bus_id.empty() && has(cards, gpu.pci_bus_id)) continue;
    cards.push_back(gpu.pci_bus_id);
    Isolated::begin_part(gpu.pci_bus_id);
    const std::string name = fmt::format("copies between GPU {} and the host", gpu.index);
    Copier& copier = *copiers.insert(copiers.end(), Copier{gpu});
    if (const auto speed = copier.open().and_then([&] { return copier.copy_with_host(); })) {
      results.add_bandwidth(name, {"gpu_host_bandwidth", gpu.pci_bus_id, *speed}, profile,
                            "check the GPU's PCIe link with lspci -vv");
      results.findings.push_back(judge_busy_link(gpu, nvml, profile));
    } else {
      results.findings.push_back(copier.context.failure(name, gpu, "intact copies", speed.error()));
      copiers.pop_back();
    }
  }
  copy_between(copiers, profile, results);
  return results;
}

}  // namespace kiln::nodes
