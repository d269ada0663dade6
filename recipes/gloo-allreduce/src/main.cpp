// gloo-allreduce: checks an allreduce within this node, over loopback TCP or over each active verbs port.
#include <gloo/transport/ibverbs/device.h>
#include <gloo/transport/tcp/device.h>

#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

#include "allreduce.h"
#include "options.h"
#include "verbs_ports.h"

namespace gloo_allreduce {
namespace {

constexpr int kExitUsage = 2;
constexpr int kExitSkipped = 77;

void check_route(const std::string& route, const DeviceFactory& make_device, const Options& options) {
  std::cout << options.ranks << " ranks, " << options.elements << " elements, " << route << std::endl;
  check_allreduce(make_device, options);
  std::cout << "every rank has the exact sum\n";
}

int check_tcp(const Options& options) {
  check_route(
      "TCP on 127.0.0.1", [] { return gloo::transport::tcp::CreateDevice("127.0.0.1"); }, options);
  return 0;
}

int check_verbs(const Options& options) {
  const std::vector<VerbsPort> ports = active_verbs_ports();
  if (ports.empty()) {
    std::cout << "no InfiniBand or RoCE port is active\n";
    return kExitSkipped;
  }
  for (const VerbsPort& port : ports) {
    const std::string route = "verbs on " + port.device + " port " + std::to_string(port.number) +
                              ", GID index " + std::to_string(port.gid_index);
    const DeviceFactory make_device = [&] {
      return gloo::transport::ibverbs::CreateDevice({port.device, port.number, port.gid_index});
    };
    check_route(route, make_device, options);
  }
  return 0;
}

}  // namespace
}  // namespace gloo_allreduce

int main(int argc, char** argv) try {
  const auto options = gloo_allreduce::parse_options({argv + 1, argv + argc});
  return options.transport == gloo_allreduce::Transport::tcp ? gloo_allreduce::check_tcp(options)
                                                             : gloo_allreduce::check_verbs(options);
} catch (const std::invalid_argument& error) {
  std::cerr << error.what() << '\n' << gloo_allreduce::kUsage << '\n';
  return gloo_allreduce::kExitUsage;
} catch (const std::exception& error) {
  std::cerr << "FAILED: " << error.what() << '\n';
  return 1;
}
