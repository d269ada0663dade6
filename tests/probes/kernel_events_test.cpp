#include "probes/kernel_events.hpp"

#include <doctest/doctest.h>

#include "probes/earlier_run.hpp"

namespace kiln::probes {

namespace {

std::vector<KernelEvent> events_in(const Strings& lines) {
  EventReader reader;
  for (const auto& line : lines) reader.read(line, line);
  return reader.events();
}

std::string failed_in(const Strings& lines) {
  Strings failed;
  for (const KernelEvent& event : events_in(lines)) {
    if (event.severity == Severity::failed) failed.push_back(trim(event.code + " " + event.device));
  }
  return join(failed, "; ");
}

}  // namespace

TEST_CASE("a_kernel_line_gives_its_code_and_device_behind_any_prefix") {
  const StringMap lines{
      {"NVRM: Xid (0000:03:00): 48, a double-bit error", "xid-48 0000:03:00.0"},
      {"NVRM: Xid (PCI:0018:0A:00 GPU-I:05): 95, pid=1, Uncontained", "xid-95 0018:0a:00.0"},
      {"NVRM: Xid (PCI:0000:01:00): 145, RLW_RXPIPE  Fatal   XC1 i0 Link -1", "xid-145 0000:01:00.0"},
      {"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12020, Fatal, egress", "sxid-12020 0000:05:00.0"},
      {"mlx5_core 0000:5e:00.1: wait_func:1:(pid 9): QUERY_Q_COUNTER(0x773) timeout. Will cause a leak",
       "mlx5-command-timeout 0000:5e:00.1"},
      {"amdgpu 0000:c6:00.0: amdgpu: {3}2 new uncorrectable hardware errors detected in umc block",
       "amdgpu-uncorrectable 0000:c6:00.0"},
      {"amdgpu 0000:c6:00.0: amdgpu: GPU reset(2) failed", "amdgpu-reset-failed 0000:c6:00.0"},
      {"pcieport 0000:00:01.1: AER: Uncorrectable (Fatal) error message received from 0000:41:00.0",
       "aer-fatal 0000:41:00.0"},
      {"0000:04:00.0:poll_health:1:(pid 0): device's health compromised", "mlx5-health 0000:04:00.0"},
      {"nvidia 0000:04:00.0: Unable to change power state from D3cold to D0, device inaccessible",
       "pci-inaccessible 0000:04:00.0"},
      {"nvme nvme1: I/O 3 QID 1 timeout, disable controller", "nvme-disabled nvme1"},
      {"EDAC MC3: 1 UE memory read error on DIMM_A1", "edac-ue MC3"},
      {"nvme nvme12: Disabling device after reset failure: -19", "nvme-removed nvme12"}};
  for (const char* prefix :
       {"", "[   12.000001] ", "<3>[12.1] [ T19] ", "3,812,1200,-;", "[Mon Jan  5 10:11:12 2026] ",
        "Jan  5 10:11:12 n1 kernel: ", "kern  :err   : 2026-01-05T10:11:12,1+00:00 "}) {
    for (const auto& [line, expected] : lines) {
      CHECK(failed_in({prefix + line}) == expected);
      CHECK(line.ends_with(events_in({prefix + line}).at(0).text));
    }
  }
}

TEST_CASE("firmware_names_the_device_after_the_severity") {
  CHECK(failed_in({"{1}[Hardware Error]: event severity: fatal",
                   "{1}[Hardware Error]:   device_id: 0000:85:00.0"}) == "mce-fatal 0000:85:00.0");
}

TEST_CASE("these_kernel_lines_fail_no_node") {
  for (const char* line :
       {"NVRM: Xid (PCI:0000:01:00): 13, Graphics Exception", "NVRM: Xid (PCI:0000:01:00): 31, MMU Fault",
        "NVRM: Xid (PCI:0000:01:00): 94, Contained: SM",
        "NVRM: Xid (PCI:0000:01:00): 145, RLW_RXPIPE Nonfatal XC0",
        "NVRM: Xid (PCI:0000:01:00): 999, not in the catalogue",
        "amdgpu 0000:c6:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block",
        "amdgpu 0000:c6:00.0: amdgpu: GPU reset(2) succeeded!",
        "nvme 0000:02:00.0: PCIe Bus Error: severity=Uncorrected (Non-Fatal), type=Transaction Layer",
        "nvme nvme0: I/O 7 QID 3 timeout, aborting"}) {
    CHECK(failed_in({line}) == "");
  }
}

TEST_CASE("a_reboot_or_the_drivers_word_cures_an_event") {
  const std::string asks =
      "NVRM: Xid (PCI:0000:01:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 (Reset)";
  CHECK(failed_in({asks}) == "xid-154 0000:01:00.0");
  CHECK(
      failed_in(
          {asks,
           "NVRM: Xid (PCI:0000:01:00): 154, GPU recovery action changed from 0x1 (Reset) to 0x0 (None)"}) ==
      "");
  CHECK(failed_in({asks, "[ 0.000000] Linux version 6.1.0"}) == "");
  CHECK(failed_in({asks, "[ 0.000000] Linux version 6.1.0", asks}) == "xid-154 0000:01:00.0");
}

TEST_CASE("an_event_that_the_ring_has_dropped_counts_until_the_next_boot") {
  const Facts before{.events = events_in({"NVRM: Xid (PCI:0000:01:00): 79, off the bus"}),
                     .kernel_log = {.boot = "a"}};
  for (const char* boot : {"a", "b"}) {
    Facts now{.kernel_log = {.boot = boot}};
    follow_on(before, now);
    CHECK(now.events.size() == (boot[0] == 'a' ? 1 : 0));
  }
}

}  // namespace kiln::probes
