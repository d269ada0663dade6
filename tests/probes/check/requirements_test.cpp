#include "probes/check/requirements.hpp"

#include <doctest/doctest.h>

#include "base/yaml.hpp"

namespace kiln::probes {

namespace {

Status status_of(const std::string& yaml, const Facts& facts) {
  return judge(parse_yaml(yaml, "f").value(), facts).at(0).status;
}

}  // namespace

TEST_CASE("a_bare_value_means_at_least") {
  const Facts facts{.cpu = {.microarchitecture = "cascadelake", .cores = 40}};
  for (const char* met :
       {"cores: 40", "cores: 8", "cores: '==40'", "cores: '>8, <=40'", "microarchitecture: x86_64_v4"}) {
    CHECK(status_of(fmt::format("cpu: {{{}}}", met), facts) == Status::passed);
  }
  for (const char* unmet : {"cores: 41", "cores: '==8'", "cores: '<40'", "cores: '!=40'",
                            "microarchitecture: icelake", "microarchitecture: zen"}) {
    CHECK(status_of(fmt::format("cpu: {{{}}}", unmet), facts) == Status::failed);
  }
}

TEST_CASE("an_unread_fact_is_unknown_and_absent_hardware_fails") {
  CHECK(status_of("memory: 1G", {}) == Status::unknown);
  CHECK(status_of("cuda: {devices: 1}", {}) == Status::failed);
  CHECK(status_of("cuda: {compute_capability: '7.0'}", {}) == Status::failed);
  CHECK(status_of("cuda: {devices: 1}", {.cuda = {.state = State::failed}}) == Status::unknown);
}

TEST_CASE("every_gpu_must_meet_a_requirement") {
  const Facts facts{.cuda = {.state = State::present,
                             .devices = {{.compute_capability = "10.0"}, {.compute_capability = "7.0"}}}};
  CHECK(status_of("cuda: {compute_capability: '7.0'}", facts) == Status::passed);
  CHECK(status_of("cuda: {compute_capability: '8.0'}", facts) == Status::failed);
}

TEST_CASE("driver_and_toolkit_follow_nvidias_rules") {
  const auto agree = [](const char* toolkit, const char* driver, const char* release,
                        const char* capability) {
    const CudaFacts cuda{
        State::present, "", toolkit, "", driver, release, {{.compute_capability = capability}}};
    return status_of("cuda: {driver_supports_toolkit: true}", {.cuda = cuda}) == Status::passed;
  };
  CHECK(agree("11.8", "12.4", "550.54.15", "7.0"));
  CHECK(agree("12.6", "12.0", "525.60.13", "8.0"));
  CHECK_FALSE(agree("13.0", "12.8", "570.86.10", "8.0"));
  CHECK_FALSE(agree("11.8", "11.0", "450.51.06", "8.0"));
  CHECK_FALSE(agree("10.2", "10.1", "418.39", "7.0"));
  CHECK_FALSE(agree("13.0", "13.0", "580.65.06", "7.0"));
}

TEST_CASE("each_gpu_needs_an_adapter_on_its_numa_node") {
  Facts facts{.ibverbs = {.state = State::present, .devices = {{.numa_nodes = {1}}}},
              .cuda = {.state = State::present, .devices = {{.numa_nodes = {1}}}}};
  CHECK(status_of("cuda: {near_adapter: true}", facts) == Status::passed);
  facts.cuda.devices.push_back({.numa_nodes = {0}});
  CHECK(status_of("cuda: {near_adapter: true}", facts) == Status::failed);
}

TEST_CASE("a_bare_count_of_errors_is_the_most") {
  const Facts facts{.memory = {.uncorrected_errors = 12}};
  CHECK(status_of("memory_errors: {uncorrected: 0}", facts) == Status::failed);
  CHECK(status_of("memory_errors: {uncorrected: 12}", facts) == Status::passed);
}

TEST_CASE("a_finding_never_sets_a_number_against_itself") {
  const Facts facts{.memory = {.total = 1900 * kGiB},
                    .mounts = {{.path = "/", .state = "answering", .size = 8 * kGiB - 512}}};
  const Findings findings =
      judge(parse_yaml("{total_memory: 1.9TiB, mounts: [{path: /, size: 8GiB}]}", "f").value(), facts);
  CHECK(findings.at(0).summary() == "total_memory: expected at least 1945 GiB, found 1900 GiB");
  CHECK(findings.at(1).found == "size 8589934080 B");
}

TEST_CASE("a_port_counts_for_one_class_and_the_slow_one_is_named") {
  const auto judged = [](const std::vector<double>& rates, const char* names) {
    Facts facts{.ibverbs = {.state = State::present}};
    for (const double rate : rates)
      facts.ibverbs.devices.push_back({.name = fmt::format("hca{}", facts.ibverbs.devices.size()),
                                       .ports = {{.number = 1, .state = "active", .rate_gbps = rate}}});
    const auto classes = fmt::format(
        "ibverbs: {{ports: [{{count: 1, rate: 100}}, {{count: 2, rate: 400, names: [{}]}}]}}", names);
    const Findings findings = judge(parse_yaml(classes, "f").value(), facts);
    return name_of(findings.at(0).status) + " " + name_of(findings.at(1).status) + " " + findings[1].device;
  };
  CHECK(judged({400, 400, 100}, "") == "passed passed ");
  CHECK(judged({400, 400}, "").starts_with("passed failed"));
  CHECK(judged({400, 100, 100}, "'hca0:1', 'hca1:1'") == "passed failed hca1:1");
  CHECK(judged({400, 100, 100}, "") == "passed failed hca1:1, hca2:1");
}

}  // namespace kiln::probes
