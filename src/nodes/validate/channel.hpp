#pragma once

#include <memory>

#include "probes/facts.hpp"

namespace kiln::nodes {

struct Speed {
  double bandwidth = 0;  // bytes a second
  double latency = 0;    // seconds: half of the quickest round trip
};

// One end of a connection that is made to be measured. Both ends take each step at the same time.
class Channel {
 public:
  virtual ~Channel() = default;

  // What the other end needs to join this one.
  virtual Result<std::string> offer() = 0;
  // One end leads, and that one sends first.
  virtual Result<> join(const std::string& offer, bool leads) = 0;
  // It fails if the data arrives changed.
  virtual Result<Speed> send(Seconds time) = 0;
  virtual Result<> receive() = 0;

  std::string device;  // the port or the interface that it uses
  // Why it failed, where the hardware is not to blame.
  enum class Hindrance { none, memlock, set_up } hindrance = Hindrance::none;
};

// With no `interface`, it takes one that reaches the other end.
std::unique_ptr<Channel> tcp_channel(const std::string& interface);
// By queue pairs on InfiniBand and RoCE, and through rdma_cm on iWARP.
std::unique_ptr<Channel> rdma_channel(const std::string& adapter, int port);

struct InterfaceAddress {
  std::string interface;
  std::string address;
  std::string network;
};
// The IPv4 addresses of the interfaces that are up.
std::vector<InterfaceAddress> own_addresses();

}  // namespace kiln::nodes
