#include "base/installation.hpp"
#include "build/preflight/preflight.hpp"
#include "build/preflight/work.hpp"

namespace kiln::build {

std::string advice_for_namespaces(const fs::path& root) {
  const fs::path settings = root / "proc/sys/kernel";
  if (read_value(settings / "apparmor_restrict_unprivileged_userns") == "1")
    return fmt::format(
        "AppArmor restricts user namespaces: ask for a profile that allows `userns` to {}, or for "
        "sysctl kernel.apparmor_restrict_unprivileged_userns=0",
        helper_path("kiln-keeper").string());
  return fmt::format("ask for user namespaces (sysctl {})",
                     read_value(settings / "unprivileged_userns_clone") == "0"
                         ? "kernel.unprivileged_userns_clone"
                         : "user.max_user_namespaces");
}

void Preflight::lack_sandbox(const std::string& why, const std::string& advice, const std::string& module) {
  if (options_.sandbox == Sandbox::demanded) {
    add(probes::because(Cause::permission, probes::verdict("sandbox", false, "what --sandbox needs", why,
                                                           advice + "; or build without --sandbox")),
        module);
  } else {
    add({"sandbox", probes::Status::warning, "steps that can write only to their own folders",
         why + ", so kiln watches the whole store instead", advice},
        module);
  }
}

void Preflight::judge_sandbox() {
  using enum Isolation::Guard;
  const Result<> has_mounts = options_.no_namespace && options_.sandbox != Sandbox::demanded
                                  ? fail("--no-namespace")
                                  : Isolation{.guard = mounts}.probe();
  if (has_mounts) {
    guard_ = mounts;
    return;
  }
  const std::string advice = options_.no_namespace ? "leave out --no-namespace" : advice_for_namespaces();
  const Result<> has_landlock = Isolation{.guard = landlock}.probe();
  if (!has_landlock)
    return lack_sandbox(fmt::format("neither namespaces ({}) nor Landlock ({})", has_mounts.error().message,
                                    has_landlock.error().message),
                        advice, "");
  guard_ = landlock;
  for (const recipes::PlannedModule* planned : to_build_) {
    if (!planned->cached && !reasons_for_handover(*planned, store_).empty())
      lack_sandbox("only Landlock, under which EasyBuild cannot make its folder", advice, planned->module);
  }
}

void Preflight::judge_isolation() {
  if (writes_ && options_.wants_sandbox()) judge_sandbox();
  if (to_build_.empty() || !options_.no_network) return;
  const Result<> allowed = Isolation{.no_network = true}.probe();
  if (allowed) return;
  cuts_network_ = false;
  const bool is_needed = options_.sandbox == Sandbox::demanded;
  add(probes::because(
          Cause::permission,
          {is_needed ? "sandbox" : "offline", is_needed ? probes::Status::failed : probes::Status::warning,
           "steps that are cut off from the network", "that they can reach it: " + allowed.error().message,
           advice_for_namespaces() + "; --allow-network accepts it"}),
      "");
}

}  // namespace kiln::build
