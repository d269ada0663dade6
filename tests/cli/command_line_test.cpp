#include "cli/command_line.hpp"

#include <doctest/doctest.h>

#include "base/yaml.hpp"
#include "build/settings/layers.hpp"
#include "build/setup/host.hpp"
#include "cli/help.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::cli {
namespace {

Result<CommandLine> typed_line(const std::string& words) {
  return parse_command_line(split(words), {{"HOME", "/home/me"}});
}

}  // namespace

TEST_CASE("flags become typed settings, wherever they stand") {
  const build::Settings settings =
      must(typed_line("--json build a -j4 --memory=2G b --robot /x:~/y -r /z --tier ALL --sandbox=no "
                      "--filter-deps p,q --filter-deps r -- --rebuild"))
          .settings;
  CHECK(settings.operands == Strings{"a", "b", "--rebuild"});
  CHECK(settings.json);
  CHECK(settings.jobs == 4);
  CHECK(settings.memory == 2 * kGiB);
  CHECK(settings.robot == build::Paths{"/x", "/home/me/y", "/z"});
  CHECK(settings.tier == recipes::Tier::all);
  CHECK(settings.is_flag(&build::Settings::sandbox));
  CHECK_FALSE(settings.sandbox);
  CHECK_FALSE(settings.rebuild);
  CHECK(join(settings.filter_deps, " ") == "p q r");
}

TEST_CASE("a mistake on the command line is named, with a way on") {
  for (const auto& [words, message] :
       StringMap{{"install zlib", "use `kiln build`"},
                 {"uninstall zlib", "use `kiln remove`"},
                 {"fleet rnu", "did you mean 'run'"},
                 {"fleet", "needs one of run, compare"},
                 {"sync a --dry", "sync has no option --dry"},
                 {"sync a -x", "sync has no option -x"},
                 {"sync a b", "'b' is too much"},
                 {"bump a", "bump needs RECIPE VERSION"},
                 {"sync a --report-dir --dry-run", "--report-dir needs a value"},
                 {"build a --prefix", "--prefix needs a value"},
                 {"build a --prefix=", "--prefix: it is empty"},
                 {"check a --facts=", "--facts: it is empty"},
                 {"build a --offline=maybe", "it takes true or false"},
                 {"build a --tier most", "is not one of unit, model"}}) {
    const auto line = typed_line(words);
    const std::string said = line ? "accepted" : line.error().message;
    const bool says_it = contains(said, message);
    CHECK_MESSAGE(says_it, said);
  }
}

TEST_CASE("asking for help runs nothing") {
  for (const char* words :
       {"help sync", "help sync site.yaml --prune", "--help sync", "sync site.yaml -h", "sync --help"}) {
    const CommandLine line = must(typed_line(words));
    CHECK_FALSE(line.command.has_value());
    CHECK(line.text == help_for(sync_command()));
  }
  CHECK(must(typed_line("help")).text == overview(""));
  CHECK(must(typed_line("run -- make --help")).settings.operands == Strings{"make", "--help"});
}

TEST_CASE("a command's help has each of its options once, and its example parses") {
  for (const auto& command : all_commands()) {
    Strings listed;
    for (const auto& line : split_lines(help_for(command))) {
      if (line.starts_with("  -")) listed.push_back(split(line.substr(line.find("--") + 2))[0]);
    }
    Strings taken;
    for (const build::Option* option : command.options()) taken.push_back(option->name);
    std::sort(listed.begin(), listed.end());
    std::sort(taken.begin(), taken.end());
    CHECK(join(listed, " ") == join(taken, " "));
    const std::string example = command.example.substr(0, command.example.find(" >"));
    CHECK(must(typed_line(example.substr(example.find(' ')))).command.value().name == command.name);
  }
}

