#include <doctest/doctest.h>

#include "store/clean.hpp"
#include "store/remove.hpp"
#include "store/transaction.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::store {

namespace {

// What a kiln leaves that dies while its unfinished tree stands at the final path.
void die_in_place(const FakeSite& site) {
  auto transaction =
      Transaction::begin(site.store, "a/1", {}, Transaction::Start::empty, Transaction::Way::in_place)
          .value();
  must(transaction->open_tree());
  put(site.tree("a/1") / "whose", "unfinished");
  const fs::path journal = site.store.state() / "journal/a/1.json";
  const std::string text = read_file(journal).value();
  fs::remove(journal);
  transaction.reset();
  put(journal, text);
}

void install_old(FakeSite& site) {
  site.yaml("a/1", "postinstallcmds: [mark]");
  site.on("mark", [&](const Command& /*command*/) { return put(site.tree("a/1") / "whose", "old"); });
  REQUIRE(site.build("a").ok());
}

std::string after_recovery(const FakeSite& site) {
  recover_store(site.store);
  clean_store(site.store, DryRun::no).value();
  CHECK_FALSE(is_being_installed(site.store, "a/1"));
  return read_value(site.tree("a/1") / "whose");
}

}  // namespace

TEST_CASE("recovery_takes_its_own_tree_away_and_leaves_another_tools") {
  const std::map<std::string, std::function<void(const FakeSite&)>> others{
      {"with a module", [](const FakeSite& site) { put(site.store.module_path() / "a/1.lua", "-- theirs"); }},
      {"with an easyconfig", [](const FakeSite& site) { put(site.tree("a/1") / "easybuild/a-1.eb"); }}};
  for (const bool had_tree : {false, true}) {
    FakeSite own;
    if (had_tree) install_old(own);
    die_in_place(own);
    CHECK(after_recovery(own) == (had_tree ? "old" : ""));
    for (const auto& other : others) {
      INFO(other.first);
      FakeSite site;
      if (had_tree) install_old(site);
      die_in_place(site);
      put(site.tree("a/1") / "whose", "theirs");
      other.second(site);
      CHECK(after_recovery(site) == "theirs");
      CHECK(module_origin(site.store.module_path(), "a/1") != ModuleOrigin::kiln);
    }
  }
}

TEST_CASE("a_tree_of_unknown_origin_is_never_deleted") {
  for (const bool had_tree : {false, true}) {
    FakeSite site;
    if (had_tree) install_old(site);
    die_in_place(site);
    must(remove_tree(site.tree("a/1")));
    put(site.root() / "wait");
    put(site.tree("a/1") / "whose", "unknown");
    CHECK(after_recovery(site) == (had_tree ? "old" : "unknown"));
    CHECK(glob_paths(site.store.software, "a/.1.unknown-*/whose").size() == (had_tree ? 1 : 0));
  }
}

TEST_CASE("a_damaged_journal_is_settled_from_what_lies_beside_it") {
  for (const char* text : {"", "{\"schema\": 1, \"modu", "{\"schema\": 1}"}) {
    FakeSite site;
    install_old(site);
    die_in_place(site);
    put(site.store.state() / "journal/a/1.json", text);
    CHECK(after_recovery(site) == "old");
    CHECK(site.store.has_module_file("a/1"));
    put(site.store.state() / "journal/a/1.json", text);
    site.options.rebuild = true;
    CHECK(site.build("a").ok());
  }
}

TEST_CASE("a_later_releases_journal_is_left_alone") {
  FakeSite site;
  put(site.store.state() / "journal/a/1.json", "{\"schema\": 99}");
  CHECK(contains(recover_store(site.store).at(0), "newer kiln"));
  CHECK(is_being_installed(site.store, "a/1"));
}

TEST_CASE("a_damaged_record_still_protects_its_dependencies_and_can_be_removed_or_rebuilt") {
  FakeSite site;
  site.yaml("base/1");
  site.easyconfig("hurt/1", "dependencies = [('base', '1', '', True)]\nmoduleclass = 'tools'");
  REQUIRE(site.build("hurt").ok());
  put(record_file(site.tree("hurt/1")));
  CHECK(dependents_of(site.store, inventory_of(site.store), {"base/1"})->at("base/1") == Strings{"hurt/1"});
  CHECK(contains(finding_named(site.preflight("hurt"), "install record").advice, "--rebuild"));
  site.options.rebuild = true;
  CHECK(site.build("hurt").ok());
  put(record_file(site.tree("hurt/1")));
  CHECK(remove_module(site.store, "hurt/1"));
  CHECK(glob_paths(site.store.modules, "*/hurt/*").empty());
}

TEST_CASE("a_module_keeps_the_places_that_an_unset_path_stands_for") {
  const ModuleSpec spec{.paths = {{"MANPATH", {"/m"}}, {"XDG_DATA_DIRS", {"/s"}}, {"PATH", {"/b"}}}};
  Environment environment;
  spec.apply_to(environment);
  CHECK(environment ==
        Environment{{"MANPATH", "/m:"}, {"XDG_DATA_DIRS", "/s:/usr/local/share:/usr/share"}, {"PATH", "/b"}});
}

}  // namespace kiln::store
