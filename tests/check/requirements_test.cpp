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
