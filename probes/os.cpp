#include "probes/os.hpp"

#include <sys/utsname.h>

namespace kiln::probes {

std::string kernel_architecture(const Host& host) {
  if (utsname names{}; host.live() && uname(&names) == 0) return names.machine;
  if (contains(read_value(host.at("/proc/sys/kernel/osrelease")), "64le")) return "ppc64le";
  return read_value(host.at("/proc/sys/kernel/arch"));
}

void read_os(const Host& host, Facts& facts) {
  const auto first_of = [&](const char* file, const char* otherwise) {
    const std::string text = read_value(host.at(file));
    return text.empty() ? read_value(host.at(otherwise)) : text;
  };
  // Slurm's name for the node is the one that admins and scontrol use.
  const std::string slurm_name = host.live() ? value_of(host.environment, "SLURMD_NODENAME") : "";
  const std::string name =
      slurm_name.empty() ? first_of("/proc/sys/kernel/hostname", "/etc/hostname") : slurm_name;
  if (!name.empty()) facts.host = name;

  const std::string release = first_of("/etc/os-release", "/usr/lib/os-release");
  const auto field = [&](const char* key) { return join(split(field_of(release, key, '='), "\"'"), ""); };
  facts.os = {.id = field("ID"),
              .version = field("VERSION_ID"),
              .name = field("PRETTY_NAME").empty() ? trim(field("NAME") + " " + field("VERSION_ID"))
                                                   : field("PRETTY_NAME"),
              .kernel = read_value(host.at("/proc/sys/kernel/osrelease"))};
  static const StringMap families{{"debian", "debian"},  {"ubuntu", "debian"}, {"rhel", "rhel"},
                                  {"fedora", "rhel"},    {"centos", "rhel"},   {"rocky", "rhel"},
                                  {"almalinux", "rhel"}, {"amzn", "rhel"},     {"suse", "suse"},
                                  {"sles", "suse"},      {"opensuse", "suse"}, {"opensuse-leap", "suse"}};
  for (const auto& like : split(field("ID") + " " + field("ID_LIKE"))) {
    if (facts.os.family.empty()) facts.os.family = value_of(families, like);
  }
}

}  // namespace kiln::probes
