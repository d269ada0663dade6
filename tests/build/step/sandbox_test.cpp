#include <doctest/doctest.h>
#include <unistd.h>

#include "build/preflight/preflight.hpp"
#include "build/settings/layers.hpp"
#include "build/setup/build_options.hpp"
#include "build/setup/slurm_options.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::build {

TEST_CASE("every_build_has_a_sandbox_unless_a_stronger_word_turns_it_off") {
  const FakeSite site;
  const auto asked = [&](const std::string& flags, const Field& set) {
    Settings settings = site.settings("build a " + flags);
    if (!settings.is_set(set)) must(settings.state(set, {{"true"}, "a config file"}));
    must(adopt_settings(settings, Value(), site.root()));
    return settings;
  };
  CHECK(sandbox_asked_for(site.settings("build a")) == Sandbox::writes);
  CHECK(sandbox_asked_for(site.settings("build a --sandbox=no")) == Sandbox::off);
  CHECK(sandbox_asked_for(asked("", &Settings::no_sandbox)) == Sandbox::off);
  CHECK(sandbox_asked_for(asked("--sandbox", &Settings::no_sandbox)) == Sandbox::demanded);
  const Settings overruled = asked("--no-sandbox", &Settings::sandbox);
  CHECK(sandbox_asked_for(overruled) == Sandbox::off);
  CHECK(repeated_options(overruled, {"sandbox", "no-sandbox"}) == Strings{"--no-sandbox=true"});
  CHECK_FALSE(must(build_options(site.settings("build a"), site.store)).no_network);
}

TEST_CASE("the_advice_names_the_setting_that_keeps_namespaces_from_a_user") {
  const FakeSite site;
  const fs::path settings = site.root() / "proc/sys/kernel";
  must(write_file(settings / "apparmor_restrict_unprivileged_userns", "0\n"));
  CHECK(contains(advice_for_namespaces(site.root()), "user.max_user_namespaces"));
  must(write_file(settings / "apparmor_restrict_unprivileged_userns", "1\n"));
  CHECK(contains(advice_for_namespaces(site.root()), "kernel.apparmor_restrict_unprivileged_userns"));
}

TEST_CASE("the_folders_of_a_groups_software_are_closed_throughout") {
  FakeSite site;
  site.yaml("a/1", fmt::format("group: '{}'\npostinstallcmds: [first, second]", getegid()));
  const auto is_closed = [](const fs::path& dir) {
    return is_dir(dir) && (fs::status(dir).permissions() & fs::perms::others_all) == fs::perms::none;
  };
  int closed = 0;
  for (const std::string word : {"first", "second"}) {
    site.on(word, [&, word](const Command& /*command*/) {
      closed += is_closed(site.tree("a/1")) && is_closed(site.store.build_dir("a/1")) ? 1 : 0;
      fs::permissions(site.tree("a/1"), fs::perms::all);  // as installers do
      return word == "first" ? 0 : 1;
    });
  }
  const report::ModuleResult result = site.build("a");
  CHECK(closed == 2);
  CHECK(is_closed(site.store.beside_tree("a/1", "new")));
  CHECK(is_closed(fs::path(result.failure.value().log).parent_path()));
}

TEST_CASE("a_licence_needs_consent_wherever_it_stands_in_a_recipe") {
  FakeSite site;
  const auto asks = [&](const std::string& request) {
    const probes::Finding finding = finding_named(site.preflight(request), "eula");
    return finding.status == probes::Status::failed ? finding.expected : "";
  };
  site.yaml("component/1", "components: [[c, 1, {easyblock: Tarball, eula: Vendor}]]");
  site.yaml("extension/1", "easyblock: PythonBundle\nexts_list: [[e, 1, {eula: Vendor}]]");
  site.yaml("installer/2025", "easyblock: IntelOneAPI");
  site.yaml("agreed/1", "accept_eula: true\ncomponents: [[c, 1, {easyblock: Tarball, eula: Vendor}]]");
  CHECK(contains(asks("component"), "Vendor"));
  CHECK(contains(asks("extension"), "Vendor"));
  CHECK(contains(asks("installer"), "Intel-oneAPI"));
  CHECK(asks("agreed").empty());
  site.options.accepted_eulas = {"Vendor"};
  CHECK(asks("component").empty());
}

TEST_CASE("only_the_commands_that_make_an_install_wait_for_what_they_leave") {
  FakeSite site;
  site.yaml("a/1", "postinstallcmds: [step]\ntests: [{name: t, run: smoke}]");
  REQUIRE(site.build("a").ok());
  CHECK(site.ran("step")->wait_for_rest);
  CHECK_FALSE(site.ran("smoke")->wait_for_rest);
}

}  // namespace kiln::build
