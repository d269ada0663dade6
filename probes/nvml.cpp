#include "probes/nvml.hpp"

#include "base/isolated.hpp"
#include "probes/pci.hpp"

namespace kiln::probes {
namespace {

// Empty for an answer that says nothing of the GPU's health.
std::string nvml_fault(int code) {
  static const std::map<int, const char*> faults{
      {NvmlApi::no_power, "a power cable is not attached"},
      {NvmlApi::bad_inforom, "its InfoROM is corrupt"},
      {NvmlApi::lost, "it is lost"},
      {NvmlApi::needs_reset, "it needs a reset"},
      {NvmlApi::other_release, "the kernel module and NVML are of different releases"}};
  return faults.contains(code) ? fmt::format("{} (NVML error {})", faults.at(code), code) : "";
}

std::optional<bool> as_flag(Count value) { return value ? std::optional(*value != 0) : std::nullopt; }

Count sum_of(Count a, Count b) { return a && b ? Count(*a + *b) : std::nullopt; }

Fabric fabric_of(const NvmlApi::FabricInfo& info) {
  using Info = NvmlApi::FabricInfo;
  // The mask has two bits for each trouble. Version 2 of the struct has the mask, but no summary.
  const auto in_mask = [&](Info::MaskShift trouble) { return (info.health_mask >> trouble & 3) == 1; };
  if (info.state != Info::kCompleted) return Fabric::starting;
  if (info.status != 0 || info.summary == Info::unhealthy || in_mask(Info::unhealthy_route))
    return Fabric::failed;
  return info.summary == Info::limited || in_mask(Info::low_bandwidth) ? Fabric::degraded : Fabric::healthy;
}

class NvmlReader {
 public:
  NvmlReader(const NvmlApi& api, NvmlApi::Device device, GpuCard& card)
      : api_(api), device_(device), card_(card) {}

  void read_identity() {
    card_.model = text(api_.name);
    card_.uuid = text(api_.uuid);
    card_.vbios = text(api_.vbios);
    if (int major = 0, minor = 0; ok(api_.capability(device_, &major, &minor)))
      card_.architecture = fmt::format("sm_{}{}", major, minor);
    if (NvmlApi::Memory memory{}; ok(api_.memory(device_, &memory))) card_.memory = memory.total;
    card_.persistence = as_flag(number(api_.persistence));
    if (unsigned now = 0, next = 0; ok(api_.mig_mode(device_, &now, &next))) card_.mig = now != 0;
    card_.partitions = card_.mig == true ? 0 : 1;
    const std::int64_t most = card_.mig == true ? number(api_.most_instances).value_or(0) : 0;
    for (unsigned index = 0; index < most; ++index) {
      if (NvmlApi::Device instance = nullptr; ok(api_.instance(device_, index, &instance)))
        ++*card_.partitions;
    }
  }

  void read_memory() {
    constexpr unsigned kCorrected = 0;
    constexpr unsigned kUncorrected = 1;
    constexpr unsigned kSinceDriverLoad = 0;
    card_.ecc_errors = number<unsigned long long>(api_.ecc_errors, kUncorrected, kSinceDriverLoad);
    count("ecc_corrected", number<unsigned long long>(api_.ecc_errors, kCorrected, kSinceDriverLoad));
    if (unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
        ok(api_.remapped_rows(device_, &corrected, &uncorrected, &pending, &failed))) {
      card_.retired = corrected + uncorrected;
      card_.retirement_pending = pending != 0;
      card_.retirement_failed = failed != 0;
    } else if (const Count rows =
                   sum_of(field(NvmlApi::remapped_corrected), field(NvmlApi::remapped_uncorrected))) {
      card_.retired = rows;
      card_.retirement_pending = as_flag(field(NvmlApi::remapping_pending));
      card_.retirement_failed = as_flag(field(NvmlApi::remapping_failed));
    } else {
      card_.retired = sum_of(field(NvmlApi::retired_single_bit), field(NvmlApi::retired_double_bit));
      const Count waiting = number(api_.pages_pending);
      card_.retirement_pending = as_flag(waiting ? waiting : field(NvmlApi::retirement_pending));
    }
    if (NvmlApi::Sram sram{}; ok(api_.sram(device_, &sram))) card_.sram_worn = sram.threshold_exceeded != 0;
    static const Strings actions{"", "a reset", "a reboot", "peer traffic to be drained",
                                 "a drain and a reset"};
    const std::int64_t action = field(NvmlApi::recovery_action).value_or(0);
    card_.recovery_action =
        action < std::ssize(actions) ? actions[action] : fmt::format("recovery action {}", action);
  }

