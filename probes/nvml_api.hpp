#pragma once

#include "base/shared_library.hpp"

namespace kiln::probes {

// The node's NVML, declared here so that kiln builds without it. The tests' fake is compiled with the real
// nvml.h, and checks these declarations against it.
struct NvmlApi {
  enum Return {
    not_supported = 3,
    no_permission = 4,
    not_found = 6,
    no_power = 8,
    no_driver = 9,
    no_function = 13,
    bad_inforom = 14,
    lost = 15,
    needs_reset = 16,
    other_release = 18,
    wrong_version = 25
  };
  enum FieldId {
    retired_single_bit = 29,
    retired_double_bit = 30,
    retirement_pending = 31,
    memory_temperature = 82,
    link_count = 91,
    remapped_corrected = 142,
    remapped_uncorrected = 143,
    remapping_pending = 144,
    remapping_failed = 145,
    link_state = 165,
    link_receive_errors = 208,
    link_integrity_errors = 211,
    link_recoveries = 213,
    link_failed_recoveries = 214,
    link_symbol_errors = 221,
    recovery_action = 230
  };
  enum ClockEvent {
    idle = 0x1,
    hardware_slowdown = 0x8,
    software_thermal = 0x20,
    hardware_thermal = 0x40,
    power_brake = 0x80
  };

  struct Field {
    unsigned id, scope;
    long long time, latency;
    int type, error;
    union {
      unsigned narrow;
      unsigned long long wide;
    } value;
  };
  struct Pci {
    char old_id[16];
    unsigned domain, bus, device, ids[2];
    char id[32];
  };
  struct Memory {
    unsigned long long total, free, used;
  };
  struct Use {
    unsigned gpu, memory;
  };
  // A version is the struct's size, and a number in the top byte.
  struct Sram {
    unsigned version = 0x1000068;
    unsigned long long counts[11];
    unsigned threshold_exceeded;
  };
  struct FabricInfo {
    enum MaskShift { low_bandwidth = 0, unhealthy_route = 4 };
    enum Summary { unhealthy = 2, limited = 3 };
    static constexpr unsigned kCompleted = 3;
    static constexpr unsigned kVersion2 = 0x2000024;  // which ends before `summary`
    unsigned version = 0x3000028;
    unsigned char cluster[16];
    int status;
    unsigned clique;
    unsigned char state;
    unsigned health_mask;
    unsigned char summary;
  };

  // Each is looked up by itself, because old drivers lack new ones.
  template <typename... Args>
  struct Call {
    int (*function)(Args...);
    int operator()(Args... args) const { return function == nullptr ? no_function : function(args...); }
  };
  using Device = void*;

  SharedLibrary library{"libnvidia-ml.so.1"};
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define KILN_NVML(member, name, ...) Call<__VA_ARGS__> member{library.symbol<int(__VA_ARGS__)>(#name)};
#include "probes/nvml_calls.hpp"
#undef KILN_NVML
  // NOLINTEND(bugprone-macro-parentheses)
};

}  // namespace kiln::probes
