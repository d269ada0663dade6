#include "check/measures.hpp"

namespace kiln {
namespace {

template <typename T>
std::string text_of(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "";
}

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

template <typename Driver>
Reading working_devices(const Driver& driver) {
  return device_count(driver, std::count_if(driver.devices.begin(), driver.devices.end(),
                                            [](const auto& device) { return device.error.empty(); }));
}

std::function<Reading(const Facts&)> each_gpu(std::string (*value)(const Gpu&)) {
  return [value](const Facts& facts) {
    std::vector<Reading::Item> items;
    for (const auto& gpu : facts.cuda.devices)
      items.push_back({fmt::format("GPU {}", gpu.index), value(gpu)});
    return each_device(facts.cuda, items);
  };
}

std::function<Reading(const Facts&)> each_active_port(std::string (*value)(const VerbsPort&)) {
  return [value](const Facts& facts) {
    std::vector<Reading::Item> items;
    for (const auto& device : facts.ibverbs.devices) {
      for (const auto& port : device.ports) {
        if (port.state == "active")
          items.push_back({fmt::format("{}:{}", device.name, port.number), value(port)});
      }
    }
    return each_device(facts.ibverbs, items);
  };
}

Reading active_ports(const Facts& facts) {
  std::size_t active = 0;
  Strings others = facts.ibverbs.reason.empty() ? Strings{} : Strings{facts.ibverbs.reason};
  for (const auto& device : facts.ibverbs.devices) {
    for (const auto& port : device.ports) {
      if (port.state == "active") {
        ++active;
      } else {
        others.push_back(
            fmt::format("{}:{} is {}, {}", device.name, port.number, port.state, port.physical_state));
      }
    }
  }
  Reading reading = device_count(facts.ibverbs, active);
  reading.note = join(others, "; ");
  return reading;
}

Reading cuda_driver(const Facts& facts) {
  if (facts.cuda.driver) return single(*facts.cuda.driver);
  return facts.cuda.state == State::absent ? Reading{{}, facts.cuda.reason} : single("", facts.cuda.reason);
}

}  // namespace

const std::vector<Measure>& measures() {
  using enum Quantity;
  using F = const Facts&;
  const std::string other_node = "use a node that has it";
  const std::string gpu_node = "use a GPU node (srun --gres=gpu:N), and see what nvidia-smi says there";
  const std::string fabric = "check the adapter, cable and subnet manager with ibv_devinfo and ibstat";
  static const std::vector<Measure> table{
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
      {"ibverbs.devices", count, [](F f) { return working_devices(f.ibverbs); }, "Adapters that open",
       fabric},
      {"ibverbs.active_ports", count, active_ports, "Ports in the active state", fabric},
      {"ibverbs.rate", rate, each_active_port([](const VerbsPort& port) { return text_of(port.rate_gbps); }),
       "The rate of each active port", fabric},
      {"ibverbs.link_layer", glob, each_active_port([](const VerbsPort& port) { return port.link_layer; }),
       "InfiniBand or Ethernet, for each active port", "check the port's mode"},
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
  };
  return table;
}

}  // namespace kiln