  void read_links() {
    constexpr unsigned kMostLinks = 36;
    const std::int64_t links = field(NvmlApi::link_count).value_or(kMostLinks);
    for (unsigned link = 0; link < links; ++link) {
      // The field also tells a link that sleeps from one that is down.
      Count up = number(api_.link_is_up, link);
      if (up != 1) up = std::max(up, field(NvmlApi::link_state, link));
      if (!up) continue;
      card_.links = card_.links.value_or(0) + (*up != 0 ? 1 : 0);
      if (*up != 0) read_link_errors(link);
    }
    NvmlApi::FabricInfo info{};
    int error = api_.fabric(device_, &info);
    if (error == NvmlApi::wrong_version) {
      info = {.version = NvmlApi::FabricInfo::kVersion2};
      error = api_.fabric(device_, &info);
    }
    if (!ok(error) || info.state == 0) return;
    card_.fabric = fabric_of(info);
  }

  void read_load() {
    constexpr unsigned kDie = 0;
    constexpr unsigned kSlowdown = 1;
    constexpr unsigned kMultiprocessors = 1;
    card_.temperature = number(api_.temperature, kDie);
    card_.temperature_limit = number(api_.temperature_limit, kSlowdown);
    card_.memory_temperature = field(NvmlApi::memory_temperature);
    card_.clock_mhz = number(api_.clock, kMultiprocessors);
    if (NvmlApi::Use use{}; ok(api_.use(device_, &use))) card_.busy = use.gpu > 0;
    Count events = number<unsigned long long>(api_.clock_events);
    if (!events) events = number<unsigned long long>(api_.old_clock_events);
    if (events) card_.slowdowns.emplace();
    for (const auto& [bit, name] : {std::pair{NvmlApi::hardware_slowdown, "hardware"},
                                    {NvmlApi::software_thermal, "software-thermal"},
                                    {NvmlApi::hardware_thermal, "hardware-thermal"},
                                    {NvmlApi::power_brake, "power-brake"}}) {
      if (events && (*events & bit) != 0) card_.slowdowns->emplace_back(name);
    }
    if (const Count width = number(api_.width); width > 0) card_.pcie.width = width;
    if (const Count width = number(api_.slot_width); width > 0) card_.pcie.slot_width = width;
    count("pcie_replays", number(api_.replays));
    const Count generation = number(api_.generation);
    const bool slowed = generation && generation < number(api_.slot_generation);
    card_.link_idle = card_.busy != true &&
                      (events ? (*events & NvmlApi::idle) != 0 || slowed : slowed || card_.busy == false);
  }

 private:
  bool ok(int code) {
    if (card_.error.empty()) card_.error = nvml_fault(code);
    return code == 0;
  }

  template <typename Number = unsigned, typename Call, typename... Args>
  Count number(const Call& call, Args... args) {
    Number value = 0;
    return ok(call(device_, args..., &value)) ? Count(value) : std::nullopt;
  }

  std::string text(const NvmlApi::Call<NvmlApi::Device, char*, unsigned>& call) {
    std::array<char, 128> value{};
    return ok(call(device_, value.data(), value.size() - 1)) ? value.data() : "";
  }

  Count field(NvmlApi::FieldId id, unsigned scope = 0) {
    NvmlApi::Field field{.id = static_cast<unsigned>(id), .scope = scope};
    if (!ok(api_.fields(device_, 1, &field)) || !ok(field.error)) return std::nullopt;
    return field.type >= 2 && field.type <= 4 ? static_cast<std::int64_t>(field.value.wide)
                                              : field.value.narrow;
  }

  void count(const std::string& name, Count value) {
    if (value) card_.counters.total[name] += *value;
  }

