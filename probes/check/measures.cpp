#include "probes/check/measures.hpp"

#include "base/version.hpp"

namespace kiln::probes {
namespace {

Reading single(std::string value, std::string note = "") {
  return {{{"", std::move(value)}}, std::move(note)};
}

Reading cpu_count(const Facts& facts, const std::optional<int>& count) {
  return single(text_of(count), facts.cpu.reason);
}

// The state of a driver decides before its devices do: one that did not answer leaves the count unknown.
template <typename Driver>
Reading device_count(const Driver& driver, std::size_t count) {
  const bool unknown = driver.state == State::failed && driver.devices.empty();
  return single(unknown ? "" : std::to_string(count), driver.reason);
}

template <typename Driver>
Reading each_device(const Driver& driver, std::vector<Reading::Item> items) {
  if (driver.state == State::failed && driver.devices.empty()) return single("", driver.reason);
  return {std::move(items), driver.reason};
}

std::string device_name(const VerbsDevice& adapter) { return adapter.name; }
std::string device_name(const Gpu& gpu) {
  return gpu.pci_bus_id.empty() ? fmt::format("GPU {}", gpu.index) : gpu.pci_bus_id;
}

template <typename Driver>
Reading working_devices(const Driver& driver) {
  Strings broken;
  for (const auto& device : driver.devices) {
    if (!device.error.empty()) broken.push_back(device_name(device));
  }
  Reading reading = device_count(driver, driver.devices.size() - broken.size());
  reading.at_fault = broken;
  return reading;
}

std::function<Reading(const Facts&)> each_gpu(std::string (*value)(const Gpu&)) {
  return [value](const Facts& facts) {
    std::vector<Reading::Item> items;
    for (const auto& gpu : facts.cuda.devices)
      items.push_back({fmt::format("GPU {}", gpu.index), value(gpu), device_name(gpu)});
    return each_device(facts.cuda, items);
  };
}

std::function<Reading(const Facts&)> each_active_port(std::string (*value)(const VerbsPort&)) {
  return [value](const Facts& facts) {
    std::vector<Reading::Item> items;
    for (const auto& device : facts.ibverbs.devices) {
      for (const auto& port : device.ports) {
        if (port.state == "active")
          items.push_back({device.name_of_port(port), value(port), device.name_of_port(port)});
      }
    }
    return each_device(facts.ibverbs, items);
  };
}

Reading active_ports(const Facts& facts) {
  std::size_t active = 0;
  Strings inactive;
  Strings others = facts.ibverbs.reason.empty() ? Strings{} : Strings{facts.ibverbs.reason};
  for (const auto& device : facts.ibverbs.devices) {
    for (const auto& port : device.ports) {
      if (port.state == "active") {
        ++active;
      } else {
        inactive.push_back(device.name_of_port(port));
        others.push_back(
            fmt::format("{}:{} is {}, {}", device.name, port.number, port.state, port.physical_state));
      }
    }
  }
  Reading reading = device_count(facts.ibverbs, active);
  reading.note = join(others, "; ");
  reading.at_fault = inactive;
  return reading;
}

Reading cuda_driver(const Facts& facts) {
  if (facts.cuda.driver) return single(*facts.cuda.driver);
  return facts.cuda.state == State::absent ? Reading{{}, facts.cuda.reason} : single("", facts.cuda.reason);
}

Reading each_numa_memory(const Facts& facts) {
  Reading reading{{}, facts.cpu.reason};
  for (const auto& node : facts.numa_nodes)
    reading.items.push_back({fmt::format("node {}", node.index), text_of(node.memory)});
  return reading.items.empty() ? single("", facts.cpu.reason) : reading;
}

std::function<Reading(const Facts&)> each_adapter(std::string (*value)(const VerbsDevice&)) {
  return [value](const Facts& facts) {
    std::vector<Reading::Item> items;
    for (const auto& device : facts.ibverbs.devices)
      items.push_back({device.name, value(device), device.name});
    return each_device(facts.ibverbs, items);
  };
}

// NCCL and UCX are often told this index, and it moves when an address is taken away and given back.
std::string ipv4_gid_index(const VerbsPort& port) {
  if (!port.gids) return "";
  for (const auto& gid : *port.gids) {
    if (contains(gid, " 0000:0000:0000:0000:0000:ffff:") && gid.ends_with("v2")) return split(gid)[0];
  }
  return "none";
}

Reading load_per_cpu(const Facts& facts) {
  return single(
      facts.os.load && facts.cpu.threads ? fmt::format("{:.2f}", *facts.os.load / *facts.cpu.threads) : "");
}

std::function<Reading(const Facts&)> limit_of(const char* name) {
  return [name](const Facts& facts) {
    return single(facts.os.limits.contains(name) ? std::to_string(facts.os.limits.at(name)) : "");
  };
}

std::function<Reading(const Facts&)> dmi_of(const char* name) {
  return [name](const Facts& facts) { return single(value_of(facts.os.dmi, name)); };
}

// NVIDIA's rules: a driver runs toolkits up to its own level, and from CUDA 11 on, later ones of the same
// major version, given a minimum release. CUDA 13 builds nothing for GPUs below 7.5.
Reading driver_supports_toolkit(const Facts& facts) {
  const CudaFacts& cuda = facts.cuda;
  if (!cuda.toolkit || !cuda.driver)
    return single("", cuda.toolkit ? "no driver answers" : "there is no toolkit");
  const std::string note = fmt::format("toolkit {}, driver for {}", *cuda.toolkit, *cuda.driver);
  const auto major = [](const std::string& version) { return version.substr(0, version.find('.')); };
  for (const auto& gpu : cuda.devices) {
    if (compare_versions(*cuda.toolkit, "13") >= 0 && !gpu.compute_capability.empty() &&
        compare_versions(gpu.compute_capability, "7.5") < 0) {
      return single("false", fmt::format("toolkit {} cannot build for compute capability {}", *cuda.toolkit,
                                         gpu.compute_capability));
    }
  }
  if (compare_versions(*cuda.driver, *cuda.toolkit) >= 0) return single("true", note);
  static const StringMap minimum_releases{{"11", "450.80.02"}, {"12", "525"}, {"13", "580"}};
  const bool compatible =
      major(*cuda.driver) == major(*cuda.toolkit) && compare_versions(*cuda.toolkit, "11") >= 0 &&
      (cuda.driver_release.empty() ||
       compare_versions(cuda.driver_release, value_of(minimum_releases, major(*cuda.toolkit))) >= 0);
  return compatible ? single("true", note + "; by minor-version compatibility, which leaves out newer PTX")
                    : single("false", note);
}

Reading near_adapter(const Facts& facts) {
  std::vector<Reading::Item> items;
  for (const auto& gpu : facts.cuda.devices) {
    bool known = !gpu.numa_nodes.empty() && facts.ibverbs.state != State::failed;
    bool near = false;
    for (const auto& device : facts.ibverbs.devices) {
      known = known && !device.numa_nodes.empty();
      for (const int node : device.numa_nodes) near = near || has(gpu.numa_nodes, node);
    }
    items.push_back({fmt::format("GPU {}", gpu.index),
                     near    ? "true"
                     : known ? "false"
                             : "",
                     device_name(gpu)});
  }
  return each_device(facts.cuda, items);
}

std::vector<Measure> node_measures() {
  using enum Quantity;
  using F = const Facts&;
  const std::string other_node = "use a node that has it";
  const std::string gpu_node = "use a GPU node (srun --gres=gpu:N), and see what nvidia-smi says there";
  const std::string fabric = "check the adapter, cable and subnet manager with ibv_devinfo and ibstat";
  const std::string module = "look for a failed memory module (dmidecode -t memory, ras-mc-ctl --errors)";
  const std::string processes = "look for stray processes with top";
  const std::string image = "boot the node into the current image";
  const std::string limits = "set it in /etc/security/limits.conf, and in slurmd's unit for jobs";
  return {
      {"memory", size,
       [](F f) {
         return single(text_of(f.memory.limit), trim(f.memory.limit_source + " " + f.memory.limit_detail));
       },
       "Memory that this process may use", "ask for more (srun --mem=SIZE), or use a larger node"},
      {"total_memory", size, [](F f) { return single(text_of(f.memory.total)); }, "The machine's memory",
       "use a larger node; if this one had more, look for a failed memory module (dmidecode -t memory)"},
      {"cpus", count, [](F f) { return single(text_of(f.cpu.usable), f.cpu.usable_source + f.cpu.reason); },
       "CPUs that this process may use", "ask for more (srun --cpus-per-task=N), or use a larger node"},
      {"cpu.packages", count, [](F f) { return cpu_count(f, f.cpu.packages); }, "Sockets", other_node},
      {"cpu.cores", count, [](F f) { return cpu_count(f, f.cpu.cores); }, "Cores",
       other_node + "; lscpu shows offline CPUs"},
      {"cpu.threads", count, [](F f) { return cpu_count(f, f.cpu.threads); }, "Hardware threads",
       other_node + "; check the SMT setting (/sys/devices/system/cpu/smt/control)"},
      {"cpu.model", glob, [](F f) { return single(f.cpu.model); }, "The CPU's model name", other_node},
      {"cpu.architecture", glob, [](F f) { return single(f.cpu.architecture); }, "x86_64, aarch64 or ppc64le",
       other_node},
      {"cpu.microarchitecture", microarchitecture, [](F f) { return single(f.cpu.microarchitecture); },
       "archspec's name: that one or a descendant", other_node},
      {"numa_nodes", count,
       [](F f) {
         return single(f.numa_nodes.empty() ? "" : std::to_string(f.numa_nodes.size()), f.cpu.reason);
       },
       "NUMA nodes", "check the firmware's NUMA settings (NPS, SNC, interleaving)"},
      {"numa_memory", size, each_numa_memory, "The memory of each NUMA node", module},
      {"available_memory", size, [](F f) { return single(text_of(f.memory.available)); },
       "Memory that is free or can be freed", processes},
      {"swap", size, [](F f) { return single(text_of(f.memory.swap)); }, "Swap space", "see swapon --show"},
      {"free_swap", size, [](F f) { return single(text_of(f.memory.free_swap)); }, "Swap space that is free",
       processes},
      {"memory_errors.uncorrected", errors,
       [](F f) { return single(text_of(f.memory.uncorrected_errors), "EDAC"); },
       "Uncorrected memory errors since boot", module},
      {"memory_errors.corrected", errors,
       [](F f) { return single(text_of(f.memory.corrected_errors), "EDAC"); },
       "Corrected memory errors since boot", module},
      {"load", number, [](F f) { return single(text_of(f.os.load)); }, "The load average over one minute",
       processes},
      {"load_per_cpu", number, load_per_cpu, "That, for each hardware thread", processes},
      {"kernel", version, [](F f) { return single(f.os.kernel); }, "The kernel's release", image},
      {"os", glob, [](F f) { return single(f.os.name); }, "PRETTY_NAME of os-release", image},
      {"limits.open_files", count, limit_of("open_files"), "The soft limit on open files", limits},
      {"limits.processes", count, limit_of("processes"), "The soft limit on processes", limits},
      {"limits.stack", size, limit_of("stack"), "The soft limit on the stack", limits},
      {"limits.address_space", size, limit_of("address_space"), "The soft limit on address space", limits},
      {"dmi.vendor", glob, dmi_of("sys_vendor"), "The machine's maker", other_node},
      {"dmi.product", glob, dmi_of("product_name"), "The machine's model", other_node},
      {"dmi.bios_version", glob, dmi_of("bios_version"), "The BIOS version", "update the firmware"},
      {"ibverbs.devices", count, [](F f) { return working_devices(f.ibverbs); }, "Adapters that open",
       fabric},
      {"ibverbs.active_ports", count, active_ports, "Ports in the active state", fabric},
      {"ibverbs.rate", rate, each_active_port([](const VerbsPort& port) { return text_of(port.rate_gbps); }),
       "The rate of each active port", fabric},
      {"ibverbs.link_layer", name, each_active_port([](const VerbsPort& port) { return port.link_layer; }),
       "InfiniBand or Ethernet, for each active port", "check the port's mode"},
      {"ibverbs.firmware", version, each_adapter([](const VerbsDevice& device) { return device.firmware; }),
       "The firmware of each adapter", "update the adapter's firmware"},
      {"ibverbs.model", glob, each_adapter([](const VerbsDevice& device) { return device.model; }),
       "The chip and board of each adapter", other_node},
      {"ibverbs.pcie_width", count,
       each_adapter([](const VerbsDevice& device) { return text_of(device.pcie.width); }),
       "PCIe lanes in use by each adapter", "reseat the adapter or its riser"},
      {"ibverbs.pcie_speed", number,
       each_adapter([](const VerbsDevice& device) { return text_of(device.pcie.speed); }),
       "The PCIe link of each adapter, in GT/s", "reseat the adapter or its riser"},
      {"ibverbs.gid_index", glob, each_active_port(ipv4_gid_index),
       "Where each active port has its RoCE v2 GID for IPv4, or none",
       "give its network interface an address, or reload the driver; see show_gids"},
      {"ibverbs.memlock", size, [](F f) { return single(text_of(f.ibverbs.memlock)); },
       "The locked-memory limit",
       "ulimit -l unlimited; for good, set memlock in /etc/security/limits.conf and LimitMEMLOCK for slurmd"},
      {"cuda.toolkit", version,
       [](F f) {
         return f.cuda.toolkit ? single(*f.cuda.toolkit, f.cuda.toolkit_root) : Reading{{}, "no nvcc"};
       },
       "The CUDA toolkit's version", "install the CUDA toolkit, and export CUDA_HOME=/path/to/it"},
      {"cuda.driver", version, cuda_driver, "The CUDA level that the driver supports, like 12.4",
       "use a GPU node, or update its NVIDIA driver"},
      {"cuda.devices", count, [](F f) { return working_devices(f.cuda); }, "GPUs that answer", gpu_node},
      {"cuda.compute_capability", version, each_gpu([](const Gpu& gpu) { return gpu.compute_capability; }),
       "The compute capability of each GPU", gpu_node},
      {"cuda.memory", size, each_gpu([](const Gpu& gpu) { return text_of(gpu.memory); }),
       "The memory of each GPU", gpu_node},
      {"cuda.model", glob, each_gpu([](const Gpu& gpu) { return gpu.name; }), "The name of each GPU",
       gpu_node},
      {"cuda.ecc_errors", errors, each_gpu([](const Gpu& gpu) { return text_of(gpu.ecc_errors); }),
       "Uncorrected ECC errors of each GPU since the driver was loaded",
       "reset the GPU, and see nvidia-smi -q -d ECC,ROW_REMAPPER"},
      {"cuda.pcie_width", count, each_gpu([](const Gpu& gpu) { return text_of(gpu.pcie_width); }),
       "PCIe lanes in use by each GPU", "reseat the GPU or its riser"},
      {"cuda.temperature", count, each_gpu([](const Gpu& gpu) { return text_of(gpu.temperature); }),
       "Degrees Celsius of each GPU", "check the cooling"},
      {"cuda.driver_release", version, [](F f) { return single(f.cuda.driver_release); },
       "The driver's release, like 550.54.15", image},
      {"cuda.driver_supports_toolkit", flag, driver_supports_toolkit,
       "Driver, toolkit and GPUs agree, by NVIDIA's rules", "update the driver, or use an older toolkit"},
      {"cuda.near_adapter", flag, near_adapter, "Each GPU shares a NUMA node with a verbs adapter",
       "see lstopo, and move the card"},
  };
}

}  // namespace

const std::vector<Measure>& measures() {
  static const std::vector<Measure> table = [] {
    std::vector<Measure> all = node_measures();
    append(all, device_measures());
    return all;
  }();
  return table;
}

const Measure* find_measure(const std::string& name) {
  const auto found = std::find_if(measures().begin(), measures().end(),
                                  [&](const Measure& one) { return one.name == name; });
  return found == measures().end() ? nullptr : &*found;
}

}  // namespace kiln::probes
