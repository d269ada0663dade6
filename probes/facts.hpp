#pragma once

// What is known about one node. Absent hardware is a fact; a value that could not be read is empty, never
// zero.

#include "probes/health_facts.hpp"

namespace kiln::probes {

enum class State { absent, present, failed };
KILN_DECLARE_JSON(State)
std::string state_name(State state);

struct OsFacts {
  std::string id;       // ID of os-release
  std::string version;  // VERSION_ID
  std::string name;     // PRETTY_NAME
  std::string family;   // debian, rhel, suse, or empty
  std::string kernel;
  std::optional<double> load;  // over one minute
  StringMap dmi;
  std::map<std::string, std::int64_t> limits;  // this process's soft ones; kUnlimited for none
};

struct CpuFacts {
  std::string model;
  std::string architecture;
  std::string microarchitecture;
  std::optional<int> packages;  // these three describe the machine
  std::optional<int> cores;
  std::optional<int> threads;
  std::optional<int> usable;  // what this process may use
  std::string usable_source;
  std::string reason;  // why the topology is unknown
};

struct NumaNode {
  int index = 0;
  std::optional<Bytes> memory;
  std::string cpus;  // like 0-7,16-23
};

// A GPU or a network adapter, as hwloc places it.
struct DeviceLocality {
  std::string kind;  // gpu, ibverbs or network
  std::string name;
  std::string model;
  std::string pci_bus_id;
  std::vector<int> numa_nodes;
};

struct MemoryFacts {
  std::optional<Bytes> total;
  std::optional<Bytes> available;
  std::optional<Bytes> limit;  // the tightest; the total when nothing is tighter
  std::string limit_source;    // physical, cgroup-v1, cgroup-v2 or slurm
  std::string limit_detail;    // the file or variable that sets it
  std::optional<Bytes> swap;
  std::optional<Bytes> free_swap;
  std::optional<std::int64_t> uncorrected_errors;  // by EDAC
  std::optional<std::int64_t> corrected_errors;
};

struct VerbsPort {
  int number = 0;
  std::string state;  // active, armed, init, down or unknown
  std::string physical_state;
  std::optional<double> rate_gbps;
  std::string link_layer;       // InfiniBand or Ethernet
  std::optional<Strings> gids;  // like "3 0000:...:c000:0201 RoCE v2"
  ErrorCounters counters;
};

enum class Transport { infiniband, iwarp, efa };  // RoCE is InfiniBand's transport on Ethernet
KILN_NAMES(Transport, "infiniband", "iwarp", "efa")

struct VerbsDevice {
  std::string name;
  std::string firmware;
  std::string error;  // it is listed, but would not open or answer
  std::vector<int> numa_nodes;
  std::vector<VerbsPort> ports;
  Transport transport = Transport::infiniband;
  std::string model;
  std::string address;
  PciLink pcie;

  std::string name_of_port(const VerbsPort& port) const { return fmt::format("{}:{}", name, port.number); }
};

// A driver that hung or crashed when it was asked.
struct DriverFault {
  std::string text;
  std::string device;  // what it was asked about
};

struct VerbsFacts {
  State state = State::absent;
  std::string reason;
  std::vector<VerbsDevice> devices;
  std::optional<Bytes> memlock;  // kUnlimited for none
  std::optional<DriverFault> fault;
};

struct Gpu {
  int index = 0;
  std::string name;
  std::optional<Bytes> memory;
  std::string compute_capability;
  std::string uuid;
  std::string pci_bus_id;
  std::vector<int> numa_nodes;
  std::string error;
  std::optional<std::int64_t> ecc_errors;  // uncorrected, since the driver was loaded
  std::optional<std::int64_t> pcie_width;
  std::optional<std::int64_t> temperature;
};

struct CudaFacts {
  State state = State::absent;
  std::string reason;
  std::optional<std::string> toolkit;
  std::string toolkit_root;
  std::optional<std::string> driver;  // the CUDA level that it supports, like 12.4
  std::string driver_release;         // like 550.54.15
  std::vector<Gpu> devices;
  std::optional<DriverFault> fault;

  // Those of its devices, each once.
  Strings compute_capabilities() const;
};

struct PythonFacts {
  std::string path;  // empty when there is none
  std::string version;
  bool system = false;  // the distribution's own, which its packages extend
  Strings import_path;
};

struct SoftwareFacts {
  bool packages_known = false;
  std::string packages_error;
  // "name" and "provided=package", each with a space before it. One text, because thousands of keys would
  // slow every probe and every reading of a fleet.
  std::string packages;
  // "header:X", "library:X", "program:X" or "python:X" to its path, or to "" when it is missing. A key
  // that is not here was not looked for.
  StringMap files;
  PythonFacts python;

  // The installed package of that name, or else one that provides it; empty if there is none.
  std::string package_for(const std::string& name) const;
};

struct Mount {
  std::string path;
  std::string type;
  std::string source;
  std::string options;
  std::string state = "unknown";  // answering, failed or unknown
  std::string error;
  std::optional<Bytes> size;
  std::optional<Bytes> free;
  std::optional<std::int64_t> inodes;
  std::optional<std::int64_t> free_inodes;
};

struct Link {
  std::string name;
  std::string state;
  bool physical = false;
  std::optional<std::int64_t> mtu;
  std::optional<double> rate_gbps;
};

// The processes of one name and user, with the largest figures among them.
struct Program {
  std::string name;
  int uid = 0;
  Bytes memory = 0;
  std::int64_t cpu_seconds = 0;
  int cpu_percent = 0;  // over its life
};

// What was seen of one thing, such as a file or a command's output.
struct Observation {
  std::string error;        // the thing is missing or broken
  bool unreadable = false;  // or rather, nothing could be told about it
  StringMap values;
};

struct Facts {
  std::string host;
  OsFacts os;
  CpuFacts cpu;
  std::vector<NumaNode> numa_nodes;
  std::vector<DeviceLocality> locality;
  MemoryFacts memory;
  VerbsFacts ibverbs;
  CudaFacts cuda;
  SoftwareFacts software;
  // From here on, only in an inventory.
  std::vector<Mount> mounts;
  std::vector<Link> links;
  std::vector<Program> programs;
  std::optional<std::vector<int>> listening_ports;
  std::vector<GpuCard> gpus;
  std::string gpus_error;           // why some may be missing
  std::optional<bool> peer_memory;  // adapters can reach the memory of GPUs, by peermem or dma-buf
  std::vector<KernelEvent> events;
  KernelLog kernel_log;
  Board board;
  Bmc bmc;
  std::string boot;
  Count time;                   // Unix time
  Count growth_seconds;         // what the growth of counters covers; empty without an earlier run
  std::vector<Gauge> measured;  // by --deep
  // By "file:PATH" and "command:SCRIPT". Never saved: their text may be secret.
  std::map<std::string, Observation> observations;
};

KILN_DECLARE_JSON(CpuFacts)
KILN_DECLARE_JSON(NumaNode)
KILN_DECLARE_JSON(DeviceLocality)
KILN_DECLARE_JSON(VerbsFacts)
KILN_DECLARE_JSON(CudaFacts)
KILN_DECLARE_JSON(Mount)
KILN_DECLARE_JSON(Facts)

// Adds to `gpus` what only CUDA has told. That is all that Facts of earlier releases hold.
void add_cuda_devices(const CudaFacts& cuda, std::vector<GpuCard>& gpus);

// A file that `kiln probe --json` wrote.
Result<Facts> load_facts(const fs::path& file);

}  // namespace kiln::probes
