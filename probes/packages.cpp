#include "probes/packages.hpp"

namespace kiln::probes {
namespace {

// The first word, without a version or an architecture.
std::string_view package_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const auto ends = [](char letter) { return letter <= ' ' || letter == '(' || letter == ':'; };
  return {text.begin(), std::find_if(text.begin(), text.end(), ends)};
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

void read_dpkg_status(std::string_view status, std::string& packages) {
  while (!status.empty()) {
    std::string_view name;
    std::string_view provides;
    bool installed = false;
    for (std::string_view line; !(line = take_until(status, '\n')).empty() && line != "\r";) {
      if (line.starts_with("Package:")) name = package_in(line.substr(8));
      if (line.starts_with("Provides:")) provides = line.substr(9);
      // Not "config-files" (removed, not purged), "half-installed" or "unpacked".
      if (line.starts_with("Status:"))
        installed = contains(line, " installed") || contains(line, " triggers-");
    }
    if (!installed) continue;
    (packages += ' ') += name;
    while (!provides.empty()) {
      if (const auto other = package_in(take_until(provides, ',')); !other.empty())
        packages.append(" ").append(other).append("=").append(name);
    }
  }
}

Result<> read_rpm_database(const Host& host, std::string& packages) {
  Strings argv{"rpm", "-qa", "--nodigest", "--nosignature", "--queryformat", "%{NAME}[ %{PROVIDENAME}]\\n"};
  if (host.root != "/") {
    const bool moved = !list_dir(host.at("/usr/lib/sysimage/rpm")).empty();
    append(argv, {"--dbpath", absolute_path(host.at(moved ? "/usr/lib/sysimage/rpm" : "/var/lib/rpm"))});
  }
  // Without LD_LIBRARY_PATH and the like: a loaded module's OpenSSL or zlib breaks the system's rpm.
  const Environment bare{{"PATH", value_of(host.environment, "PATH") + ":/usr/bin:/bin"}, {"LC_ALL", "C"}};
  const Captured rpm = KILN_TRY(capture({.argv = argv, .environment = bare, .timeout = host.deadline * 3}));
  // rpm -qa exits 0 even when it cannot open its database.
  if (!rpm.outcome.ok() || contains(rpm.err, "error:")) return fail("rpm {}", rpm.complaint());
  for (const auto& line : split(rpm.out, "\n")) {
    const Strings names = split(line);
    for (const auto& name : names) {
      if (name != names[0] && name.find_first_of("(=") == name.npos) packages += " " + name + "=" + names[0];
    }
    if (!names.empty()) packages += " " + names[0];
  }
  return {};
}

}  // namespace

void read_packages(const Host& host, SoftwareFacts& software) {
  const fs::path dpkg = host.at("/var/lib/dpkg/status");
  const bool has_rpm = !list_dir(host.at("/var/lib/rpm")).empty() ||
                       !list_dir(host.at("/usr/lib/sysimage/rpm")).empty() ||
                       (!path_exists(dpkg) && host.root == "/");
  if (!has_rpm && !path_exists(dpkg)) software.packages_error = "there is no dpkg or rpm database";
  if (path_exists(dpkg)) {
    const auto status = read_file(dpkg);
    if (status) read_dpkg_status(*status, software.packages);
    if (!status) software.packages_error = status.error().message;
  }
  if (has_rpm) {
    if (const auto read = read_rpm_database(host, software.packages); !read)
      software.packages_error = read.error().message;
  }
  software.packages_known = true;
}

}  // namespace kiln::probes