TEST_CASE("a site file's settings go before all but flags, and lists are joined") {
  build::Settings settings = must(typed_line("sync site.yaml --robot /flag -j 2")).settings;
  settings.environment.insert(
      {{"KILN_MEMORY", "1G"}, {"KILN_RULES", "/variable.yaml"}, {"XDG_CONFIG_DIRS", "/nowhere"}});
  must(build::inherit_settings(settings));
  must(build::adopt_settings(
      settings, parse_yaml("jobs: 8\nmemory: 2G\nrobot: [own]\nrules: own.yaml", "site.yaml").value(),
      "/site"));
  CHECK(settings.jobs == 2);
  CHECK(settings.memory == 2 * kGiB);
  CHECK(settings.statement_of(&build::Settings::memory)->origin == "site.yaml:2: memory");
  CHECK(settings.robot == build::Paths{"/flag", "/site/own"});
  CHECK(settings.rules == build::Paths{"/variable.yaml", "/site/own.yaml"});
}

TEST_CASE("policies add up from the weakest source to the strongest") {
  const FakeSite site;
  put(site.root() / "config.yaml", "rules: /config");
  build::Settings settings = must(typed_line("sync a --rules /flag --sbatch-args --account=x --config " +
                                             (site.root() / "config.yaml").string()))
                                 .settings;
  settings.environment.insert({{"KILN_RULES", "/variable"}, {"XDG_CONFIG_DIRS", "/nowhere"}});
  must(build::inherit_settings(settings));
  must(build::adopt_settings(settings, parse_yaml("rules: /site", "site.yaml").value(), "/"));
  CHECK(settings.rules == build::Paths{"/config", "/variable", "/site", "/flag"});
}

TEST_CASE("a flag for one more folder or file of recipes keeps those of the config file") {
  const FakeSite site;
  put(site.root() / "config.yaml", "robot: /r\neasyblocks: /e\nconstants: /c\nprefix: ~root/apps");
  build::Settings settings =
      must(typed_line("sync a --robot= --robot /flag --easyblocks /flag --constants /flag "
                      "--config " +
                      (site.root() / "config.yaml").string()))
          .settings;
  settings.environment.insert({"XDG_CONFIG_DIRS", "/nowhere"});
  must(build::inherit_settings(settings));
  CHECK(settings.easyblocks == build::Paths{"/flag", "/e"});
  CHECK(settings.constants == build::Paths{"/c", "/flag"});
  CHECK(settings.robot == build::Paths{"/flag"});
  CHECK(settings.prefix == "/root/apps");
}

TEST_CASE("an empty value in a site file takes a weaker list back") {
  build::Settings settings{.environment = {{"KILN_FILTER_DEPS", "z"}, {"XDG_CONFIG_DIRS", "/nowhere"}}};
  must(build::inherit_settings(settings));
  must(build::adopt_settings(settings, parse_yaml("filter-deps: ''", "site.yaml").value(), "/"));
  CHECK(settings.filter_deps.empty());
}

TEST_CASE("a relative path starts from its file, also where that is reached through a link") {
  const FakeSite site;
  put(site.root() / "real/etc/config.yaml", "prefix: ../apps\nrules: policy.yaml");
  fs::create_directory_symlink("real/etc", site.root() / "link");
  build::Settings settings{.environment = {{"XDG_CONFIG_DIRS", "/nowhere"}},
                           .config = site.root() / "link/config.yaml"};
  must(build::inherit_settings(settings));
  CHECK(settings.prefix == fs::canonical(site.root()) / "real/apps");
  CHECK(settings.rules == build::Paths{site.root() / "link/policy.yaml"});
  CHECK(absolute_path(site.root() / "link/absent/../x/") == site.root() / "link/x");
}

TEST_CASE("the constants of the host are those of the node that is asked about") {
  FakeSite site;
  build::Settings settings;
  SUBCASE("by its Facts") {
    probes::Facts facts;
    facts.os = {.id = "otheros", .version = "9.4"};
    facts.host = "other";
    facts.cpu.architecture = "aarch64";
    must(save_document(settings.facts = site.root() / "facts.json", facts));
  }
  SUBCASE("by its files") {
    settings.sysroot = site.root() / "other";
    put(settings.sysroot / "etc/os-release", "ID=otheros\nVERSION_ID=\"9.4\"\n");
    put(settings.sysroot / "proc/sys/kernel/arch", "aarch64\n");
  }
  const build::HostConstants constant = must(build::host_constants(settings, site));
  CHECK(join({constant("OS_NAME"), constant("OS_VERSION"), constant("ARCH")}, " ") == "otheros 9.4 aarch64");
}

}  // namespace kiln::cli
