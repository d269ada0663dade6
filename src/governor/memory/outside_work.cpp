#include "governor/memory/outside_work.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "governor/memory/incident.hpp"

namespace kiln::governor {
namespace {

fs::path source_of(int pid, const Strings& argv) {
  const std::string subject = subject_of(argv);
  return subject.empty() ? fs::path() : (working_folder_of(pid) / subject).lexically_normal();
}

bool is_bazel(const std::string& name) {
  return name == "bazel" || name == "bazel-real" || name.starts_with("bazel-");
}

}  // namespace

void OutsideWork::list_strangers(const std::vector<ProcessSample>& processes) {
  std::set<int> inside;
  for (const auto& process : processes) {
    if (!process.outside) inside.insert(process.pid);
  }
  std::map<int, Stranger> alive;
  for (const int pid : all_processes()) {
    if (inside.contains(pid) || foreign_.contains(pid)) continue;
    const auto known = strangers_.find(pid);
    // A server's new child has the server's name until it executes the compiler.
    if (known != strangers_.end() && known->second.name != "sccache" &&
        !known->second.name.starts_with("tokio")) {
      alive.insert(*known);
      continue;
    }
    struct stat owner {};
    if (stat(fmt::format("/proc/{}", pid).c_str(), &owner) != 0) continue;
    if (owner.st_uid != geteuid()) foreign_.insert(pid);
    if (const auto process = owner.st_uid == geteuid() ? read_process(pid) : std::nullopt)
      alive[pid] = {process->parent, process->name, command_line_of(pid)};
  }
  strangers_ = std::move(alive);
}

std::map<int, int> OutsideWork::find(const std::vector<ProcessSample>& processes) {
  std::map<int, int> found;
  bool listed = false;
  for (const auto& client : processes) {
    if (client.outside || (client.name != "sccache" && !is_bazel(client.name))) continue;
    if (!std::exchange(listed, true)) list_strangers(processes);
    const fs::path source = source_of(client.pid, command_line_of(client.pid));
    for (const auto& [pid, stranger] : strangers_) {
      const auto server = strangers_.find(stranger.parent);
      // sccache serves many builds, so only the compile of the client's own file is this one's. Bazel has a
      // server for each workspace.
      const bool works_for_it = client.name == "sccache"
                                    ? server != strangers_.end() && server->second.name == "sccache" &&
                                          !source.empty() && source_of(pid, stranger.argv) == source
                                    : !stranger.argv.empty() && stranger.argv[0].starts_with("bazel(") &&
                                          is_within(working_folder_of(client.pid), working_folder_of(pid));
      if (works_for_it) found[pid] = client.root;
    }
  }
  return found;
}

Strings OutsideWork::new_warnings(const std::vector<ProcessSample>& processes) {
  static const Strings clients{"docker",  "srun", "sbatch",    "systemd-run", "gradle",
                               "gradlew", "nix",  "nix-build", "buildctl"};
  Strings warnings;
  for (const auto& process : processes) {
    if (has(clients, process.name) && warned_.insert(process.name).second)
      warnings.push_back(fmt::format(
          "{} hands its work to a service outside the build, which kiln neither counts nor governs",
          process.name));
  }
  return warnings;
}

}  // namespace kiln::governor
