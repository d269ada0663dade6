#include "probes/earlier_run.hpp"

#include "probes/pci.hpp"

namespace kiln::probes {
namespace {

void note_growth(const ErrorCounters& before, ErrorCounters& now) {
  now.growth.clear();
  for (const auto& [name, count] : now.total) {
    const auto old = before.total.find(name);
    if (old != before.total.end() && count > old->second)
      now.growth[name] = count - old->second;  // a fall is a reset
  }
}

void follow_counters(const Facts& before, Facts& now) {
  if (before.time && now.time) now.growth_seconds = std::max<std::int64_t>(*now.time - *before.time, 0);
  std::map<std::string, const ErrorCounters*> old;
  for (const GpuCard& card : before.gpus) old[card.address] = &card.counters;
  for (const VerbsDevice& device : before.ibverbs.devices) {
    for (const VerbsPort& port : device.ports) old[device.name_of_port(port)] = &port.counters;
  }
  for (GpuCard& card : now.gpus) {
    if (old.contains(card.address)) note_growth(*old[card.address], card.counters);
  }
  for (VerbsDevice& device : now.ibverbs.devices) {
    for (VerbsPort& port : device.ports) {
      if (old.contains(device.name_of_port(port)))
        note_growth(*old[device.name_of_port(port)], port.counters);
    }
  }
}

void set_acknowledged(KernelEvent& event) {
  event.acknowledged = true;
  event.severity = Severity::info;
}

void follow_events(const Facts& before, Facts& now) {
  const bool same_ring = !now.kernel_log.boot.empty() && now.kernel_log.boot == before.kernel_log.boot;
  for (const KernelEvent& old : before.events) {
    bool listed = false;
    for (KernelEvent& event : now.events) {
      if (event.code != old.code || event.device != old.device) continue;
      listed = true;
      if (old.acknowledged && event.mark == old.mark) set_acknowledged(event);
    }
    if (!listed && same_ring && (old.severity == Severity::failed || old.acknowledged))
      now.events.push_back(old);
  }
}

}  // namespace

void follow_on(const Facts& before, Facts& now) {
  follow_events(before, now);
  if (before.boot == now.boot) follow_counters(before, now);
}

Facts worth_remembering(const Facts& before, const Facts& now, Judged judged) {
  const Facts& old = before.time && before.boot == now.boot ? before : now;
  // A driver that did not answer has given no counters.
  return {.host = now.host,
          .ibverbs = judged.ports && !now.ibverbs.devices.empty() ? now.ibverbs : old.ibverbs,
          .gpus = judged.gpus && !now.gpus.empty() ? now.gpus : old.gpus,
          .events = now.events,
          .kernel_log = now.kernel_log,
          .boot = now.boot,
          .time = judged.gpus || judged.ports ? now.time : old.time};
}

std::vector<KernelEvent> acknowledge(Facts& facts, const std::string& subject) {
  const auto is_meant = [&](const KernelEvent& event) {
    // nvidia-smi and lspci write an address in ways of their own.
    const std::string address = normal_address(subject);
    return has(Strings{"all", event.code, lower(event.device)}, lower(subject)) ||
           has(Strings{address, address + ".0", "0000:" + address, "0000:" + address + ".0"}, event.device);
  };
  std::vector<KernelEvent> acknowledged;
  for (KernelEvent& event : facts.events) {
    if (event.severity == Severity::info || !is_meant(event)) continue;
    acknowledged.push_back(event);
    set_acknowledged(event);
  }
  return acknowledged;
}

}  // namespace kiln::probes
