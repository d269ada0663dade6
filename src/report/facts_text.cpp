#include "report/table.hpp"
#include "report/terminal.hpp"

namespace kiln::report {
namespace {

std::string or_unknown(const std::string& text) { return text.empty() ? "unknown" : text; }
std::string count_text(const std::optional<int>& count) { return count ? std::to_string(*count) : "unknown"; }
std::string size_text(const std::optional<Bytes>& size) { return size ? format_size(*size) : "unknown"; }
std::string in_brackets(const std::string& text) { return trim(text).empty() ? "" : " (" + trim(text) + ")"; }

std::string numa_text(const std::vector<int>& nodes) {
  Strings numbers;
  for (const int node : nodes) numbers.push_back(std::to_string(node));
  return nodes.empty() ? "" : "NUMA node " + join(numbers, ",");
}

void add_verbs_rows(const probes::VerbsFacts& verbs, std::vector<Strings>& rows) {
  rows.push_back({"Verbs", probes::state_name(verbs.state) + in_brackets(verbs.reason) + "; memlock " +
                               size_text(verbs.memlock)});
  for (const auto& device : verbs.devices) {
    rows.push_back({"", fmt::format("{}: firmware {}{}", device.name, or_unknown(device.firmware),
                                    in_brackets(device.error))});
    for (const auto& port : device.ports) {
      rows.push_back(
          {"",
           fmt::format("  port {}: {}{}, {}, {}", port.number, port.state, in_brackets(port.physical_state),
                       port.rate_gbps ? fmt::format("{:g} Gb/s", *port.rate_gbps) : "rate unknown",
                       or_unknown(port.link_layer))});
    }
  }
}

void add_cuda_rows(const probes::CudaFacts& cuda, std::vector<Strings>& rows) {
  rows.push_back({"CUDA", probes::state_name(cuda.state) + in_brackets(cuda.reason)});
  rows.push_back(
      {"",
       fmt::format("toolkit {}{}; driver {}{}", cuda.toolkit.value_or("none"), in_brackets(cuda.toolkit_root),
                   cuda.driver.value_or(cuda.state == probes::State::absent ? "none" : "unknown"),
                   in_brackets(cuda.driver_release))});
  for (const auto& gpu : cuda.devices) {
    rows.push_back(
        {"", fmt::format("GPU {}: {}, {}, compute capability {}{}", gpu.index, gpu.name,
                         size_text(gpu.memory), or_unknown(gpu.compute_capability), in_brackets(gpu.error))});
  }
}

void add_health_rows(const probes::Facts& facts, std::vector<Strings>& rows) {
  for (const probes::GpuCard& card : facts.gpus) {
    Strings parts{trim(card.vendor + " " + card.architecture), card.model};
    if (card.partitions > 1 || card.mig == true)
      parts.push_back(counted(card.partitions.value_or(0), "partition"));
    if (card.temperature) parts.push_back(fmt::format("{} °C", *card.temperature));
    if (card.links > 0) parts.push_back(counted(*card.links, "link") + " up");
    std::erase(parts, "");
    rows.push_back({&card == facts.gpus.data() ? "GPUs" : "",
                    card.address + ": " + join(parts, ", ") + in_brackets(card.error)});
  }
  if (!facts.kernel_log.error.empty() || facts.events.empty())
    rows.push_back({"Kernel", facts.kernel_log.error.empty()
                                  ? "no event"
                                  : "log unknown" + in_brackets(facts.kernel_log.error)});
  for (const probes::KernelEvent& event : facts.events) {
    rows.push_back({&event == facts.events.data() ? "Kernel" : "",
                    fmt::format("{}: {}{}{}", event.acknowledged ? "acknowledged" : name_of(event.severity),
                                event.code, event.device.empty() ? "" : " on " + event.device,
                                event.count > 1 ? fmt::format(", {} lines", event.count) : "")});
  }
}

}  // namespace

std::string render_facts(const probes::Facts& facts) {
  const probes::CpuFacts& cpu = facts.cpu;
  const probes::MemoryFacts& memory = facts.memory;
  std::vector<Strings> rows{
      {"Host", facts.host + in_brackets(facts.os.name +
                                        (facts.os.kernel.empty() ? "" : " on kernel " + facts.os.kernel))},
      {"CPU", fmt::format("{}; {}, microarchitecture {}", or_unknown(cpu.model), or_unknown(cpu.architecture),
                          or_unknown(cpu.microarchitecture))},
      {"", fmt::format("packages {}, cores {}, threads {}; this process may use {}{}",
                       count_text(cpu.packages), count_text(cpu.cores), count_text(cpu.threads),
                       count_text(cpu.usable), in_brackets(cpu.usable_source + " " + cpu.reason))},
      {"Memory",
       fmt::format("{}, available {}; limit {}{}", size_text(memory.total), size_text(memory.available),
                   size_text(memory.limit), in_brackets(memory.limit_source + " " + memory.limit_detail))}};
  for (const auto& node : facts.numa_nodes) {
    rows.push_back({&node == facts.numa_nodes.data() ? "NUMA" : "",
                    fmt::format("node {}: {}, CPUs {}", node.index, size_text(node.memory), node.cpus)});
  }
  add_verbs_rows(facts.ibverbs, rows);
  add_cuda_rows(facts.cuda, rows);
  add_health_rows(facts, rows);
  for (const auto& place : facts.locality) {
    rows.push_back(
        {&place == facts.locality.data() ? "Locality" : "",
         fmt::format("{} {}{}: {}", place.kind, place.name, in_brackets(place.pci_bus_id + " " + place.model),
                     numa_text(place.numa_nodes))});
  }
  return aligned(rows);
}

}  // namespace kiln::report
