#include "probes/check/health.hpp"

namespace kiln::probes {
namespace {

Aspect memory_of_gpus(const std::vector<GpuCard>& cards) {
  Aspect aspect{"gpus.remapping", "no row or page of memory that waits or has failed to be retired",
                "reset the GPU if one waits; have it replaced if one has failed"};
  for (const GpuCard& card : cards) {
    const std::string retiring =
        card.vendor == "nvidia" ? "row remapping or page retirement" : "page retirement";
    if (card.retirement_pending || card.retirement_failed) aspect.all_well = "none";
    if (card.retirement_failed == true)
      aspect.concerns.push_back({Status::failed, card.address, retiring + " has failed"});
    if (card.retirement_pending == true)
      aspect.concerns.push_back({Status::failed, card.address, retiring + " is pending"});
    if (card.sram_worn == true)
      aspect.concerns.push_back({Status::failed, card.address, "SRAM errors are past their threshold"});
  }
  return aspect;
}

Aspect ecc_of_gpus(const std::vector<GpuCard>& cards) {
  Aspect aspect{"gpus.ecc", "no uncorrected memory error",
                "reset the GPU, and have it replaced if they come back"};
  for (const GpuCard& card : cards) {
    if (card.ecc_errors) aspect.all_well = "none";
    if (card.ecc_errors > 0)
      aspect.concerns.push_back(
          {Status::failed, card.address, "uncorrected errors", std::to_string(*card.ecc_errors)});
  }
  return aspect;
}

Aspect links_of_gpus(const std::vector<GpuCard>& cards) {
  Aspect aspect{"gpus.fabric", "every link between GPUs up",
                "see nvidia-smi nvlink -s and the fabric manager's log, or amd-smi xgmi"};
  for (const GpuCard& card : cards) {
    if (card.fabric != Fabric::none) aspect.all_well = "all links up";
    if (card.fabric > Fabric::healthy)
      aspect.concerns.push_back({Status::failed, card.address,
                                 card.fabric == Fabric::starting ? "it has not joined the fabric"
                                                                 : "the fabric is " + name_of(card.fabric)});
    // MIG turns a GPU's links off.
    const auto is_twin = [&](const GpuCard& other) {
      return other.model == card.model && other.links && other.mig != true;
    };
    if (!is_twin(card)) continue;
    std::int64_t most = 0;
    for (const GpuCard& other : cards) most = std::max(most, is_twin(other) ? *other.links : 0);
    if (most > 0 && std::count_if(cards.begin(), cards.end(), is_twin) > 1) aspect.all_well = "all links up";
    // Cards that are bridged in pairs leave an odd one with no link.
    const bool unbridged = card.links == 0 && card.fabric == Fabric::none && !contains(card.model, "SXM");
    if (card.links < most)
      aspect.concerns.push_back({unbridged ? Status::warning : Status::failed, card.address, "links are down",
                                 fmt::format("{} up, where another GPU has {}", *card.links, most)});
  }
  return aspect;
}

}  // namespace

Aspect gpus_answer(const Facts& facts) {
  Aspect aspect{"gpus.answer", "the driver and each GPU to answer",
                "look in dmesg, and reset the GPU or reboot", counted(facts.gpus.size(), "GPU")};
  for (const GpuCard& card : facts.gpus) {
    if (!card.error.empty()) aspect.concerns.push_back({Status::failed, card.address, card.error});
    if (!card.recovery_action.empty())
      aspect.concerns.push_back(
          {Status::failed, card.address, "the driver asks for " + card.recovery_action});
  }
  // A GPU's own fault explains the driver's, and names the device.
  if (facts.cuda.fault && aspect.concerns.empty())
    aspect.concerns.push_back({Status::failed, facts.cuda.fault->device, facts.cuda.fault->text});
  return aspect;
}

void judge_slowdowns(const GpuCard& card, Aspect& aspect) {
  for (const auto& reason : card.slowdowns.value_or(Strings{})) {
    // The plain one also shows for a moment at a change of clocks, and comes with the other two of hardware.
    if (reason != "hardware" || card.slowdowns->size() == 1)
      aspect.concerns.push_back(
          {reason == "hardware" ? Status::warning : Status::failed, card.address, "slowed: " + reason});
  }
  if (card.temperature_limit > 0 && card.temperature >= card.temperature_limit)
    aspect.concerns.push_back(
        {Status::failed, card.address, "too hot", fmt::format("{} °C", *card.temperature)});
}

void judge_gpu_link(const GpuCard& card, Aspect& aspect) {
  const Count full = card.pcie.max_width ? card.pcie.max_width : card.pcie.slot_width;
  if (!full || !card.pcie.width) return;
  if (card.usable_width() < full) {
    aspect.concerns.push_back({Status::failed, card.address, "a narrow link",
                               fmt::format("{} of {} lanes", *card.usable_width(), *full)});
  } else if (card.pcie.width < full && card.pcie.speed && card.pcie.speed == card.pcie.max_speed) {
    // A link that saves power gives up speed first.
    aspect.concerns.push_back({Status::warning, card.address, "narrow while idle; --deep tells",
                               fmt::format("{} of {} lanes", *card.pcie.width, *full)});
  } else if (card.pcie.width >= full) {
    aspect.all_well = "every lane in use";
  }
}

Aspects inspect_gpus(const Facts& facts) {
  Aspect answer = gpus_answer(facts);
  if (facts.gpus.empty() && answer.concerns.empty()) {
    const std::string why = facts.cuda.state == State::failed ? facts.cuda.reason : "";
    answer.concerns.push_back(
        {why.empty() ? Status::failed : Status::unknown, "", why.empty() ? "no GPU" : why});
  }
  std::vector<GpuCard> cards;
  Aspect clocks{"gpus.clocks", "no GPU slowed by heat or power", "check the cooling and the power supplies"};
  Aspect pcie{"gpus.pcie_link", "every lane of each GPU in use", "reseat the GPU or its riser"};
  Aspect growth{"gpus.error_growth", "no growth of errors since the last run",
                "look in dmesg, and run NVIDIA's or AMD's diagnostics"};
  for (const GpuCard& card : facts.gpus) {
    if (!card.error.empty()) continue;
    if (!card.unread.empty()) answer.concerns.push_back({Status::unknown, card.address, card.unread});
    if (card.slowdowns || (card.temperature && card.temperature_limit)) clocks.all_well = "none";
    judge_slowdowns(card, clocks);
    judge_gpu_link(card, pcie);
    judge_growth(card.address, card.counters, facts, growth);
    cards.push_back(card);
  }
  return {answer, ecc_of_gpus(cards), memory_of_gpus(cards), links_of_gpus(cards), clocks, pcie, growth};
}

}  // namespace kiln::probes
