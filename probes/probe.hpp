#pragma once

#include "base/process.hpp"
#include "probes/facts.hpp"

namespace kiln::probes {

// Where the probes look.
struct Host {
  fs::path root = "/";  // of /proc, /sys and /etc
  fs::path topology;    // hwloc XML that stands for the machine, or empty
  Environment environment;
  Seconds deadline{10};  // for each driver

  fs::path kernel_log;      // a saved one, in place of /dev/kmsg
  Seconds longest_wait{0};  // for what may be slow and still well; see patience()

  // A build needs none of these, and they are most of a probe's time.
  bool locality = false;   // where devices are, which takes the whole PCI bus
  bool health = false;     // of GPUs, ports and sensors, and the kernel's log
  bool inventory = false;  // mounts, links and processes
  bool bmc = false;
  bool ask_all_mounts = true;
  Strings named_mounts;  // asked in any case

  // Whether this is the machine that kiln runs on, so that drivers may be asked.
  bool live() const { return root == "/" && topology.empty(); }
  // Without persistence mode, eight GPUs may take half a minute to start.
  static constexpr double kPatience = 3.5;  // deadlines
  Seconds patience() const { return std::max(deadline, longest_wait); }
  fs::path at(const fs::path& absolute) const { return root / absolute.relative_path(); }
};

// What software to look for: reading everything would cost more than a preflight may.
struct SoftwareQuery {
  bool packages = false;
  bool inventory = false;  // a requirement needs Host::inventory and Host::health
  bool bmc = false;
  Strings files;            // keys of SoftwareFacts::files
  Strings observations;     // keys of Facts::observations
  std::string search_path;  // for programs
  bool python = false;
  std::string named_python;  // the user's choice; otherwise the first that has the "python:" files
};

// It forks, so call it before starting threads. The only errors are a root, a topology file or a named Python
// that cannot be read.
Result<Facts> probe_host(const Host& host, const SoftwareQuery& query);

}  // namespace kiln::probes
