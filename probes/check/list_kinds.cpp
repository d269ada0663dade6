#include <cmath>

#include "base/pattern.hpp"
#include "probes/check/lists.hpp"

namespace kiln::probes {
namespace {

Observation not_recorded(const std::string& what) { return {"the facts hold no " + what, true}; }

template <typename T>
void put_known(Observation& seen, const char* key, const std::optional<T>& value) {
  if (value) seen.values[key] = fmt::format("{}", *value);
}

Observation observe_mount(const std::string& path, const Value& /*entry*/, const Facts& facts) {
  if (facts.mounts.empty()) return not_recorded("mounts");
  for (const Mount& mount : facts.mounts) {
    if (mount.path != path) continue;
    if (mount.state != "answering")
      return {mount.error.empty() ? "it is listed, but was not asked" : mount.error, mount.state != "failed"};
    if (mount.type == "autofs") break;
    Observation seen{.values = {{"type", mount.type}, {"source", mount.source}, {"options", mount.options}}};
    put_known(seen, "size", mount.size);
    put_known(seen, "free", mount.free);
    put_known(seen, "free_inodes", mount.free_inodes);
    const auto percent = [](std::optional<std::int64_t> part, std::optional<std::int64_t> whole) {
      return part && whole > 0
                 ? std::optional(
                       std::floor(1000.0 * static_cast<double>(*part) / static_cast<double>(*whole)) / 10)
                 : std::nullopt;
    };
    put_known(seen, "free%", percent(mount.free, mount.size));
    put_known(seen, "free_inodes%", percent(mount.free_inodes, mount.inodes));
    return seen;
  }
  return {"not mounted"};
}

Observation observe_link(const std::string& name, const Value& /*entry*/, const Facts& facts) {
  if (facts.links.empty()) return not_recorded("network links");
  for (const Link& link : facts.links) {
    if (link.name != name) continue;
    if (link.state != "up") return {"it is " + link.state, link.state.empty()};
    Observation seen;
    if (link.rate_gbps) seen.values["rate"] = fmt::format("{:g}", *link.rate_gbps);
    put_known(seen, "mtu", link.mtu);
    return seen;
  }
  return {"no such interface"};
}

// The kernel keeps 15 characters of a name.
bool is_named(const Program& program, const std::string& glob) {
  return glob_matches(glob, program.name) || program.name == glob.substr(0, 15);
}

Observation observe_daemon(const std::string& name, const Value& entry, const Facts& facts) {
  if (facts.programs.empty()) return not_recorded("processes");
  Observation seen{"not running"};
  for (const Program& program : facts.programs) {
    if (!is_named(program, name)) continue;
    seen = {.values = {{"uid", std::to_string(program.uid)}}};
    if (seen.values["uid"] == entry["uid"].text) break;
  }
  // With hidepid, an ordinary user sees only their own processes.
  const bool sees_all = std::any_of(facts.programs.begin(), facts.programs.end(),
                                    [](const Program& program) { return program.uid == 0; });
  return seen.error.empty() || sees_all ? seen : not_recorded("other users' processes");
}

Observation observe_processes(const std::string& glob, const Value& entry, const Facts& facts) {
  if (facts.programs.empty()) return not_recorded("processes");
  Strings names;
  std::map<std::string, std::pair<std::int64_t, std::string>> largest{
      {"memory", {}}, {"cpu_time", {}}, {"cpu_percent", {}}};
  for (const Program& program : facts.programs) {
    if (!is_named(program, glob) || program.uid < parse_integer(entry["from_uid"].text).value_or(0)) continue;
    names.push_back(program.name);
    for (const auto& [key, amount] :
         std::map<std::string, std::int64_t>{{"memory", program.memory},
                                             {"cpu_time", program.cpu_seconds},
                                             {"cpu_percent", program.cpu_percent}}) {
      largest[key] = std::max(largest[key], {amount, program.name});
    }
  }
  Observation seen{.values = {{"running", names.empty() ? "false" : "true"},
                              {"running by", printable(join(names, ", "), 100)}}};
  for (const auto& [key, most] : largest)
    seen.values.insert({{key, std::to_string(most.first)}, {key + " by", most.second}});
  return seen;
}

Observation observe_port(const std::string& port, const Value& /*entry*/, const Facts& facts) {
  if (!facts.listening_ports) return not_recorded("ports");
  return {has(*facts.listening_ports, parse_integer(port).value_or(-1)) ? "" : "nothing listens there"};
}

Observation observed(const Facts& facts, const std::string& key) {
  const auto found = facts.observations.find(key);
  return found == facts.observations.end() ? Observation{"it can be checked only on the node itself", true}
                                           : found->second;
}

}  // namespace

const std::vector<ListKind>& list_kinds() {
  using enum Quantity;
  static const std::vector<ListKind> table{
      {"mounts",
       "mount",
       "path",
       "mounted and answering",
       "check its server and the network, remount it, or free space",
       {{"type", glob},
        {"source", glob},
        {"options", words},
        {"size", size},
        {"free", size},
        {"free_inodes", count}},
       observe_mount},
      {"network",
       "link",
       "name",
       "up",
       "check the cable and the switch port; see `ip link` and `ethtool`",
       {{"rate", rate}, {"mtu", count}},
       observe_link},
      {"daemons",
       "daemon",
       "name",
       "running",
       "start it, and see why it stopped with `systemctl status`",
       {{"uid", glob}},
       observe_daemon},
      {"processes",
       "processes",
       "name",
       "",
       "look at them with `ps`",
       {{"from_uid", selector},
        {"running", flag},
        {"memory", size},
        {"cpu_time", duration},
        {"cpu_percent", count}},
       observe_processes},
      {"listening", "port", "port", "a TCP listener", "start the service; see `ss -ltnp`", {}, observe_port},
      {"files",
       "file",
       "path",
       "present",
       "restore it from your configuration management",
       {{"type", glob},
        {"mode", glob},
        {"owner", glob},
        {"size", size},
        {"age", duration},
        {"contains", substring, "text"},
        {"matches", regex, "text"},
        {"lacks", absent_regex, "text"}},
       [](const std::string& path, const Value&, const Facts& facts) {
         return observed(facts, "file:" + path);
       }},
      {"commands",
       "command",
       "run",
       "",
       "run it by hand on the node",
       {{"name", selector},
        {"exit_code", glob},
        {"contains", substring, "text"},
        {"matches", regex, "text"},
        {"lacks", absent_regex, "text"}},
       [](const std::string& script, const Value&, const Facts& facts) {
         return observed(facts, "command:" + script);
       }},
  };
  return table;
}

}  // namespace kiln::probes
