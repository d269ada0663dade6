#include "probes/topology.hpp"

#include <hwloc.h>

#include <cstdlib>
#include <memory>

#include "probes/cpu.hpp"
#include "probes/verbs.hpp"

namespace kiln::probes {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

std::string info_of(hwloc_obj_t object, const char* name) {
  const char* value = object == nullptr ? nullptr : hwloc_obj_get_info_by_name(object, name);
  return value == nullptr ? "" : trim(value);
}

std::vector<hwloc_obj_t> objects_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> objects;
  for (hwloc_obj_t object = nullptr;
       (object = hwloc_get_next_obj_by_type(topology, type, object)) != nullptr;) {
    objects.push_back(object);
  }
  return objects;
}

std::optional<int> count_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
  const int count = hwloc_get_nbobjs_by_type(topology, type);
  return count > 0 ? std::optional(count) : std::nullopt;
}

void read_usable_cpus(hwloc_topology_t topology, const Host& host, CpuFacts& cpu) {
  const Bitmap usable(hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(topology)), hwloc_bitmap_free);
  cpu.usable = hwloc_bitmap_weight(usable.get());
  cpu.usable_source = cpu.usable < cpu.threads ? "cpuset" : "machine";
  const Bitmap bound(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (!host.live() || hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_PROCESS) != 0) return;
  hwloc_bitmap_and(usable.get(), usable.get(), bound.get());
  if (const int count = hwloc_bitmap_weight(usable.get()); count < cpu.usable) {
    cpu.usable = count;
    cpu.usable_source = "affinity";
  }
}

NumaNode numa_node_of(hwloc_obj_t object) {
  char* cpus = nullptr;
  hwloc_bitmap_list_asprintf(&cpus, object->cpuset);
  NumaNode node{static_cast<int>(object->os_index), static_cast<Bytes>(object->attr->numanode.local_memory),
                cpus};
  std::free(cpus);
  return node;
}

DeviceLocality locality_of(hwloc_topology_t topology, hwloc_obj_t device, std::string kind) {
  hwloc_obj_t pci = device->type == HWLOC_OBJ_PCI_DEVICE ? device : device->parent;
  DeviceLocality place{.kind = std::move(kind), .name = device->name == nullptr ? "" : device->name};
  if (pci->type == HWLOC_OBJ_PCI_DEVICE) {
    const auto& id = pci->attr->pcidev;
    place.pci_bus_id = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", id.domain, id.bus, id.dev, id.func);
    place.model = info_of(pci, "PCIDevice");
  }
  const auto* nodes = hwloc_get_non_io_ancestor_obj(topology, device)->nodeset;
  for (int node = hwloc_bitmap_first(nodes); node >= 0; node = hwloc_bitmap_next(nodes, node)) {
    place.numa_nodes.push_back(node);
  }
  return place;
}

// By PCI class, so that no driver is needed. A server's management chip is a VGA device too.
bool is_gpu(const hwloc_obj_attr_u::hwloc_pcidev_attr_s& pci) {
  constexpr unsigned kNvidia = 0x10de;
  constexpr unsigned kAmd = 0x1002;
  if (pci.vendor_id == kNvidia) return pci.class_id >> 8 == 0x03;
  return pci.class_id == 0x0302 || pci.class_id == 0x0380 ||
         (pci.vendor_id == kAmd && pci.class_id == 0x1200);
}

void read_gpus(hwloc_topology_t topology, Facts& facts) {
  for (hwloc_obj_t pci : objects_of(topology, HWLOC_OBJ_PCI_DEVICE)) {
    if (!is_gpu(pci->attr->pcidev)) continue;
    DeviceLocality& place = facts.locality.emplace_back(locality_of(topology, pci, "gpu"));
    place.name = place.pci_bus_id;
    for (hwloc_obj_t child = pci->io_first_child; child != nullptr; child = child->next_sibling) {
      if (info_of(child, "Backend") != "CUDA" || child->name == nullptr) continue;
      place.name = child->name;
      place.model = info_of(child, "GPUModel");
      const auto kib = parse_integer(info_of(child, "CUDAGlobalMemorySize"));
      facts.cuda.devices.push_back({.index = static_cast<int>(facts.cuda.devices.size()),
                                    .name = place.model,
                                    .memory = kib ? std::optional(*kib * kKiB) : std::nullopt,
                                    .pci_bus_id = place.pci_bus_id});
    }
  }
}

