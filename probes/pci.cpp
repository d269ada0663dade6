#include "probes/pci.hpp"

#include "base/pattern.hpp"

namespace kiln::probes {
namespace {

bool is_pci_address(const fs::path& name) {
  static const Pattern form(R"([0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7])");
  return form.matches(name.string());
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

// Only root may read the extended part of the configuration space.
std::optional<bool> bridge_redirects(const fs::path& bridge) {
  constexpr unsigned kAcs = 0x0d;
  constexpr unsigned kRedirects = 0x4 | 0x8;  // requests, completions
  const std::string head = read_head(bridge / "config", 4096);
  if (head.size() <= 64) return std::nullopt;
  const auto word = [&](std::size_t at) {
    return static_cast<unsigned char>(head[at]) + 256U * static_cast<unsigned char>(head[at + 1]);
  };
  std::size_t at = 0x100;
  for (int seen = 0; seen < 480 && at >= 0x100 && at + 8 <= head.size(); ++seen, at = word(at + 2) >> 4) {
    if (word(at) == kAcs) return (word(at + 6) & kRedirects) != 0;
  }
  return false;
}

std::optional<bool> path_redirects(const fs::path& device) {
  static std::map<fs::path, std::optional<bool>> bridges;  // reading one takes milliseconds
  if (device.empty()) return std::nullopt;
  std::optional<bool> any = false;
  for (fs::path bridge = device.parent_path(); is_pci_address(bridge.filename());
       bridge = bridge.parent_path()) {
    if (!bridges.contains(bridge)) bridges[bridge] = bridge_redirects(bridge);
    if (bridges[bridge] == true) return true;
    if (!bridges[bridge]) any.reset();
  }
  return any;
}

}  // namespace

std::string normal_address(const std::string& address) {
  std::string normal = lower(address);
  while (normal.size() > 12 && normal[0] == '0') normal.erase(0, 1);
  return normal;
}

fs::path pci_device(const Host& host, const std::string& address) {
  return host.at("/sys/bus/pci/devices") / address;
}

std::string address_behind(const fs::path& class_dir) {
  const fs::path name = resolved(class_dir / "device").filename();
  return is_pci_address(name) ? name : "";
}

Strings gpus_on_bus(const Host& host, const std::string& vendor) {
  Strings addresses;
  for (const auto& device : list_dir(host.at("/sys/bus/pci/devices"))) {
    if (read_value(device / "vendor") != vendor) continue;
    const std::string kind = read_value(device / "class");
    if (kind.starts_with("0x03") || kind.starts_with("0x1200")) addresses.push_back(device.filename());
  }
  return addresses;
}

bool is_off_the_bus(const fs::path& device) {
  // A virtual function has no vendor there either, but it has a class.
  return read_head(device / "config", 12) == std::string(12, '\xff');
}

PciLink read_pci_link(const fs::path& device, Counters& counters) {
  // A virtual or lost device gives 0, 63 or 255.
  const auto lanes = [](const fs::path& file) {
    const Count width = parse_integer(read_value(file));
    return width > 0 && width <= 32 ? width : std::nullopt;
  };
  const auto speed = [](const fs::path& file) { return parse_number(split(read_value(file) + " ?")[0]); };
  // AMD's cards have bridges of their own, and the link to the slot is the outermost one's.
  fs::path card = resolved(device);
  while (read_value(card / "vendor") == "0x1002" && read_value(card.parent_path() / "vendor") == "0x1002")
    card = card.parent_path();
  if (card.empty()) return {};
  for (const std::string kind : {"correctable", "nonfatal", "fatal"}) {
    const Strings words = split(read_value(device / ("aer_dev_" + kind)));
    if (const Count total = words.empty() ? std::nullopt : parse_integer(words.back()))
      counters["pcie_" + kind] = *total;
  }
  return {.width = lanes(card / "current_link_width"),
          .max_width = lanes(card / "max_link_width"),
          .slot_width = lanes(card.parent_path() / "max_link_width"),
          .speed = speed(card / "current_link_speed"),
          .max_speed = speed(card / "max_link_speed"),
          .slot_speed = speed(card.parent_path() / "max_link_speed"),
          .iommu = is_dir(device / "iommu_group") ? read_value(device / "iommu_group/type") : "none",
          .acs_redirects = path_redirects(resolved(device))};
}

}  // namespace kiln::probes
