#pragma once

#include "base/process.hpp"
#include "probes/facts.hpp"

namespace kiln {

// Where the probes look.
struct Host {
  fs::path root = "/";  // of /proc, /sys and /etc
  fs::path topology;    // hwloc XML that stands for the machine, or empty
  Environment environment;
  Seconds deadline{10};  // for each driver

  // A build needs neither of these, and they are most of a probe's time.
  bool locality = false;   // where devices are, which takes the whole PCI bus
  bool inventory = false;  // that, and GPU health, mounts, links and processes
  bool ask_all_mounts = true;
  Strings named_mounts;  // asked in any case

  // Whether this is the machine that kiln runs on, so that drivers may be asked.
  bool live() const { return root == "/" && topology.empty(); }
  fs::path at(const fs::path& absolute) const { return root / absolute.relative_path(); }
};

// What software to look for: reading everything would cost more than a preflight may.
struct SoftwareQuery {
  bool packages = false;
  bool inventory = false;   // a requirement needs Host::inventory
  Strings files;            // keys of SoftwareFacts::files
  Strings observations;     // keys of Facts::observations
  std::string search_path;  // for programs
  bool python = false;
  std::string named_python;  // the user's choice; otherwise the first that has the "python:" files
};

// It forks, so call it before starting threads. The only errors are a root, a topology file or a named Python
// that cannot be read.
Result<Facts> probe_host(const Host& host, const SoftwareQuery& query);

}  // namespace kiln
