// Moves data between two queue pairs on one port.

#include <future>

#include "nodes/validate/channel.hpp"
#include "nodes/validate/deep.hpp"

namespace kiln::nodes {
namespace {

Result<Speed> loop_back(Channel& one, Channel& other) {
  const std::string first = KILN_TRY(one.offer());
  const std::string second = KILN_TRY(other.offer());
  auto answered = std::async(std::launch::async, [&] { return other.join(first, false); });
  KILN_TRY(one.join(second, true));
  KILN_TRY(answered.get());
  return one.send(Seconds(0.5));
}

}  // namespace

DeepResults test_verbs_port(const probes::VerbsDevice& device, const probes::VerbsPort& port,
                            const Profile& profile) {
  const std::string place = device.name_of_port(port);
  const std::string name = "loopback " + place;
  if (device.transport == probes::Transport::efa)
    return {{skipped_check(name, place, "EFA has no reliable connections; use libfabric's fi_pingpong")}};
  const auto one = rdma_channel(device.name, port.number);
  const auto other = rdma_channel(device.name, port.number);
  const Result<Speed> speed = loop_back(*one, *other);
  const Channel::Hindrance hindrance = std::max(one->hindrance, other->hindrance);
  const std::string advice = "check the adapter with ibv_devinfo and ib_write_bw, and look in dmesg";
  DeepResults results;
  if (speed) {
    results.add_bandwidth(name, {"rdma_bandwidth", place, speed->bandwidth}, profile, advice);
  } else if (hindrance == Channel::Hindrance::set_up) {
    results.findings = {skipped_check(name, place, speed.error().message)};
  } else if (hindrance == Channel::Hindrance::memlock) {
    results.findings = {probes::verdict(
        "memlock for " + name, false, "a limit that allows memory to be registered", speed.error().message,
        "ulimit -l unlimited; for good, set memlock in /etc/security/limits.conf and "
        "LimitMEMLOCK for slurmd")};
  } else {
    results.findings = {on_device(
        place, probes::verdict(name, false, "data to arrive intact", speed.error().message, advice))};
  }
  return results;
}

}  // namespace kiln::nodes
