#include "probes/check/health.hpp"

namespace kiln::probes {
namespace {

Aspects inspect_kernel_log(const Facts& facts) {
  Aspect aspect{"kernel_log", "no fault in the kernel's log",
                "reset or repair the device; after a reset, `kiln acknowledge DEVICE`"};
  if (!facts.kernel_log.error.empty())
    aspect.concerns.push_back({Status::unknown, "", facts.kernel_log.error});
  std::size_t acknowledged = 0;
  for (const KernelEvent& event : facts.events) {
    acknowledged += event.acknowledged ? 1 : 0;
    if (event.severity != Severity::info)
      aspect.concerns.push_back({event.severity == Severity::failed ? Status::failed : Status::warning,
                                 event.device, event.code, event.text});
  }
  aspect.all_well = facts.kernel_log.wrapped ? "none in what the kernel has kept" : "none";
  if (acknowledged > 0) aspect.all_well += fmt::format(" ({} acknowledged)", acknowledged);
  return {aspect};
}

Aspects judge_sensors(const char* name, const std::vector<Sensor>& sensors, const std::string& error) {
  Aspect aspect{name, "no fan, supply or other sensor in alarm", "replace the part, or check its cable",
                counted(sensors.size(), "sensor") + " well"};
  if (!error.empty() || sensors.empty())
    aspect.concerns.push_back(
        {Status::unknown, "", error.empty() ? "hwmon has no fan or supply; try `bmc: clean`" : error});
  for (const Sensor& sensor : sensors) {
    if (sensor.severity != Severity::info)
      aspect.concerns.push_back(
          {sensor.severity == Severity::failed ? Status::failed : Status::warning, sensor.name,
           sensor.kind == SensorKind::other ? "alarm" : name_of(sensor.kind) + " alarm", sensor.text});
  }
  return {aspect};
}

Aspects inspect_nvme(const Facts& facts) {
  Aspect aspect{"nvme.health", "every controller live", "look in dmesg, and see nvme smart-log",
                counted(facts.board.nvme.size(), "controller") + " live"};
  if (!facts.board.error.empty()) {
    aspect.concerns.push_back({Status::unknown, "", facts.board.error});
  } else if (facts.board.nvme.empty()) {
    aspect.concerns.push_back({Status::failed, "", "none"});
  }
  for (const Drive& drive : facts.board.nvme) {
    const bool gone = drive.state == "dead" || drive.state.starts_with("deleting");
    if (drive.state != "live")
      aspect.concerns.push_back({gone                  ? Status::failed
                                 : drive.state.empty() ? Status::unknown
                                                       : Status::warning,
                                 drive.name, drive.state.empty() ? "no state" : drive.state});
  }
  return {aspect};
}

}  // namespace

Finding Aspect::finding() const {
  for (const Status status : {Status::failed, Status::unknown, Status::warning}) {
    Strings devices;
    Strings parts;
    for (const Concern& concern : concerns) {
      if (concern.status != status) continue;
      if (!concern.device.empty()) add_once(devices, concern.device);
      // The details of a few are enough to go on.
      const bool detailed = !concern.detail.empty() && parts.size() < 3;
      parts.push_back((concern.device.empty() ? "" : concern.device + ": ") + concern.what +
                      (detailed ? " (" + concern.detail + ")" : ""));
    }
    if (!parts.empty())
      return {.name = name,
              .status = status,
              .expected = expected,
              .found = join(parts, "; "),
              .advice = status == Status::unknown ? "" : advice,
              .device = join(devices, ", ")};
  }
  return {name, Status::passed, expected, all_well};
}

Findings Inspection::judge(const Facts& facts) const {
  Findings findings;
  for (const Aspect& aspect : inspect(facts)) {
    if (!aspect.all_well.empty() || !aspect.concerns.empty()) findings.push_back(aspect.finding());
  }
  return findings;
}

void judge_growth(const std::string& device, const ErrorCounters& counters, const Facts& facts,
                  Aspect& aspect) {
  struct Limits {
    std::int64_t warning;
    std::int64_t failure;  // 0 where the cause is often elsewhere
  };
  static const std::map<std::string, Limits> in_an_hour{{"link_downed", {1, 1}},
                                                        {"link_error_recovery", {1, 10}},
                                                        {"symbol_error", {10, 120}},
                                                        {"port_rcv_errors", {10, 100}},
                                                        {"local_link_integrity_errors", {1, 4}},
                                                        {"excessive_buffer_overrun_errors", {1, 4}},
                                                        {"port_rcv_remote_physical_errors", {100, 0}},
                                                        {"port_xmit_discards", {100, 0}},
                                                        {"pcie_fatal", {1, 1}},
                                                        {"pcie_nonfatal", {1, 0}},
                                                        {"pcie_correctable", {100, 0}},
                                                        {"pcie_replays", {100, 0}},
                                                        {"nvlink_recoveries", {1, 1}},
                                                        {"nvlink_errors", {100, 10000}},
                                                        {"nvlink_replays", {100, 0}},
                                                        {"ecc_corrected", {1000, 0}},
                                                        {"ecc_deferred", {1, 0}}};
  const std::int64_t hours = std::max<std::int64_t>(facts.growth_seconds.value_or(0) / 3600, 1);
  // With no earlier run, there is no growth that could have been found.
  if (facts.growth_seconds && !counters.total.empty())
    aspect.all_well = "none in " + format_duration(static_cast<double>(*facts.growth_seconds));
  for (const auto& [name, growth] : counters.growth) {
    const auto limits = in_an_hour.find(name);
    if (limits == in_an_hour.end() || growth < limits->second.warning) continue;
    const bool fails = limits->second.failure > 0 && growth / hours >= limits->second.failure;
    aspect.concerns.push_back(
        {fails ? Status::failed : Status::warning, device, name + " grows",
         fmt::format("by {} in {}", growth,
                     format_duration(static_cast<double>(facts.growth_seconds.value_or(0))))});
  }
}

const std::vector<Inspection>& inspections() {
  static const std::vector<Inspection> table{
      {"kernel_log", "No event in the kernel's log has the severity failed", inspect_kernel_log},
      {"gpus.health", "Each GPU answers, and has no fault in its memory, links or clocks", inspect_gpus},
      {"ibverbs.health", "Each port that has a link can be used, and its errors do not grow",
       inspect_adapters},
      {"sensors.health", "No fan or supply in hwmon is in alarm",
       [](const Facts& facts) {
         return judge_sensors("sensors.health", facts.board.sensors, facts.board.error);
       }},
      {"bmc", "No sensor of the BMC is in alarm",
       [](const Facts& facts) { return judge_sensors("bmc", facts.bmc.sensors, facts.bmc.error); }},
      {"nvme.health", "Each NVMe controller is live", inspect_nvme}};
  return table;
}

const Inspection* find_inspection(const std::string& name) {
  const auto found = std::find_if(inspections().begin(), inspections().end(),
                                  [&](const Inspection& one) { return one.name == name; });
  return found == inspections().end() ? nullptr : &*found;
}

}  // namespace kiln::probes