  void read_link_errors(unsigned link) {
    bool counted = false;
    for (const auto& [kind, name] : {std::pair{0U, "nvlink_replays"},
                                     {1U, "nvlink_recoveries"},
                                     {2U, "nvlink_errors"},
                                     {3U, "nvlink_errors"}}) {
      const Count value = number<unsigned long long>(api_.link_errors, link, kind);
      counted = counted || value;
      count(name, value);
    }
    if (counted) return;
    // From Blackwell on.
    for (const auto id :
         {NvmlApi::link_receive_errors, NvmlApi::link_integrity_errors, NvmlApi::link_symbol_errors})
      count("nvlink_errors", field(id, link));
    for (const auto id : {NvmlApi::link_recoveries, NvmlApi::link_failed_recoveries})
      count("nvlink_recoveries", field(id, link));
  }

  const NvmlApi& api_;
  NvmlApi::Device device_;
  GpuCard& card_;
};

bool has_card(const std::vector<GpuCard>& gpus, const std::string& address) {
  return std::any_of(gpus.begin(), gpus.end(), [&](const GpuCard& card) { return card.address == address; });
}

GpuCard read_nvidia_card(const NvmlApi& api, NvmlApi::Device device, const Host& host,
                         const std::string& address) {
  GpuCard card{.vendor = "nvidia", .address = address};
  card.pcie = read_pci_link(pci_device(host, address), card.counters.total);
  NvmlReader reader(api, device, card);
  reader.read_identity();
  reader.read_memory();
  reader.read_links();
  reader.read_load();
  return card;
}

}  // namespace

Nvml::Nvml(const Host& host) : host_(host) {}

void Nvml::add(const std::string& address, std::vector<GpuCard>& gpus) const {
  if (address.empty() || has_card(gpus, address)) return;
  Isolated::begin_part(address);
  NvmlApi::Device device = nullptr;
  const int error = start_error_ != 0 ? start_error_ : api_.by_address(address.c_str(), &device);
  if (error == 0) return gpus.push_back(read_nvidia_card(api_, device, host_, address));
  GpuCard card{.vendor = "nvidia", .address = address, .error = nvml_fault(error)};
  if (is_off_the_bus(pci_device(host_, address))) card.error = "it is off the bus";
  if (card.error.empty() && start_error_ == 0) {
    if (error == NvmlApi::no_permission || error == NvmlApi::not_found) return;
    if (error != NvmlApi::no_function) card.error = fmt::format("it does not answer (NVML error {})", error);
  }
  card.unread = api_.library.missing()        ? "libnvidia-ml.so.1 is not installed"
                : error == NvmlApi::no_driver ? "the driver is not loaded"
                                              : fmt::format("NVML error {}", error);
  gpus.push_back(card);
}

void Nvml::add_listed(std::vector<GpuCard>& gpus) const {
  unsigned count = 0;
  if (start_error_ != 0 || api_.count(&count) != 0) return;
  auto named_faults =
      std::count_if(gpus.begin(), gpus.end(), [](const GpuCard& card) { return !card.error.empty(); });
  for (unsigned index = 0; index < count; ++index) {
    const std::string label = fmt::format("GPU {}", index);
    Isolated::begin_part(label);
    NvmlApi::Device device = nullptr;
    NvmlApi::Pci pci{};
    int error = api_.by_index(index, &device);
    if (error == 0) error = api_.pci(device, &pci);
    if (const std::string address = normal_address(pci.id); error == 0 && !has_card(gpus, address)) {
      Isolated::begin_part(address);
      gpus.push_back(read_nvidia_card(api_, device, host_, address));
    } else if (!nvml_fault(error).empty() && named_faults-- <= 0) {
      gpus.push_back({.vendor = "nvidia", .address = label, .error = nvml_fault(error)});
    }
  }
}

GpuCard Nvml::glance_at(const std::string& address) const {
  GpuCard card{.address = address};
  card.pcie = read_pci_link(pci_device(host_, address), card.counters.total);
  if (NvmlApi::Device device = nullptr; start_error_ == 0 && api_.by_address(address.c_str(), &device) == 0)
    NvmlReader(api_, device, card).read_load();
  return card;
}

}  // namespace kiln::probes
