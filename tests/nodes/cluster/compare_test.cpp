#include "nodes/cluster/compare.hpp"

#include <doctest/doctest.h>

#include <random>
#include <set>

#include "nodes/cluster/reach.hpp"

namespace kiln::nodes {

namespace {

std::string gpu_address(std::size_t slot) { return fmt::format("0000:{:x}b:00.0", slot + 1); }
std::string adapter_name(std::size_t slot) { return fmt::format("mlx5_{}", slot); }

// With the differences that healthy nodes have. A third of them are busy.
probes::Facts healthy_gpu_node(int number, std::mt19937& numbers) {
  const auto around = [&](double mean, double deviation) {
    return std::normal_distribution(mean, deviation)(numbers);
  };
  const bool busy = numbers() % 3 == 0;
  probes::Facts facts{.host = fmt::format("gpu{:03}", number),
                      .memory = {.total = 2000 * kGiB - number % 7 * kMiB},
                      .time = 1,
                      .growth_seconds = 300};
  facts.ibverbs.state = probes::State::present;
  for (std::size_t slot = 0; slot < 8; ++slot) {
    facts.gpus.push_back(
        {.address = gpu_address(slot),
         .model = "H100 SXM",
         .vbios = "96.00",
         .busy = busy,
         .ecc_errors = 0,
         .retirement_failed = false,
         .links = 18,
         .temperature = std::lround(around((busy ? 62 : 30) + 8 * static_cast<int>(slot % 2), 3)),
         .pcie = {.width = 16, .max_width = 16}});
    const probes::VerbsPort port{.number = 1,
                                 .state = "active",
                                 .rate_gbps = slot < 6 ? 400 : 200,
                                 .counters = {{{"symbol_error", 900}}, {{"symbol_error", numbers() % 4}}}};
    facts.ibverbs.devices.push_back({.name = adapter_name(slot), .firmware = "28.41", .ports = {port}});
    facts.measured.push_back({"gpu_host_bandwidth", gpu_address(slot), around(52e9, 1e9)});
  }
  return facts;
}

// Returns the device.
std::string plant_fault(std::size_t kind, std::size_t slot, probes::Facts& facts) {
  probes::GpuCard& gpu = facts.gpus[slot];
  probes::VerbsDevice& adapter = facts.ibverbs.devices[slot];
  probes::VerbsPort& port = adapter.ports[0];
  const std::vector<std::function<void()>> in_gpu{
      [&] { gpu.temperature = gpu.temperature.value_or(0) + 28; },
      [&] { gpu.pcie.width = 8; },
      [&] { gpu.links = 17; },
      [&] { gpu.vbios = "95.00"; },
      [&] { gpu.retirement_failed = true; },
      [&] { gpu.ecc_errors = 2; },
      [&] { gpu.error = "it is lost"; },
      [&] { facts.gpus.erase(facts.gpus.begin() + static_cast<int>(slot)); },
      [&] { facts.measured[slot].value *= 0.6; },
      [&] {
        facts.events = {{"xid", "xid-119", gpu.address, probes::Severity::failed}};
      }};
  const std::vector<std::function<void()>> in_adapter{
      [&] { port.rate_gbps = port.rate_gbps.value_or(0) / 2; }, [&] { port.state = "down"; },
      [&] { adapter.firmware = "28.39"; }, [&] { port.counters.growth["symbol_error"] = 90; },
      [&] { port.counters.growth["link_downed"] = 2; }};
  (kind < in_gpu.size() ? in_gpu[kind] : in_adapter.at(kind - in_gpu.size()))();
  return kind < in_gpu.size() ? gpu_address(slot) : adapter_name(slot);
}

}  // namespace

TEST_CASE("every_fault_planted_in_300_nodes_is_found_with_its_device_and_nothing_else_is") {
  for (unsigned seed = 0; seed < 3; ++seed) {
    std::mt19937 numbers(seed);
    std::vector<NodeTraits> nodes;
    StringMap planted;
    for (int number = 0; number < 300; ++number) {
      probes::Facts facts = healthy_gpu_node(number, numbers);
      if (number % 10 == 3) planted[facts.host] = plant_fault(number / 10 % 15, numbers() % 8, facts);
      nodes.push_back(NodeTraits::of(facts));
    }
    const Comparison comparison = compare_fleet(nodes);
    CHECK(comparison.groups.size() == 1);
    StringMap found;
    for (const Outlier& outlier : comparison.outliers) {
      Strings devices;
      for (const Difference& difference : outlier.differences)
        add_once(devices, replace_all(difference.device + " ", ":1 ", " "));
      found[outlier.host] = trim(join(devices, ""));
    }
    CHECK_MESSAGE(found == planted, comparison_text(comparison));
  }
}

TEST_CASE("a_fault_on_24_of_256_nodes_is_no_type_and_is_told_once") {
  std::mt19937 numbers(1);
  std::vector<NodeTraits> nodes;
  for (int number = 0; number < 256; ++number) {
    probes::Facts facts = healthy_gpu_node(number, numbers);
    if (number < 24) facts.ibverbs.devices[2].ports[0].rate_gbps = 200;
    nodes.push_back(NodeTraits::of(facts));
  }
  const Comparison comparison = compare_fleet(nodes);
  CHECK(comparison.outliers.size() == 24);
  REQUIRE(comparison.faults.size() == 1);
  CHECK(comparison.faults[0].describe() ==
        "gpu[000-023] (24 nodes): ibverbs.rate 200 Gb/s on mlx5_2:1, their 232 peers have 400 Gb/s");
}

TEST_CASE("gpus_are_counted_in_slurms_generic_resources") {
  CHECK(gpus_in_gres("(null)") == 0);
  CHECK(gpus_in_gres("gpu:a100:4(S:0,1),shard:16,gpu:t4:1") == 5);
}

TEST_CASE("three_of_eight_nodes_with_one_slow_port_each_are_odd_and_older_facts_are_not") {
  std::mt19937 numbers(1);
  std::vector<NodeTraits> nodes;
  for (int number = 0; number < 8; ++number) {
    probes::Facts facts = healthy_gpu_node(number, numbers);
    if (number < 3) facts.ibverbs.devices[number].ports[0].rate_gbps = 200;
    if (number == 7) facts = {.host = facts.host, .memory = facts.memory, .ibverbs = facts.ibverbs};
    nodes.push_back(NodeTraits::of(facts));
  }
  const Comparison comparison = compare_fleet(nodes);
  REQUIRE(comparison.faults.size() == 1);
  CHECK(comparison.faults[0].places == Strings{"gpu000 mlx5_0:1", "gpu001 mlx5_1:1", "gpu002 mlx5_2:1"});
}

}  // namespace kiln::nodes
