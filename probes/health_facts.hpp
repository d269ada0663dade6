#pragma once

// The part of Facts that tells how well a node's devices are.

#include "base/files.hpp"
#include "base/json_fwd.hpp"
#include "base/names.hpp"

namespace kiln::probes {

using Count = std::optional<std::int64_t>;
using Counters = std::map<std::string, std::int64_t>;

// Counters that only rise, so that only their growth tells of a fault.
struct ErrorCounters {
  Counters total;
  Counters growth;  // since the last run; only those that grew
};

struct PciLink {
  Count width;
  Count max_width;  // the card's own
  Count slot_width;
  std::optional<double> speed;  // GT/s
  std::optional<double> max_speed;
  std::optional<double> slot_speed;
  std::string iommu;                  // identity, DMA or DMA-FQ; none without one
  std::optional<bool> acs_redirects;  // a bridge above it sends peer traffic through the CPU
};

enum class Fabric { none, healthy, starting, degraded, failed };
KILN_NAMES(Fabric, "none", "healthy", "starting", "degraded", "failed")

// One physical GPU of any vendor, however it is partitioned.
struct GpuCard {
  std::string vendor;        // nvidia or amd
  std::string architecture;  // like sm_90 or gfx942
  std::string address;
  std::string model;
  std::string uuid;
  std::string vbios;
  std::string error;   // it is lost, or does not answer
  std::string unread;  // why nothing is known of its health
  std::optional<Bytes> memory;
  Count partitions;  // MIG instances, or AMD's compute partitions
  std::optional<bool> mig;
  std::optional<bool> persistence;
  std::optional<bool> busy;
  Count ecc_errors;  // uncorrected, since the driver was loaded
  Count retired;     // rows or pages of memory that are out of use
  std::optional<bool> retirement_pending;
  std::optional<bool> retirement_failed;
  std::optional<bool> sram_worn;
  std::string recovery_action;  // what the driver asks for; empty for nothing
  Count links;                  // NVLink or XGMI links that are up
  Fabric fabric = Fabric::none;
  std::optional<Strings> slowdowns;  // the clock event reasons that mean trouble
  Count temperature;
  Count temperature_limit;
  Count memory_temperature;
  Count clock_mhz;
  PciLink pcie;
  bool link_idle = false;  // it may have narrowed to save power
  ErrorCounters counters;

  // The lanes in use. For an idle link, those that the card and its slot allow, if that is known.
  Count usable_width() const {
    if (!link_idle || !pcie.width) return pcie.width;
    const Count most = pcie.slot_width && pcie.max_width ? std::min(pcie.slot_width, pcie.max_width)
                                                         : std::max(pcie.slot_width, pcie.max_width);
    return std::max(most, pcie.width);
  }
};

enum class Severity { info, warning, failed };
KILN_NAMES(Severity, "info", "warning", "failed")

// All lines of the kernel's log that say one thing about one device.
struct KernelEvent {
  std::string source;
  std::string code;
  std::string device;
  Severity severity = Severity::info;
  std::string text;  // of the first
  int count = 1;
  std::string mark;  // identifies the last
  bool acknowledged = false;
};

struct KernelLog {
  std::string error = "the facts hold no kernel log";  // empty when it was read
  bool wrapped = false;                                // the kernel has dropped its oldest lines
  std::string boot;                                    // which boot; empty for a saved log
};

enum class SensorKind { other, fan, supply, temperature };
KILN_NAMES(SensorKind, "other", "fan", "supply", "temperature")

struct Sensor {
  std::string name;
  SensorKind kind = SensorKind::other;
  std::optional<double> value;  // RPM, watts or degrees Celsius
  Severity severity = Severity::info;
  std::string text;
};

struct Drive {
  std::string name;
  std::string address;
  std::string state;  // live, resetting, connecting, deleting or dead
};

// What is read from sysfs in a child of its own.
struct Board {
  std::string error = "the facts hold no sensors or drives";  // empty when it was read
  std::vector<Sensor> sensors;
  std::vector<Drive> nvme;
};

struct Bmc {
  std::string error = "the BMC was not asked";  // empty when it answered
  std::vector<Sensor> sensors;
};

// A figure about one device.
struct Gauge {
  std::string name;
  std::string device;
  double value = 0;
};

KILN_DECLARE_JSON(GpuCard)
KILN_DECLARE_JSON(KernelEvent)
KILN_DECLARE_JSON(KernelLog)
KILN_DECLARE_JSON(Board)
KILN_DECLARE_JSON(Bmc)
KILN_DECLARE_JSON(Gauge)

}  // namespace kiln::probes
