#include "check/requirements.hpp"

#include <doctest/doctest.h>

#include "base/yaml.hpp"

using namespace kiln;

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
