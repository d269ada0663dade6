// A libibverbs with one dual-port adapter. FAKE_VERBS picks a fault.

#include <infiniband/verbs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#undef ibv_query_port

namespace {

bool fault(const char* name) {
  const char* chosen = std::getenv("FAKE_VERBS");
  return chosen != nullptr && std::strcmp(chosen, name) == 0;
}

ibv_device adapter;
ibv_context opened;

}  // namespace

ibv_device** ibv_get_device_list(int* count) {
  static ibv_device* list[] = {&adapter, nullptr};
  if (fault("hang")) pause();
  if (fault("crash")) std::abort();
  errno = ENOSYS;
  *count = fault("empty") ? 0 : 1;
  return fault("no-kernel") ? nullptr : list;
}

void ibv_free_device_list(ibv_device** /*list*/) {}

const char* ibv_get_device_name(ibv_device* /*device*/) { return "mlx5_0"; }

ibv_context* ibv_open_device(ibv_device* /*device*/) {
  errno = EACCES;
  return fault("no-open") ? nullptr : &opened;
}

int ibv_close_device(ibv_context* /*context*/) { return 0; }

int ibv_query_device(ibv_context* /*context*/, ibv_device_attr* attributes) {
  std::strncpy(attributes->fw_ver, "20.31.1014", sizeof attributes->fw_ver);
  attributes->phys_port_cnt = 2;
  return 0;
}

int ibv_query_port(ibv_context* /*context*/, uint8_t number, _compat_ibv_port_attr* attributes) {
  auto& port = *reinterpret_cast<ibv_port_attr*>(attributes);
  const bool first = number == 1;
  port.state = first ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
  port.phys_state = first ? 5 : 2;
  port.active_width = first ? 2 : 16;
  port.active_speed = first ? 64 : 32;
  port.link_layer = first ? IBV_LINK_LAYER_INFINIBAND : IBV_LINK_LAYER_ETHERNET;
  return 0;
}
