#include "probes/verbs.hpp"

#include <cerrno>
#include <cstring>

#include "base/isolated.hpp"
#include "probes/pci.hpp"
#include "probes/verbs_api.hpp"

namespace kiln::probes {
namespace {

std::string name_of_code(std::int64_t code, const Strings& names) {
  return code > 0 && code <= std::ssize(names) ? names[code - 1] : "unknown";
}

std::string physical_state_name(std::int64_t code) {
  return name_of_code(code,
                      {"sleep", "polling", "disabled", "training", "link-up", "error-recovery", "phy-test"});
}

std::optional<double> rate_of(const ibv_port_attr& port) {
  static const std::map<int, double> lanes{{1, 1}, {2, 4}, {4, 8}, {8, 12}, {16, 2}};
  static const std::map<int, double> lane_gbps{{1, 2.5}, {2, 5},   {4, 10},  {8, 10},
                                               {16, 14}, {32, 25}, {64, 50}, {128, 100}};
  if (!lanes.contains(port.active_width) || !lane_gbps.contains(port.active_speed)) return std::nullopt;
  return lanes.at(port.active_width) * lane_gbps.at(port.active_speed);
}

Result<> query_adapter(const VerbsApi& api, ibv_context* context, VerbsDevice& device) {
  ibv_device_attr attributes{};
  if (const int error = api.ibv_query_device(context, &attributes))
    return fail("does not answer: {}", strerror(error));
  device.firmware = attributes.fw_ver;
  for (int number = 1; number <= attributes.phys_port_cnt; ++number) {
    ibv_port_attr port{};
    if (const int error = api.query_port(context, number, port)) {
      return fail("port {} does not answer: {}", number, strerror(error));
    }
    device.ports.push_back({number, port_state_name(port.state), physical_state_name(port.phys_state),
                            rate_of(port),
                            port.link_layer == IBV_LINK_LAYER_ETHERNET ? "Ethernet" : "InfiniBand"});
  }
  return {};
}

VerbsDevice describe_adapter(const VerbsApi& api, ibv_device* listed) {
  VerbsDevice device{.name = api.ibv_get_device_name(listed)};
  if (listed->transport_type == IBV_TRANSPORT_IWARP) device.transport = Transport::iwarp;
  Isolated::begin_part(device.name);
  ibv_context* context = api.ibv_open_device(listed);
  if (context == nullptr) {
    device.error = fmt::format("will not open: {}", strerror(errno));
    return device;
  }
  if (const auto queried = query_adapter(api, context, device); !queried)
    device.error = queried.error().message;
  api.ibv_close_device(context);
  return device;
}

// An adapter that the kernel has and user space cannot see is a fault, not an absence.
VerbsFacts nothing_listed(const std::string& reason) {
  const auto in_kernel = list_dir("/sys/class/infiniband");
  if (in_kernel.empty()) return {.state = State::absent, .reason = reason};
  return {
      .state = State::failed,
      .reason = fmt::format("the kernel has {}, but {}; are libibverbs, its providers and ib_uverbs there?",
                            in_kernel[0].filename().string(), reason)};
}

// The files read like "4: ACTIVE" and "100 Gb/sec (4X EDR)".
std::string leading_word(const fs::path& file) {
  const std::string text = read_value(file);
  return text.substr(0, text.find_first_of(": "));
}

std::optional<Strings> read_gids(const fs::path& port) {
  constexpr int kMostRead = 32;  // of 256, which fill from the start
  if (!is_dir(port / "gids")) return std::nullopt;
  Strings gids;
  for (int index = 0; index < kMostRead; ++index) {
    const std::string name = std::to_string(index);
    const std::string gid = read_value(port / "gids" / name);
    if (!gid.empty() && !gid.ends_with("0000:0000:0000:0000"))
      gids.push_back(trim(fmt::format("{} {} {}", index, gid, read_value(port / "gid_attrs/types" / name))));
  }
  return gids;
}

void read_port_health(const fs::path& dir, VerbsPort& port) {
  port.gids = read_gids(dir);
  for (const char* name : {"link_downed", "link_error_recovery", "symbol_error", "port_rcv_errors",
                           "port_rcv_remote_physical_errors", "local_link_integrity_errors",
                           "excessive_buffer_overrun_errors", "port_xmit_discards"}) {
    const fs::path file = dir / "counters" / name;
    const Count count = parse_integer(read_value(file));
    if (count) port.counters.total[name] = *count;
    // Some adapters have none, and log an error for each try.
    if (!count && path_exists(file)) break;
  }
}

}  // namespace

void add_adapter_details(const Host& host, VerbsFacts& verbs) {
  for (VerbsDevice& device : verbs.devices) {
    Isolated::begin_part(device.name);
    const fs::path dir = host.at("/sys/class/infiniband") / device.name;
    if (leading_word(dir / "node_type") == "4") device.transport = Transport::iwarp;
    if (leading_word(dir / "node_type") == "7" || device.name.starts_with("efa"))
      device.transport = Transport::efa;
    device.model = trim(read_value(dir / "hca_type") + " " + read_value(dir / "board_id"));
    device.address = address_behind(dir);
    Counters on_the_bus;
    if (host.health && !device.address.empty()) device.pcie = read_pci_link(dir / "device", on_the_bus);
    for (VerbsPort& port : device.ports) {
      const fs::path port_dir = dir / "ports" / std::to_string(port.number);
      // Verbs gives XDR as NDR.
      if (const auto rate = parse_number(leading_word(port_dir / "rate"))) port.rate_gbps = rate;
      port.counters.total = std::exchange(on_the_bus, {});
      if (host.health) read_port_health(port_dir, port);
    }
  }
}

std::string port_state_name(std::int64_t code) {
  return name_of_code(code, {"down", "init", "armed", "active", "active"});
}

VerbsFacts ask_verbs() {
  const VerbsApi api;
  if (api.library.missing()) return nothing_listed("libibverbs.so.1 is not installed");
  if (!api.library.error().empty()) return {.state = State::failed, .reason = api.library.error()};
  int count = 0;
  ibv_device** list = api.ibv_get_device_list(&count);
  if (list == nullptr && errno == ENOSYS) return nothing_listed("the kernel offers no verbs interface");
  if (list == nullptr)
    return {.state = State::failed, .reason = fail_errno("cannot list devices").value().message};

  VerbsFacts verbs{.state = State::present};
  Strings faults;
  for (int i = 0; i < count; ++i) {
    const VerbsDevice& device = verbs.devices.emplace_back(describe_adapter(api, list[i]));
    if (!device.error.empty()) faults.push_back(device.name + " " + device.error);
  }
  api.ibv_free_device_list(list);
  if (count == 0) return nothing_listed("libibverbs lists no device");
  if (!faults.empty()) verbs.state = State::failed;
  verbs.reason = join(faults, "; ");
  return verbs;
}

VerbsFacts read_verbs_sysfs(const Host& host) {
  VerbsFacts verbs;
  for (const auto& dir : list_dir(host.at("/sys/class/infiniband"))) {
    VerbsDevice device{.name = dir.filename(), .firmware = read_value(dir / "fw_ver")};
    for (const auto& port : list_dir(dir / "ports")) {
      device.ports.push_back(
          {static_cast<int>(parse_integer(port.filename().string()).value_or(0)),
           port_state_name(parse_integer(leading_word(port / "state")).value_or(0)),
           physical_state_name(parse_integer(leading_word(port / "phys_state")).value_or(0)),
           parse_number(leading_word(port / "rate")), read_value(port / "link_layer")});
    }
    verbs.devices.push_back(device);
  }
  verbs.state = verbs.devices.empty() ? State::absent : State::present;
  verbs.reason = verbs.devices.empty() ? "/sys/class/infiniband lists no device" : "as sysfs records";
  return verbs;
}

}  // namespace kiln::probes
