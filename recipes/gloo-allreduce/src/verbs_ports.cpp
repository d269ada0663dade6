#include "verbs_ports.h"

#include <infiniband/verbs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <system_error>

namespace gloo_allreduce {
namespace {

void throw_on_error(int error, const std::string& what) {
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), what);
  }
}

// RoCE v2 over IPv4 is best: the link-local address at the head of the table often has no route.
int preference(const ibv_gid_entry& entry) {
  constexpr std::array<std::uint8_t, 12> kMappedIpv4{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  const bool is_ipv4 = std::equal(kMappedIpv4.begin(), kMappedIpv4.end(), std::begin(entry.gid.raw));
  return (entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? 2 : 0) + (is_ipv4 ? 1 : 0);
}

// InfiniBand's entries all rank alike, so there the choice is the first, the port's own GID.
int best_gid_index(ibv_context* context, int port, int table_length, const std::string& name) {
  std::vector<ibv_gid_entry> entries;
  for (int index = 0; index < table_length; ++index) {
    ibv_gid_entry entry{};
    const int error = ibv_query_gid_ex(context, port, index, &entry, 0);
    if (error == ENODATA) {
      continue;  // GID tables have holes.
    }
    throw_on_error(error, "cannot read the GID table of " + name);
    entries.push_back(entry);
  }
  if (entries.empty()) {
    throw std::runtime_error(name + " has an active port with no GID");
  }
  const auto best = std::max_element(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return preference(a) < preference(b);
  });
  return static_cast<int>(best->gid_index);
}

void append_active_ports(ibv_device* device, std::vector<VerbsPort>& ports) {
  const std::string name = ibv_get_device_name(device);
  const std::unique_ptr<ibv_context, decltype(&ibv_close_device)> context(ibv_open_device(device),
                                                                          ibv_close_device);
  if (!context) {
    throw_on_error(errno, "cannot open " + name);
  }
  ibv_device_attr device_attributes{};
  throw_on_error(ibv_query_device(context.get(), &device_attributes), "cannot query " + name);
  for (int port = 1; port <= device_attributes.phys_port_cnt; ++port) {
    ibv_port_attr attributes{};
    throw_on_error(ibv_query_port(context.get(), port, &attributes), "cannot query a port of " + name);
    if (attributes.state == IBV_PORT_ACTIVE) {
      ports.push_back({name, port, best_gid_index(context.get(), port, attributes.gid_tbl_len, name)});
    }
  }
}

}  // namespace

std::vector<VerbsPort> active_verbs_ports() {
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> devices(ibv_get_device_list(&count),
                                                                              ibv_free_device_list);
  if (!devices && errno != ENOSYS) {
    throw_on_error(errno, "cannot list the verbs devices");
  }
  std::vector<VerbsPort> ports;
  for (ibv_device* device : std::span(devices.get(), devices ? count : 0)) {
    if (device->transport_type == IBV_TRANSPORT_IB) {
      append_active_ports(device, ports);
    }
  }
  return ports;
}

}  // namespace gloo_allreduce
