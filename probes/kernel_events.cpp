#include "probes/kernel_events.hpp"

#include "base/pattern.hpp"
#include "probes/pci.hpp"

namespace kiln::probes {
namespace {

struct EventRule {
  const char* source;
  const char* code;
  Severity severity;
  const char* needle;  // text that each line has, which is quicker to find than the pattern
  Pattern pattern;     // its group, if it has one, names the device
};

// The first that matches counts.
const std::vector<EventRule>& event_rules() {
  using enum Severity;
  using P = Pattern;
  static const std::vector<EventRule> table{
      {"nvidia", "fallen-off-bus", failed, "fallen off the bus", P("NVRM|GPU")},
      {"nvidia", "nvrm-init-failed", failed, "NVRM", P("RmInitAdapter failed|rm_init_adapter.* failed")},
      {"nvidia", "nvrm-gpu-lost", failed, "NV_ERR_GPU_IS_LOST", P("")},
      {"nvidia", "nvrm-reset-required", failed, "NVRM",
       P("NV_ERR_RESET_REQUIRED|GPU marked for reset|NV_ERR_GPU_IN_FULLCHIP_RESET")},
      {"nvidia", "nvrm-no-power", failed, "NVRM", P("does not have the necessary power cables")},
      {"nvidia", "nvrm-bad-region", failed, "NVRM",
       P("PCI I/O region assigned to your NVIDIA device is invalid")},
      {"nvidia", "nvrm-mismatch", warning, "NVRM: API mismatch", P("")},
      {"nvidia", "nvrm-nvlink", warning, "NVRM",
       P("NVLink.*(?:[Ff]ailed to train|[Tt]raining failed)|Failed to update Rx Detect Link mask")},
      {"nvidia", "nvrm-gsp-timeout", warning, "NVRM",
       P("Heartbeat timed out|_kgspLogRpcTimeout|Memory Subsystem Error")},
      {"mlx5", "mlx5-health", failed, "health compromised", P("")},
      {"mlx5", "mlx5-health", failed, "mlx5",
       P(R"(Fatal error \d+ detected|health recovery failed|health recovery flow aborted|PCI slot is unavailable|synd 0x[0-9a-f]+: (?:firmware internal|irisc not|unrecoverable|firmware CRC|HW fatal|ICM fetch|EQ error))")},
      {"mlx5", "mlx5-command-timeout", failed, "mlx5",
       P(R"(timeout\. Will cause a leak|No done completion)")},
      {"mlx5", "mlx5-init-failed", failed, "mlx5",
       P(R"((?:init_one|load_one|probe of \S+|probe with driver \S+) failed|Firmware over \d+ MS in (?:pre-)?initializing state)")},
      {"mlx5", "mlx5-hot", warning, "mlx5",
       P("High temperature on sensors|synd 0x[0-9a-f]+: High temperature")},
      {"mlx5", "mlx5-cable-error", warning, "mlx5", P("Cable error")},
      {"mlx5", "mlx5-tx-timeout", warning, "mlx5", P("TX timeout detected")},
      {"mlx5", "mlx5-cable-unplugged", info, "Cable unplugged", P("")},
      {"mlx5", "mlx5-slot-power", info, "insufficient power on the PCIe slot", P("")},
      {"mlx5", "mlx5-access-reg", info, "ACCESS_REG", P("failed")},
      {"mlx4", "mlx4-health", failed, "mlx4", P("Internal error detected|device is going to be reset")},
      {"amdgpu", "amdgpu-uncorrectable", failed, "amdgpu",
       P(R"(uncorrectable hardware error\(|[ }][1-9]\d* (?:new )?uncorrectable hardware errors)")},
      {"amdgpu", "amdgpu-bad-pages", failed, "amdgpu",
       P(R"(RAS records:\s*\d+ exceed threshold|Saved bad pages \d+ reaches threshold|GPU is in BAD status)")},
      {"amdgpu", "amdgpu-reset-failed", failed, "amdgpu",
       P(R"(GPU reset\(\d+\) failed|ASIC reset failed|GPU Recovery Failed|GPU reset end with ret = -)")},
      {"amdgpu", "amdgpu-lost", failed, "amdgpu", P("device lost from bus")},
      {"amdgpu", "amdgpu-init-failed", failed, "amdgpu",
       P("Fatal error during GPU init|amdgpu_device_ip_init failed")},
      {"amdgpu", "amdgpu-hot", failed, "amdgpu",
       P(R"(GPU over temperature range|GPU HW Critical Temperature Fault)")},
      {"amdgpu", "amdgpu-ring-test", warning, "amdgpu", P(R"(ring \S+ test failed)")},
      {"amdgpu", "amdgpu-ring-timeout", warning, "amdgpu", P(R"(ring \S+ timeout)")},
      {"amdgpu", "amdgpu-reset", warning, "GPU reset begin", P("")},
      {"amdgpu", "amdgpu-corrected", info, "amdgpu",
       P(R"([ }][1-9]\d* (?:new )?(?:correctable|deferred) hardware errors)")},
      {"amdgpu", "amdgpu-page-fault", info, "page fault", P("amdgpu")},
      {"aer", "aer-fatal", failed, "PCIe Bus Error", P(R"(severity=Uncorrect\w+ \(Fatal\))")},
      {"aer", "aer-fatal", failed, "AER",
       P(R"(Uncorrect\w+ \(Fatal\) error (?:message )?received(?::| from) (\S+:\S+))")},
      {"aer", "aer-recovery-failed", failed, "recovery failed", P("AER|pcieport")},
      {"aer", "aer-recovery-failed", failed, "can't recover", P(R"(\.0: AER)")},
      {"aer", "aer-nonfatal", warning, "PCIe Bus Error", P("severity=Uncorrect")},
      {"aer", "aer-corrected", info, "PCIe Bus Error", P("severity=Correct")},
      {"aer", "dpc-containment", warning, "DPC: containment event", P("")},
      {"edac", "edac-ue", failed, "EDAC", P(R"(EDAC (?:\w+ )?(MC\d+): (?:[1-9]\d* )?UE )")},
      {"edac", "edac-ce", info, "EDAC", P(R"(EDAC (?:\w+ )?(MC\d+): (?:\d+ )?CE )")},
      {"mce", "mce-fatal", failed, "Hardware Error",
       P(R"(event severity: fatal|Machine check: Processor context corrupt|System Fatal error|Uncorrected, software (?:containable|restartable) error)")},
      {"mce", "mce-fatal", failed, "Kernel panic", P("(?i)machine check|hardware error")},
      {"mce", "mce-uncorrected", warning, "Uncorrected hardware memory error", P("")},
      {"mce", "mce-uncorrected", warning, "Hardware Error",
       P("event severity: recoverable|Machine Check Exception|Deferred error")},
      {"mce", "mce-corrected", info, "Hardware Error",
       P("Machine check events logged|event severity: corrected|Corrected error")},
      {"mce", "memory-poisoned", warning,
       "Memory failure: ", P("recovery action|hardware memory corruption")},
      {"nvme", "nvme-removed", failed, "nvme",
       P(R"((nvme\d+): (?:Disabling device after reset failure|Removing after probe failure))")},
      {"nvme", "nvme-disabled", failed, "timeout, disable controller", P(R"((nvme\d+): )")},
      {"nvme", "nvme-not-ready", warning, "nvme", P(R"((nvme\d+): Device not ready; aborting)")},
      {"nvme", "nvme-timeout", warning, "nvme", P(R"((nvme\d+): (?:I/O .*timeout|controller is down))")},
      {"nvme", "nvme-medium-error", warning, "critical medium error", P(R"(dev (nvme\d+))")},
      {"pci", "pci-inaccessible", failed, "inaccessible",
       P("(?:nvidia|amdgpu|vfio-pci|mlx5_core|nvme) .*change power state")},
      {"pci", "pci-inaccessible", warning, "inaccessible", P("change power state")},
      {"kernel", "lockup", warning, "CPU#", P("soft lockup")},
      {"kernel", "lockup", warning, "hard LOCKUP", P("")},
  };
  return table;
}

// By the immediate action in NVIDIA's catalogue.
Severity xid_severity(std::int64_t code, std::string_view line) {
  static const Pattern fatal(R"(\sFatal\s)");
  static const Pattern no_action(R"(to 0x0+ )");
  if (code >= 144 && code <= 150) return fatal.found_in(line) ? Severity::failed : Severity::info;
  if (code == 45 && contains(line, "caused by previous Xid"))
    return Severity::warning;  // which may have left the log
  if (code == 154) return no_action.found_in(line) ? Severity::info : Severity::failed;
  static constexpr std::array kResetOrRepair{46,  48,  54,  62,  64,  74,  79,  95,  109, 110, 119,
                                             120, 136, 140, 143, 151, 155, 156, 158, 171, 172};
  static constexpr std::array kTheProgramsOrHarmless{11, 13, 14, 25, 31,  32,  37,  38,  43,  44,  45,  66,
                                                     67, 69, 80, 93, 106, 107, 121, 137, 141, 152, 153, 160};
  return has(kResetOrRepair, code)           ? Severity::failed
         : has(kTheProgramsOrHarmless, code) ? Severity::info
                                             : Severity::warning;
}

std::string address_in(std::string_view line) {
  static const Pattern form(
      R"((?i)\b([0-9a-f]{4,8}:[0-9a-f]{2}:[01][0-9a-f])(\.[0-7])?(?:$|[^\w.:]|:\D|\.\D))");
  const Strings parts = form.groups(line);
  return parts.empty() ? "" : normal_address(parts[1] + (parts[2].empty() ? ".0" : parts[2]));
}

std::optional<KernelEvent> xid_event(std::string_view line) {
  static const Pattern form(R"(\b(S?Xid) \(([^)]*)\): (\d{1,6}),\s*(Fatal|Non-fatal)?.*)");
  const Strings parts = form.groups(line);
  if (parts.empty()) return std::nullopt;
  const std::int64_t code = *parse_integer(parts[3]);
  KernelEvent event{lower(parts[1]), fmt::format("{}-{}", lower(parts[1]), code), address_in(parts[0]),
                    xid_severity(code, line), parts[0]};
  if (event.source == "xid") return event;
  const bool always_fatal =
      has(std::array{12020, 20034, 22003, 22011}, code) || (code >= 23001 && code <= 23017);
  event.severity =
      parts[4] == "Fatal" || (always_fatal && parts[4].empty()) ? Severity::failed : Severity::info;
  return event;
}

// Without the time, the host and the level.
std::string message_in(std::string_view line) {
  static const Pattern prefix(
      R"(^(?:.*?\bkernel: |.*?\bkern *: *\w+ *: |<\d+>|\d+,\d+,\d+,[^;]*;|\d{4}-\d\d-\d\dT\S+ |\[[^\]]*\d[^\]]*\]:?|\s)+)");
  return printable(prefix.replace(std::string(line), ""), 240);
}

}  // namespace

void EventReader::read(std::string_view line, const std::string& mark) {
  if (contains(line, "Linux version ") || line.starts_with("-- Boot ") || line.starts_with("-- Reboot")) {
    for (KernelEvent& event : events_) {
      if (event.severity != Severity::failed) continue;
      event.severity = Severity::warning;
      event.text += " (before a reboot)";
    }
  }
  if (contains(line, "The NVIDIA GPU ")) last_named_gpu_ = address_in(line);
  // Firmware names the device a few lines after it has said how bad the error is.
  if (contains(line, "Hardware Error") && contains(line, "device_id: ") && !events_.empty() &&
      events_.back().source == "mce" && events_.back().device.empty())
    events_.back().device = address_in(line);
  if (auto event = contains(line, "Xid (") ? xid_event(line) : std::nullopt) {
    event->text = printable(event->text, 240);
    event->mark = mark;
    return add(*event);
  }
  for (const EventRule& rule : event_rules()) {
    const Strings parts = contains(line, rule.needle) ? rule.pattern.groups(line) : Strings{};
    if (parts.empty()) continue;
    KernelEvent event{rule.source,   rule.code,        parts.size() > 1 ? parts[1] : address_in(line),
                      rule.severity, message_in(line), 1,
                      mark};
    if (event.device.empty() && event.code == "fallen-off-bus") event.device = last_named_gpu_;
    return add(event);
  }
}

void EventReader::add(KernelEvent event) {
  for (KernelEvent& known : events_) {
    if (known.code != event.code || known.device != event.device) continue;
    // The driver has taken back the action that it asked for.
    if (event.code == "xid-154" && event.severity == Severity::info) known.severity = Severity::info;
    if (known.severity != event.severity) continue;
    ++known.count;
    known.mark = event.mark;
    return;
  }
  events_.push_back(std::move(event));
}

std::vector<KernelEvent> EventReader::events() const {
  std::vector<KernelEvent> events = events_;
  // One fault sets off others: every switch loses its links to a lost GPU, and each call to it fails.
  bool named_gpu = false;
  bool lost_gpu = false;
  for (const KernelEvent& event : events) {
    if (event.severity != Severity::failed || event.device.empty()) continue;
    named_gpu = named_gpu || event.source == "xid" || event.source == "nvidia";
    lost_gpu = lost_gpu || event.code == "xid-79" || event.code == "fallen-off-bus";
  }
  for (KernelEvent& event : events) {
    const bool follows =
        event.source == "sxid" ? lost_gpu : named_gpu && event.source == "nvidia" && event.device.empty();
    if (follows && event.severity == Severity::failed) event.severity = Severity::warning;
  }
  return events;
}

}  // namespace kiln::probes
