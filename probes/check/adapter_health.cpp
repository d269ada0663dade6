#include "probes/check/health.hpp"

namespace kiln::probes {
namespace {

void judge_port(const VerbsDevice& device, const VerbsPort& port, Aspect& aspect) {
  const std::string name = device.name_of_port(port);
  if (port.state == "init" || port.state == "armed")
    aspect.concerns.push_back(
        {Status::failed, name, "it has a link, but no subnet manager has made it active"});
  if (port.physical_state == "error-recovery")
    aspect.concerns.push_back({Status::failed, name, "its link is recovering from errors"});
  if (port.state == "active" && device.transport == Transport::infiniband && port.gids && port.gids->empty())
    aspect.concerns.push_back({Status::failed, name, "its GID table is empty"});
}

}  // namespace

Aspect adapters_answer(const Facts& facts) {
  Aspect aspect{"ibverbs.answer", "the driver and each adapter to answer",
                "look in dmesg, and reset the adapter or reboot",
                counted(facts.ibverbs.devices.size(), "adapter")};
  if (const auto& fault = facts.ibverbs.fault)
    aspect.concerns.push_back({Status::failed, fault->device, fault->text});
  return aspect;
}

Aspects inspect_adapters(const Facts& facts) {
  Aspect answer = adapters_answer(facts);
  if (facts.ibverbs.devices.empty() && answer.concerns.empty())
    answer.concerns.push_back({facts.ibverbs.state == State::failed ? Status::unknown : Status::failed, "",
                               "no adapter", facts.ibverbs.reason});
  Aspect links{"ibverbs.links", "each port that has a link to be usable",
               "check the cable and the subnet manager with ibstat"};
  Aspect pcie{"ibverbs.pcie_link", "each adapter's link at its full width and speed",
              "reseat the adapter, unless its slot is narrower"};
  Aspect growth{"ibverbs.error_growth", "no growth of errors since the last run",
                "reseat or replace the cable; `perfquery -R` clears the counters"};
  for (const VerbsDevice& device : facts.ibverbs.devices) {
    if (!device.error.empty()) answer.concerns.push_back({Status::failed, device.name, device.error});
    if (const PciLink& link = device.pcie; link.width && link.max_width) {
      pcie.all_well = "every lane in use";
      if (link.width < link.max_width)
        pcie.concerns.push_back({link.width < link.slot_width ? Status::failed : Status::warning, device.name,
                                 "a narrow link",
                                 fmt::format("{} of {} lanes", *link.width, *link.max_width)});
    }
    const bool in_use = std::any_of(device.ports.begin(), device.ports.end(),
                                    [](const VerbsPort& port) { return port.state == "active"; });
    if (const PciLink& link = device.pcie;
        in_use && link.speed && link.speed < link.max_speed && link.speed != link.slot_speed)
      pcie.concerns.push_back({link.slot_speed ? Status::failed : Status::warning, device.name, "a slow link",
                               fmt::format("{:g} of {:g} GT/s", *link.speed, *link.max_speed)});
    for (const VerbsPort& port : device.ports) {
      if (port.state == "active") links.all_well = "all usable";
      judge_port(device, port, links);
      judge_growth(device.name_of_port(port), port.counters, facts, growth);
      for (const auto& [name, most] : {std::pair{"link_downed", 255},
                                       {"link_error_recovery", 255},
                                       {"symbol_error", 65535},
                                       {"port_rcv_errors", 65535}}) {
        if (port.counters.total.contains(name) && port.counters.total.at(name) == most)
          growth.concerns.push_back({Status::warning, device.name_of_port(port),
                                     fmt::format("{} is at {}, where it stops counting", name, most)});
      }
    }
  }
  return {answer, links, pcie, growth};
}

}  // namespace kiln::probes
