#include "nodes/validate/profile.hpp"

#include "base/pattern.hpp"
#include "base/yaml.hpp"
#include "probes/check/health.hpp"
#include "probes/check/lists.hpp"
#include "probes/check/requirements.hpp"

namespace kiln::nodes {
namespace {
const Strings kProfileKeys{"name", "description",  "constants",    "requires",     "osdependencies", "tests",
                           "warn", kBandwidths[0], kBandwidths[1], kBandwidths[2], kBandwidths[3]};
}

probes::SoftwareQuery Profile::query() const {
  probes::SoftwareQuery query;
  probes::add_to_query(requirements, query);
  for (const auto& test : tests) probes::add_to_query(test.requirements, query);
  for (const auto& dependency : os_dependencies) probes::add_to_query(dependency, query);
  return query;
}

Strings Profile::named_mounts() const {
  Strings paths;
  for (const auto& entry : requirements["mounts"].as_list())
    paths.push_back(probes::subject_in(*probes::find_list_kind("mounts"), entry));
  return paths;
}

probes::Findings Profile::judge(const probes::Facts& facts) const {
  probes::Findings findings = probes::judge(requirements, facts);
  for (const auto& dependency : os_dependencies)
    findings.push_back(probes::judge_os_dependency(dependency, facts));
  // A driver that hangs leaves its devices unknown, and that alone would never drain the node.
  const auto add_fault = [&](bool needed, const probes::Aspect& aspect) {
    const bool listed = std::any_of(findings.begin(), findings.end(),
                                    [&](const probes::Finding& one) { return one.name == aspect.name; });
    if (needed && !listed && !aspect.concerns.empty()) findings.insert(findings.begin(), aspect.finding());
  };
  const auto asks_beyond = [&](const char* section, const char* key) {
    return requirements[section].items.size() > (requirements[section][key].is_null() ? 0U : 1U);
  };
  add_fault(asks_beyond("ibverbs", "memlock"), probes::adapters_answer(facts));
  add_fault(asks_beyond("cuda", "toolkit") || !requirements["gpus"].is_null(), probes::gpus_answer(facts));
  return findings;
}

void Profile::soften(probes::Findings& findings) const {
  for (auto& finding : findings) {
    const auto names_it = [&](const std::string& glob) { return glob_matches(glob, finding.name); };
    if (finding.status != probes::Status::passed && std::any_of(warn.begin(), warn.end(), names_it))
      finding.status = probes::Status::warning;
  }
}

tl::expected<Profile, Problems> read_profile(const fs::path& file, const recipes::Constants& constants) {
  auto document = read_yaml(file);
  if (!document) return tl::unexpected(Problems{document.error()});
  const Position start{std::make_shared<const std::string>(file), 1};
  if (!document->is_map())
    return tl::unexpected(Problems{{start, "not a profile: it should have a 'name' and 'requires'"}});
  Value& keys = *document;
  Problems problems;
  check_keys(keys, kProfileKeys, problems);
  recipes::Constants all = constants;
  all.define(keys["constants"], problems);

  all.resolve(keys, problems);
  probes::check_requirements(keys["requires"], problems);

  Profile profile{.name = keys["name"].is_text() ? keys["name"].text : file.stem().string(),
                  .requirements = keys["requires"],
                  .tests = recipes::read_tests(keys["tests"], problems),
                  .warn = keys["warn"].as_texts()};
  for (const auto& entry : keys["osdependencies"].as_list())
    profile.os_dependencies.push_back(probes::OsDependency::read(entry, problems));
  for (const std::string key : kBandwidths) {
    if (keys[key].is_null()) continue;
    profile.least_bandwidth[key] = parse_size(replace_all(keys[key].text, "/s", "")).value_or(0);
    // A link's rate is in bits, and would be taken for eight times as much.
    const bool in_bits = key == "rdma_bandwidth" && contains(keys[key].text, "Gb");
    if (profile.least_bandwidth[key] < kMiB || in_bits)
      problems.emplace_back(keys[key].where, fmt::format("'{}' is in bytes, like 20GiB/s", key));
  }
  if (problems.empty() && profile.judge({}).empty() && profile.tests.empty()) {
    problems.emplace_back(start, "this profile checks nothing, so every node would pass; add 'requires'");
  }
  if (!problems.empty()) return tl::unexpected(problems);
  return profile;
}

bool looks_like_profile(const fs::path& file) {
  const auto document = read_yaml(file);
  return document && !(*document)["requires"].is_null() &&
         std::all_of(document->items.begin(), document->items.end(),
                     [](const Value& item) { return has(kProfileKeys, item.key); });
}

}  // namespace kiln::nodes
