#include "probes/observations.hpp"

#include <pwd.h>
#include <sys/stat.h>

#include <ctime>

#include "base/json.hpp"

namespace kiln::probes {
namespace {

Observation observe_file(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0)
    return {.error = fail_errno("cannot read it").value().message, .unreadable = errno == EACCES};
  const passwd* owner = getpwuid(status.st_uid);
  Observation seen{.values = {{"type", S_ISDIR(status.st_mode)    ? "folder"
                                       : S_ISREG(status.st_mode)  ? "file"
                                       : S_ISSOCK(status.st_mode) ? "socket"
                                                                  : "device"},
                              {"mode", fmt::format("{:o}", status.st_mode & 07777)},
                              {"owner", owner == nullptr ? std::to_string(status.st_uid) : owner->pw_name},
                              {"size", std::to_string(status.st_size)},
                              {"age", std::to_string(std::time(nullptr) - status.st_mtime)}}};
  const auto text = S_ISREG(status.st_mode) ? read_file(file, 16 * kMiB) : fail("it is not a plain file");
  seen.values[text ? "text" : "why not text"] = text ? *text : text.error().message;
  return seen;
}

Observation observe_command(const Host& host, const std::string& script) {
  const auto ran = capture({.argv = {"/bin/bash", "-c", script},
                            .environment = host.environment,
                            .working_dir = "/",
                            .timeout = host.deadline});
  if (!ran) return {.error = ran.error().message, .unreadable = true};
  if (ran->outcome.timed_out) return {.error = "no answer within " + format_duration(host.deadline.count())};
  return {.values = {{"exit_code", std::to_string(ran->outcome.exit_code)}, {"text", ran->out + ran->err}}};
}

}  // namespace

KILN_JSON(Observation, error, unreadable, values)

ObservationProbe::ObservationProbe(const Host& host, const SoftwareQuery& query) {
  for (const auto& key : query.observations) {
    const std::string subject = key.substr(key.find(':') + 1);
    if (key.starts_with("file:")) {
      children_.try_emplace(
          key, key, [&] { return json_text(observe_file(host.at(subject))); }, host.deadline);
    } else if (host.live()) {
      children_.try_emplace(
          key, key, [&] { return json_text(observe_command(host, subject)); }, host.deadline + Seconds(1.5));
    }
  }
}

std::map<std::string, Observation> ObservationProbe::collect() {
  std::map<std::string, Observation> seen;
  for (auto& [key, child] : children_) {
    const auto answer = child.result();
    // A file that hangs is the fault of its mount, which has a check of its own.
    seen[key] = answer ? Json::parse(*answer).get<Observation>()
                       : Observation{answer.error().message, key.starts_with("file:")};
  }
  return seen;
}

}  // namespace kiln::probes