void read_adapters(hwloc_topology_t topology, Facts& facts) {
  for (hwloc_obj_t device : objects_of(topology, HWLOC_OBJ_OS_DEVICE)) {
    const auto type = device->attr->osdev.type;
    if (type == HWLOC_OBJ_OSDEV_NETWORK) facts.locality.push_back(locality_of(topology, device, "network"));
    if (type != HWLOC_OBJ_OSDEV_OPENFABRICS) continue;
    facts.locality.push_back(locality_of(topology, device, "ibverbs"));
    VerbsDevice adapter{.name = facts.locality.back().name};
    for (int port = 1; !info_of(device, fmt::format("Port{}LID", port).c_str()).empty(); ++port) {
      const std::string state = info_of(device, fmt::format("Port{}State", port).c_str());
      adapter.ports.push_back({.number = port, .state = port_state_name(parse_integer(state).value_or(0))});
    }
    facts.ibverbs.devices.push_back(adapter);
  }
}

// What other probes would say on a live machine, as far as an XML file records it.
void read_recorded_system(hwloc_topology_t topology, Facts& facts) {
  hwloc_obj_t root = hwloc_get_root_obj(topology);
  facts.host = info_of(root, "HostName");
  facts.os.kernel = info_of(root, "OSRelease");
  facts.cpu.architecture = info_of(root, "Architecture");
  facts.cpu.model = info_of(hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0), "CPUModel");
  if (facts.cpu.model.starts_with("POWER")) read_cpuinfo("cpu: " + facts.cpu.model, facts.cpu);
  if (root->total_memory > 0) {
    const auto total = static_cast<Bytes>(root->total_memory);
    facts.memory = {.total = total, .limit = total, .limit_source = "physical"};
  }
  const auto conclude = [](auto& driver) {
    driver.state = driver.devices.empty() ? State::absent : State::present;
    driver.reason =
        driver.devices.empty() ? "the topology file records none" : "as the topology file records";
  };
  conclude(facts.cuda);
  conclude(facts.ibverbs);
}

}  // namespace

Result<Facts> read_topology(const Host& host) {
  Facts facts;
  facts.cpu.reason = "hwloc could not read the topology";
  // With no sysfs under the root, hwloc would describe this machine instead.
  if (host.topology.empty() && !is_dir(host.at("/sys/devices/system/cpu"))) return facts;
  for (const char* name : {"HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_FSROOT"}) unsetenv(name);
  if (host.topology.empty() && !host.live()) setenv("HWLOC_FSROOT", host.root.c_str(), 1);
  // These plugins load GPU drivers, which is the CUDA probe's business.
  setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_cuda,hwloc_nvml,hwloc_opencl,hwloc_gl,hwloc_rsmi,hwloc_levelzero",
         1);

  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return facts;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  if (host.locality || host.inventory || !host.live())
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (!host.topology.empty()) {
    KILN_TRY(read_file(host.topology));
    if (hwloc_topology_set_xml(topology, host.topology.c_str()) != 0 || hwloc_topology_load(topology) != 0) {
      return fail("{}: not an hwloc topology; `lstopo --of xml` writes one", host.topology.string());
    }
  } else {
    // It runs CPUID on every CPU in turn, and adds nothing that kiln reads.
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(topology) != 0) return facts;
  }

  facts.cpu = {.packages = count_of(topology, HWLOC_OBJ_PACKAGE),
               .cores = count_of(topology, HWLOC_OBJ_CORE),
               .threads = count_of(topology, HWLOC_OBJ_PU)};
  read_usable_cpus(topology, host, facts.cpu);
  for (hwloc_obj_t node : objects_of(topology, HWLOC_OBJ_NUMANODE))
    facts.numa_nodes.push_back(numa_node_of(node));
  read_gpus(topology, facts);
  read_adapters(topology, facts);
  if (!host.topology.empty()) read_recorded_system(topology, facts);
  return facts;
}

}  // namespace kiln::probes
