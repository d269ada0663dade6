#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// In lower case and with a domain of four digits, like 0000:9b:00.0.
std::string normal_address(const std::string& address);
fs::path pci_device(const Host& host, const std::string& address);
// The address behind a folder of /sys/class; empty for a device that is not on PCI.
std::string address_behind(const fs::path& class_dir);

// The addresses of a vendor's GPUs, which need no driver. The vendor is like "0x10de".
Strings gpus_on_bus(const Host& host, const std::string& vendor);
// The kernel still lists it, but it no longer answers on the bus.
bool is_off_the_bus(const fs::path& device);
// Also adds the device's AER counts to `counters`.
PciLink read_pci_link(const fs::path& device, Counters& counters);

}  // namespace kiln::probes
