#include "nodes/validate/deep.hpp"

#include <list>

#include "base/isolated.hpp"
#include "base/json.hpp"
#include "probes/check/requirements.hpp"

namespace kiln::nodes {
namespace {

probes::Finding out_of_time(const std::string& name) {
  return {name, probes::Status::unknown, "an answer", "the run's deadline came first",
          "run it with a longer --deadline"};
}

// Checks that run at the same time, each in a child.
class Batch {
 public:
  Batch(Seconds allowed, Seconds left) : allowed_(allowed), left_(left) {}

  void start(const std::string& name, const std::string& device, const std::function<DeepResults()>& test) {
    const auto work = [&] {
      Isolated::begin_part(device);
      const DeepResults results = test();
      return json_text({{"findings", results.findings}, {"measured", results.measured}});
    };
    children_.emplace_back(std::piecewise_construct, std::tuple(name),
                           std::forward_as_tuple(name, work, std::min(allowed_, left_)));
  }

  void collect(DeepResults& results) {
    for (auto& [name, child] : children_) {
      if (const auto answer = child.result()) {
        const Json json = Json::parse(*answer);
        append(results.findings, json["findings"].get<probes::Findings>());
        append(results.measured, json["measured"].get<std::vector<probes::Gauge>>());
      } else if (!child.crashed() && (left_ < allowed_ || !child.stalled_for(allowed_ / 2))) {
        results.findings.push_back(out_of_time(name));
      } else {
        results.findings.push_back(on_device(
            child.last_part(), probes::verdict(name, false, "an answer", "the test " + answer.error().message,
                                               "look for the driver's messages in dmesg")));
      }
    }
    children_.clear();
  }

 private:
  Seconds allowed_;
  Seconds left_;
  std::list<std::pair<std::string, Isolated>> children_;
};

void test_devices(const Profile& profile, const probes::Facts& facts, const probes::Host& host,
                  Seconds load_time, const std::function<Seconds()>& left, DeepResults& results) {
  const Seconds allowed = 3 * host.deadline;
  Batch quick(allowed, left());
  for (const auto& device : facts.ibverbs.devices) {
    for (const auto& port : device.ports) {
      if (port.state == "active")
        quick.start("loopback " + device.name_of_port(port), device.name_of_port(port),
                    [&] { return test_verbs_port(device, port, profile); });
    }
  }
  for (const auto& gpu : facts.cuda.devices)
    quick.start(fmt::format("kernel on GPU {}", gpu.index), gpu.pci_bus_id,
                [&] { return test_gpu_memory(gpu); });
  quick.collect(results);
  for (const probes::GpuCard& card : facts.gpus) {
    const bool seen = std::any_of(
        facts.cuda.devices.begin(), facts.cuda.devices.end(),
        [&](const probes::Gpu& gpu) { return gpu.pci_bus_id == card.address || gpu.pci_bus_id.empty(); });
    if (!seen)
      results.findings.push_back(skipped_check(
          "load on " + card.address, card.address,
          card.vendor == "nvidia" ? "CUDA does not see this GPU" : "kiln can load only NVIDIA's GPUs"));
  }
  if (facts.cuda.devices.empty()) return;
  Batch copies(allowed, left());
  copies.start("copies of GPUs", "", [&] { return test_gpu_copies(facts.cuda.devices, host, profile); });
  copies.collect(results);
  // All at once, since that is when power and cooling fall short.
  Batch load(allowed + load_time, left());
  for (const auto& gpu : facts.cuda.devices)
    load.start(fmt::format("load on GPU {}", gpu.index), gpu.pci_bus_id,
               [&] { return test_gpu_under_load(gpu, host, load_time); });
  load.collect(results);
}

void test_numa_node(const probes::NumaNode& node, const Profile& profile, Bytes room, Seconds allowed,
                    DeepResults& results) {
  const std::string name = fmt::format("bandwidth of NUMA node {}", node.index);
  if (allowed.count() < 1) return results.findings.push_back(out_of_time(name));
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
  if (speed)
    return results.add_bandwidth(
        name, {"memory_bandwidth", fmt::format("NUMA node {}", node.index), static_cast<double>(*speed)},
        profile, advice);
  results.findings.push_back({name,
                              text.starts_with("corrupt") ? probes::Status::failed : probes::Status::unknown,
                              "intact copies", text, advice});
}

probes::Finding run_profile_test(const recipes::TestSpec& test, const probes::Facts& facts,
                                 const probes::Host& host, Seconds left) {
  const std::string name = "test " + test.name;
  const auto skipped = [&](const std::string& why) {
    return probes::Finding{name, probes::Status::warning, "exit code 0", "skipped: " + why};
  };
  for (const auto& finding : probes::judge(test.requirements, facts)) {
    if (finding.status != probes::Status::passed) return skipped(finding.summary());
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
    return {name, probes::Status::unknown, "exit code 0", ran.error().message,
            "set TMPDIR to a folder with room"};
  if (ran->outcome.timed_out && timeout == left) return out_of_time(name);
  if (ran->outcome.exit_code == 77) return skipped(ran->complaint());
  return probes::verdict(name, ran->outcome.ok(), "exit code 0",
                         ran->outcome.ok() ? "it passed" : "it " + ran->complaint(),
                         "run it by hand: " + test.run);
}

}  // namespace

probes::Finding on_device(const std::string& device, probes::Finding finding) {
  if (finding.status != probes::Status::passed) finding.device = device;
  return finding;
}

probes::Finding skipped_check(const std::string& name, const std::string& device, const std::string& why) {
  return on_device(device, {name, probes::Status::warning, "a test that fits it", "skipped: " + why});
}

void DeepResults::add_bandwidth(const std::string& name, const probes::Gauge& gauge, const Profile& profile,
                                const std::string& advice) {
  const Bytes least =
      profile.least_bandwidth.contains(gauge.name) ? profile.least_bandwidth.at(gauge.name) : 0;
  const auto speed = static_cast<Bytes>(gauge.value);
  measured.push_back(gauge);
  findings.push_back(on_device(
      gauge.device, probes::verdict(name, speed >= least,
                                    least > 0 ? fmt::format("at least {}/s", format_size_beside(least, speed))
                                              : "intact copies",
                                    format_size_beside(speed, least) + "/s", advice)));
}

DeepResults run_deep_checks(const Profile& profile, const probes::Facts& facts, const probes::Host& host,
                            Seconds load_time, Clock::time_point end) {
  const auto left = [&] { return Seconds(end - Clock::now()); };
  const Seconds allowed = 3 * host.deadline;
  DeepResults results;
  test_devices(profile, facts, host, load_time, left, results);
  const Bytes room = std::min(facts.memory.available.value_or(kGiB), facts.memory.limit.value_or(kUnlimited));
  // One after another, or they would compete.
  for (const auto& node : facts.numa_nodes) {
    if (node.memory > 0) test_numa_node(node, profile, room, std::min(allowed, left()), results);
  }
  for (const auto& [name, least] : profile.least_bandwidth) {
    const auto is_it = [&name = name](const probes::Gauge& gauge) { return gauge.name == name; };
    if (std::none_of(results.measured.begin(), results.measured.end(), is_it))
      results.findings.push_back({name, probes::Status::unknown,
                                  fmt::format("at least {}/s", format_size(least)),
                                  "nothing that could be measured"});
  }
  for (const auto& test : profile.tests)
    results.findings.push_back(run_profile_test(test, facts, host, left()));
  return results;
}

}  // namespace kiln::nodes
