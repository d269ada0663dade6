#include "probes/packages.hpp"

namespace kiln {
namespace {

void read_dpkg_status(std::string_view status, std::string& packages) {
  std::string name;
  bool installed = false;
  std::string provides;
  const auto end_paragraph = [&] {
    if (installed) {
      packages += " " + name;
      for (const auto& entry : split(provides, ",")) {
        if (const Strings words = split(entry, " (:\r"); !words.empty())
          packages += " " + words[0] + "=" + name;
      }
    }
    installed = false;
    provides.clear();
  };
  while (!status.empty()) {
    const std::string_view line = status.substr(0, status.find('\n'));
    status.remove_prefix(std::min(line.size() + 1, status.size()));
    if (line.empty() || line == "\r") end_paragraph();
    if (line.starts_with("Package:")) name = trim(line.substr(8));
    if (line.starts_with("Provides:")) provides = line.substr(9);
    // Not "config-files" (removed, not purged), "half-installed" or "unpacked".
    if (line.starts_with("Status:")) installed = contains(line, " installed") || contains(line, " triggers-");
  }
  end_paragraph();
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

}  // namespace kiln
