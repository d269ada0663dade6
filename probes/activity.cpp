#include "probes/activity.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "probes/ports.hpp"

namespace kiln::probes {
namespace {

// One entry for each program and user, with the largest figures among its processes.
std::vector<Program> read_programs(const Host& host, double uptime) {
  constexpr std::int64_t kKernelThread = 0x200000;
  const auto ticks = static_cast<double>(sysconf(_SC_CLK_TCK));
  std::map<std::pair<std::string, int>, Program> programs;
  for (const auto& dir : list_dir(host.at("/proc"))) {
    struct stat owner {};
    if (!parse_integer(dir.filename().string()) || stat(dir.c_str(), &owner) != 0) continue;
    const std::string line = read_value(dir / "stat");
    const std::size_t open = line.find('(');
    const std::size_t close = line.rfind(')');
    const Strings fields = split(line.substr(close + 1));  // from field 3 of proc(5)
    if (open == line.npos || close == line.npos || fields.size() < 22 || fields[0] == "Z") continue;
    const auto field = [&](int number) { return parse_integer(fields[number - 3]).value_or(0); };
    const std::string name = line.substr(open + 1, close - open - 1);
    if ((field(9) & kKernelThread) != 0 && !name.starts_with("kswapd") && name != "nfsd") continue;
    Program& program = programs[{name, owner.st_uid}];
    program.name = name;
    program.uid = static_cast<int>(owner.st_uid);
    program.memory = std::max(program.memory, field(24) * getpagesize());
    const double cpu_seconds = static_cast<double>(field(14) + field(15)) / ticks;
    program.cpu_seconds = std::max(program.cpu_seconds, static_cast<std::int64_t>(cpu_seconds));
    const double age = uptime - static_cast<double>(field(22)) / ticks;
    if (age > 5)
      program.cpu_percent = std::max(program.cpu_percent, static_cast<int>(100 * cpu_seconds / age));
  }
  std::vector<Program> all;
  all.reserve(programs.size());
  for (auto& entry : programs) all.push_back(std::move(entry.second));
  return all;
}

std::vector<Link> read_links(const Host& host) {
  std::vector<Link> links;
  for (const auto& dir : list_dir(host.at("/sys/class/net"))) {
    if (!is_dir(dir)) continue;
    Link link{.name = dir.filename(),
              .state = read_value(dir / "operstate"),
              .physical = path_exists(dir / "device"),
              .mtu = parse_integer(read_value(dir / "mtu"))};
    // Loopback, tunnels and some drivers never report a state, but do report a carrier.
    if (link.state == "unknown" && read_value(dir / "carrier") == "1") link.state = "up";
    if (const double mbps = parse_number(read_value(dir / "speed")).value_or(0); mbps > 0)
      link.rate_gbps = mbps / 1000;
    links.push_back(link);
  }
  return links;
}

std::optional<std::int64_t> edac_total(const Host& host, const char* counter) {
  std::optional<std::int64_t> total;
  for (const auto& controller : glob_paths(host.at("/sys/devices/system/edac/mc"), "mc*")) {
    if (const auto count = parse_integer(read_value(controller / counter)))
      total = total.value_or(0) + *count;
  }
  return total;
}

}  // namespace

void read_activity(const Host& host, Facts& facts) {
  const auto first_number = [&](const char* file) {
    return parse_number(split(read_value(host.at(file)) + " ?")[0]);
  };
  facts.os.load = first_number("/proc/loadavg");
  facts.programs = read_programs(host, first_number("/proc/uptime").value_or(0));
  facts.listening_ports = read_listening_ports(host);
  facts.links = read_links(host);
  facts.memory.uncorrected_errors = edac_total(host, "ue_count");
  facts.memory.corrected_errors = edac_total(host, "ce_count");
  for (const char* name : {"sys_vendor", "product_name", "bios_version"}) {
    facts.os.dmi[name] = read_value(host.at("/sys/class/dmi/id") / name);
  }
}

}  // namespace kiln::probes
