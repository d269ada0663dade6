#include "probes/check/os_packages.hpp"

namespace kiln::probes {
namespace {

// For tools whose package has another name: on Debian, on RHEL, on SUSE.
const std::map<std::string, Strings>& tool_packages() {
  static const std::map<std::string, Strings> table{
      {"cc", {"gcc", "gcc", "gcc"}},
      {"c++", {"g++", "gcc-c++", "gcc-c++"}},
      {"g++", {"g++", "gcc-c++", "gcc-c++"}},
      {"gfortran", {"gfortran", "gcc-gfortran", "gcc-fortran"}},
      {"ninja", {"ninja-build", "ninja-build", "ninja"}},
      {"pkg-config", {"pkg-config", "pkgconf-pkg-config", "pkg-config"}},
      {"ld", {"binutils", "binutils", "binutils"}},
      {"ar", {"binutils", "binutils", "binutils"}},
      {"xz", {"xz-utils", "xz", "xz"}}};
  return table;
}

std::string install_command(const OsFacts& os, const std::string& package) {
  static const StringMap installers{{"debian", "apt-get"}, {"rhel", "dnf"}, {"suse", "zypper"}};
  if (!installers.contains(os.family)) return "install " + package + " with this system's package manager";
  const bool before_dnf =
      os.family == "rhel" && os.id != "fedora" && (contains(os.name, " 7") || os.name.ends_with("Linux 2"));
  return fmt::format("sudo {} install {}", before_dnf ? "yum" : installers.at(os.family),
                     shell_quote(package));
}

std::string package_to_install(const OsDependency& dependency, const OsFacts& os) {
  for (const auto& key : {os.id, os.family}) {
    if (dependency.package_for.contains(key)) return dependency.package_for.at(key);
  }
  // A bare list does not say which name is whose, but the ending does.
  for (const auto& name : dependency.packages) {
    if (name.ends_with(os.family == "debian" ? "-dev" : "-devel")) return name;
  }
  return dependency.packages.front();
}

// Of alternatives, the first.
std::string file_name_of(const std::string& key) {
  return split(key.substr(key.find(':') + 1) + "|?", "|")[0];
}

void read_provides(const Value& provides, OsDependency& dependency, Problems& problems) {
  static const StringMap kinds{
      {"headers", "header:"}, {"libraries", "library:"}, {"programs", "program:"}, {"python", "python:"}};
  check_keys(provides, {"headers", "libraries", "programs", "python"}, problems);
  for (const auto& group : provides.items) {
    for (const auto& name : group.as_texts()) dependency.files.push_back(value_of(kinds, group.key) + name);
  }
}

}  // namespace

OsDependency OsDependency::read(const Value& value, Problems& problems) {
  OsDependency dependency;
  const Value& names = value.is_map() ? value["packages"] : value;
  if (value.is_map()) {
    check_keys(value, {"packages", "provides", "constant"}, problems);
    dependency.constant = value["constant"].text;
    read_provides(value["provides"], dependency, problems);
  }
  for (const auto& group : names.is_map() ? names.items : names.as_list()) {
    // A list may hold constants too: [OS_PKG_A, other-name].
    const Strings packages = group.is_map() ? read(group, problems).packages : group.as_texts();
    for (const auto& name : packages) add_once(dependency.packages, name);
    if (names.is_map() && !packages.empty()) dependency.package_for[group.key] = packages[0];
  }
  if (dependency.packages.empty() || has(dependency.packages, "")) {
    problems.emplace_back(
        value.where, "an OS dependency is a package name, a list of alternatives or an OS_PKG_* constant");
  }
  return dependency;
}

std::string OsDependency::label() const { return constant.empty() ? join(packages, " | ") : constant; }

void add_to_query(const OsDependency& dependency, SoftwareQuery& query) {
  query.packages = true;
  for (const auto& key : dependency.files) add_once(query.files, key);
  if (!dependency.files.empty()) return;
  for (const auto& name : dependency.packages) add_once(query.files, "program:" + name);
}

Finding judge_os_dependency(const OsDependency& dependency, const Facts& facts) {
  const SoftwareFacts& software = facts.software;
  Strings wanted;
  Strings paths;
  Strings missing;
  bool for_python = false;
  for (const auto& key : dependency.files) {
    wanted.push_back(file_name_of(key));
    for_python = for_python || key.starts_with("python:");
    if (!software.files.contains(key)) continue;
    software.files.at(key).empty() ? missing.push_back(wanted.back())
                                   : paths.push_back(software.files.at(key));
  }
  Finding finding{.name = "osdependency " + dependency.label(),
                  .expected = "package " + join(dependency.packages, " or ")};
  if (!wanted.empty()) finding.expected += ", or else " + join(wanted, " and ");
  const auto conclude = [&](Status status, std::string found, std::string advice = "") {
    finding.status = status;
    finding.found = std::move(found);
    finding.advice = std::move(advice);
    return finding;
  };

  // The distribution's packages do nothing for a venv's or conda's Python.
  const bool own_python = for_python && !software.python.path.empty() && !software.python.system;
  for (const auto& name : own_python ? Strings{} : dependency.packages) {
    const std::string owner = software.package_for(name);
    if (!owner.empty())
      return conclude(Status::passed, owner == name ? name : fmt::format("{}, provided by {}", name, owner));
    // As in EasyBuild, a program of that name will do.
    const std::string program = wanted.empty() ? value_of(software.files, "program:" + name) : "";
    if (!program.empty()) return conclude(Status::passed, program);
  }
  if (!wanted.empty() && paths.size() == wanted.size()) return conclude(Status::passed, join(paths, ", "));
  if (own_python) {
    return conclude(Status::failed, fmt::format("{} lacks {}", software.python.path, join(missing, " and ")),
                    "install it for that Python, or name another with --python");
  }
  std::string advice = install_command(facts.os, package_to_install(dependency, facts.os));
  if (for_python) advice += "  # or name a Python that has it with --python";
  if (!software.packages_known || !software.packages_error.empty()) {
    const std::string why = software.packages_known ? software.packages_error : "the facts list no packages";
    return conclude(Status::unknown, "could not tell: " + why, "if it is missing: " + advice);
  }
  return conclude(Status::failed,
                  "not installed" + (missing.empty() ? "" : ", and no " + join(missing, " or ")), advice);
}

Finding judge_program(const std::string& program, const Facts& facts) {
  const auto entry = facts.software.files.find("program:" + program);
  const std::string expected = program + " on the build's PATH";
  if (entry == facts.software.files.end()) {
    return {"program " + program, Status::unknown, expected, "could not tell: the facts do not mention it",
            "run the check on that node"};
  }
  std::string package = program;
  if (tool_packages().contains(program)) {
    package = tool_packages().at(program)[facts.os.family == "rhel" ? 1 : facts.os.family == "suse" ? 2 : 0];
  }
  return verdict("program " + program, !entry->second.empty(), expected,
                 entry->second.empty() ? "none" : entry->second,
                 install_command(facts.os, package) + "  # or name its folder with --tool-path");
}

Strings common_programs() {
  Strings programs{"bash", "make", "cmake", "gcc", "patch", "meson", "git", "perl", "python3", "m4"};
  for (const auto& entry : tool_packages()) programs.push_back(entry.first);
  return programs;
}

}  // namespace kiln::probes
