#include "validate/deep.hpp"

#include <list>

#include "base/isolated.hpp"
#include "base/json.hpp"
#include "check/requirements.hpp"

namespace kiln {
namespace {

Finding out_of_time(const std::string& name) {
  return {name, Status::unknown, "an answer", "the run's deadline came first",
          "run it with a longer --deadline"};
}

// All devices at once: a node with eight GPUs has a minute at most.
Findings test_devices(const Facts& facts, Seconds allowed, Seconds left) {
  std::list<std::pair<std::string, Isolated>> children;
  const auto start = [&](const std::string& name, const std::function<Finding()>& test) {
    children.emplace_back(std::piecewise_construct, std::tuple(name),
                          std::forward_as_tuple(
                              name, [&] { return json_text(test()); }, std::min(allowed, left)));
  };
  for (const auto& device : facts.ibverbs.devices) {
    for (const auto& port : device.ports) {
      if (port.state == "active")
        start(fmt::format("loopback {}:{}", device.name, port.number),
              [&] { return test_verbs_port(device.name, port.number); });
    }
  }
  for (const auto& gpu : facts.cuda.devices)
    start(fmt::format("kernel on GPU {}", gpu.index), [&] { return test_gpu(gpu.index); });

  Findings findings;
  for (auto& [name, child] : children) {
    const auto answer = child.result();
    if (answer) {
      Finding& finding = findings.emplace_back(Json::parse(*answer).get<Finding>());
      finding.name = finding.name.empty() ? name : finding.name + " for " + name;
    } else if (left < allowed && answer.error().message.starts_with("hung: no")) {
      findings.push_back(out_of_time(name));
    } else {
      findings.push_back({name, Status::failed, "an answer", "the test " + answer.error().message,
                          "look for the driver's messages in dmesg"});
    }
  }
  return findings;
}

Finding test_numa_node(const NumaNode& node, const Profile& profile, Bytes room, Seconds allowed,
                       DeepResults& results) {
  const std::string name = fmt::format("bandwidth of NUMA node {}", node.index);
  if (allowed.count() < 1) return out_of_time(name);
  const std::string expected = profile.memory_bandwidth > 0
                                   ? fmt::format("at least {}/s", format_size(profile.memory_bandwidth))
                                   : "intact copies";
  Isolated child(
      name,
      [&] {
        const auto measured = measure_bandwidth(node, room);
        return measured ? std::to_string(*measured) : measured.error().message;
      },
      allowed);
  const auto answer = child.result();
  const std::string text = answer ? *answer : "the test " + answer.error().message;
  const auto speed = parse_integer(text);
  const std::string advice =
      "check the node's memory modules and their speed (dmidecode -t memory), and that it was idle";
  if (!speed)
    return {name, text.starts_with("corrupt") ? Status::failed : Status::unknown, expected, text, advice};
  results.lowest_bandwidth = std::min(results.lowest_bandwidth.value_or(*speed), *speed);
  return verdict(name, *speed >= profile.memory_bandwidth, expected, format_size(*speed) + "/s", advice);
}

Finding run_profile_test(const TestSpec& test, const Facts& facts, const Host& host, Seconds left) {
  const std::string name = "test " + test.name;
  const auto skipped = [&](const std::string& why) {
    return Finding{name, Status::warning, "exit code 0", "skipped: " + why};
  };
  for (const auto& finding : judge(test.requirements, facts)) {
    if (finding.status != Status::passed) return skipped(finding.summary());
  }
  if (left.count() < 1) return out_of_time(name);
  const std::string temporary = value_of(host.environment, "TMPDIR");
  const auto scratch = ScratchDir::create(temporary.empty() ? "/tmp" : temporary, "kiln-test-");
  const Seconds timeout = std::min(left, Seconds(test.timeout_seconds));
  const auto ran = scratch.and_then([&](const ScratchDir& dir) {
    return capture({.argv = {"/bin/bash", "-ec", test.run},
                    .environment = host.environment,
                    .working_dir = dir.path(),
                    .timeout = timeout});
  });
  if (!ran)
    return {name, Status::unknown, "exit code 0", ran.error().message, "set TMPDIR to a folder with room"};
  if (ran->outcome.timed_out && timeout == left) return out_of_time(name);
  if (ran->outcome.exit_code == 77) return skipped(ran->complaint());
  return verdict(name, ran->outcome.ok(), "exit code 0",
                 ran->outcome.ok() ? "it passed" : "it " + ran->complaint(), "run it by hand: " + test.run);
}

}  // namespace

DeepResults run_deep_checks(const Profile& profile, const Facts& facts, const Host& host,
                            Clock::time_point end) {
  const auto left = [&] { return Seconds(end - Clock::now()); };
  const Seconds allowed = 3 * host.deadline;
  DeepResults results{test_devices(facts, allowed, left())};
  const Bytes room = std::min(facts.memory.available.value_or(kGiB), facts.memory.limit.value_or(kUnlimited));
  // One after another, or they would compete.
  for (const auto& node : facts.numa_nodes) {
    if (node.memory > 0)
      results.findings.push_back(test_numa_node(node, profile, room, std::min(allowed, left()), results));
  }
  for (const auto& test : profile.tests)
    results.findings.push_back(run_profile_test(test, facts, host, left()));
  return results;
}

}  // namespace kiln
