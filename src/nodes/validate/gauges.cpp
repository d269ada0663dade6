#include "nodes/validate/gauges.hpp"

namespace kiln::nodes {

std::vector<probes::Gauge> gauges_of(const probes::Facts& facts) {
  std::vector<probes::Gauge> gauges = facts.measured;
  const auto add = [&](const char* name, const std::string& device, const auto& value) {
    if (value) gauges.push_back({name, device, static_cast<double>(*value)});
  };
  const auto add_counters = [&](const std::string& device, const probes::ErrorCounters& counters) {
    for (const auto& [name, total] : counters.total) {
      gauges.push_back({"errors:" + name, device, static_cast<double>(total)});
      if (facts.growth_seconds || counters.growth.contains(name))
        gauges.push_back(
            {"error_growth:" + name, device,
             counters.growth.contains(name) ? static_cast<double>(counters.growth.at(name)) : 0});
    }
  };
  add("memory_bytes", "", facts.memory.total);
  add("memory_available_bytes", "", facts.memory.available);
  add("memory_uncorrected_errors", "", facts.memory.uncorrected_errors);
  add("memory_corrected_errors", "", facts.memory.corrected_errors);
  for (const probes::GpuCard& card : facts.gpus) {
    add("gpu_up", card.address, std::optional(card.error.empty()));
    add("gpu_busy", card.address, card.busy);
    add("gpu_temperature_celsius", card.address, card.temperature);
    add("gpu_memory_temperature_celsius", card.address, card.memory_temperature);
    add("gpu_clock_megahertz", card.address, card.clock_mhz);
    add("gpu_uncorrected_errors", card.address, card.ecc_errors);
    add("gpu_retired", card.address, card.retired);
    add("gpu_links_up", card.address, card.links);
    add("pcie_width", card.address, card.pcie.width);
    add_counters(card.address, card.counters);
  }
  for (const probes::VerbsDevice& device : facts.ibverbs.devices) {
    add("pcie_width", device.name, device.pcie.width);
    for (const probes::VerbsPort& port : device.ports) {
      add("port_active", device.name_of_port(port), std::optional(port.state == "active"));
      add("port_rate_gbps", device.name_of_port(port), port.rate_gbps);
      add_counters(device.name_of_port(port), port.counters);
    }
  }
  for (const auto* sensors : {&facts.board.sensors, &facts.bmc.sensors}) {
    for (const probes::Sensor& sensor : *sensors) {
      if (sensor.kind == probes::SensorKind::fan) add("fan_rpm", sensor.name, sensor.value);
      if (sensor.kind == probes::SensorKind::temperature)
        add("sensor_temperature_celsius", sensor.name, sensor.value);
    }
  }
  for (const probes::Mount& mount : facts.mounts) add("mount_free_bytes", mount.path, mount.free);
  return gauges;
}

}  // namespace kiln::nodes
