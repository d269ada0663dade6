#include "probes/amd.hpp"

#include "base/isolated.hpp"
#include "probes/pci.hpp"

namespace kiln::probes {
namespace {

std::int64_t kfd_number(const std::string& properties, const char* key) {
  return parse_integer(field_of(properties, key, ' ')).value_or(0);
}

// A partition's number stands in the place of the PCI function.
std::string kfd_address(const std::string& properties) {
  const std::int64_t location = kfd_number(properties, "location_id");
  return fmt::format("{:04x}:{:02x}:{:02x}.0", kfd_number(properties, "domain"), location >> 8,
                     location >> 3 & 31);
}

void read_ras(const fs::path& device, GpuCard& card) {
  for (const auto& file : glob_paths(device / "ras", "*_err_count")) {
    const std::string counts = read_value(file);
    if (const Count errors = parse_integer(field_of(counts, "ue", ':')))
      card.ecc_errors = card.ecc_errors.value_or(0) + *errors;
    if (const Count errors = parse_integer(field_of(counts, "ce", ':')))
      card.counters.total["ecc_corrected"] += *errors;
    if (const Count errors = parse_integer(field_of(counts, "de", ':')))
      card.counters.total["ecc_deferred"] += *errors;
  }
  const auto pages = read_file(device / "ras/gpu_vram_bad_pages");
  if (!pages) return;
  card.retired = split(*pages, "\n").size();
  card.retirement_pending = contains(*pages, ": P");
  card.retirement_failed = contains(*pages, ": F");
}

void read_amd_device(const fs::path& device, GpuCard& card) {
  if (is_off_the_bus(device)) {
    card.error = "it is off the bus";
    return;
  }
  if (const std::string name = read_value(device / "product_name"); !name.empty()) card.model = name;
  card.vbios = read_value(device / "vbios_version");
  // On a partitioned card, the banks count memory that partitions share more than once.
  if (const Count bytes = parse_integer(read_value(device / "mem_info_vram_total"))) card.memory = bytes;
  if (const Count percent = parse_integer(read_value(device / "gpu_busy_percent"))) card.busy = *percent > 0;
  card.pcie = read_pci_link(device, card.counters.total);
  card.link_idle = card.busy == false || (!card.busy && card.pcie.speed < card.pcie.max_speed);
  read_ras(device, card);
  for (const auto& label : glob_paths(device, "hwmon/*/temp*_label")) {
    const auto degrees = [&](const char* kind) {
      const Count thousandths =
          parse_integer(read_value(label.parent_path() / replace_all(label.filename(), "label", kind)));
      return thousandths ? Count(*thousandths / 1000) : std::nullopt;
    };
    if (const std::string place = read_value(label); place == "mem") {
      card.memory_temperature = degrees("input");
    } else if (place == "junction" || !card.temperature) {
      card.temperature = degrees("input");
      card.temperature_limit = degrees("crit");
    }
  }
}

}  // namespace

std::vector<GpuCard> read_amd_gpus(const Host& host) {
  constexpr int kXgmi = 11;
  std::map<std::string, GpuCard> cards;
  StringMap first_nodes;  // of each card
  StringMap addresses;    // of each node
  bool some_hidden = false;
  const fs::path nodes = host.at("/sys/class/kfd/kfd/topology/nodes");
  for (const auto& node : list_dir(nodes)) {
    const std::string properties = read_value(node / "properties");
    some_hidden = some_hidden || properties.empty();  // by a device cgroup
    if (kfd_number(properties, "simd_count") == 0) continue;
    const std::string address = addresses[node.filename()] = kfd_address(properties);
    const std::int64_t target = kfd_number(properties, "gfx_target_version");
    first_nodes.emplace(address, node.filename());
    GpuCard& card = cards[address];
    card.architecture = target == 0
                            ? read_value(node / "name")
                            : fmt::format("gfx{}{:x}{:x}", target / 10000, target / 100 % 100, target % 100);
    card.model = fmt::format("device {:04x}", kfd_number(properties, "device_id"));
    card.uuid = field_of(properties, "unique_id", ' ');
    card.partitions = card.partitions.value_or(0) + 1;
    for (const auto& file : glob_paths(node, "mem_banks/*/properties")) {
      const std::string bank = read_value(file);
      if (has(std::array{1, 2}, kfd_number(bank, "heap_type")))
        card.memory = card.memory.value_or(0) + kfd_number(bank, "size_in_bytes");
    }
  }
  for (const auto& [address, node] : some_hidden ? StringMap{} : first_nodes) {
    Strings peers{address};
    for (const auto& file : glob_paths(nodes / node, "io_links/*/properties")) {
      const std::string link = read_value(file);
      const std::string peer = value_of(addresses, field_of(link, "node_to", ' '));
      if (kfd_number(link, "type") == kXgmi && !peer.empty()) add_once(peers, peer);
    }
    cards[address].links = peers.size() - 1;
  }
  // A card that the driver could not start is on the bus, and not in KFD.
  for (const auto& address : gpus_on_bus(host, "0x1002")) {
    const bool computes = !read_value(pci_device(host, address) / "class").starts_with("0x0300");
    if (cards.contains(address) || some_hidden || !computes || !address.ends_with(".0")) continue;
    if (!path_exists(pci_device(host, address) / "driver") && !first_nodes.empty()) {
      cards[address].error = "it is on the bus, but the driver has not started it";
    } else {
      cards[address].unread = "KFD does not list it";
    }
  }
  std::vector<GpuCard> all;
  for (auto& [address, card] : cards) {
    Isolated::begin_part(address);
    card.vendor = "amd";
    card.address = address;
    read_amd_device(pci_device(host, address), card);
    all.push_back(std::move(card));
  }
  return all;
}

}  // namespace kiln::probes
