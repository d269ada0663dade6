#include "build/source/fetch.hpp"

#include <doctest/doctest.h>

#include "base/sha256.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::build {

namespace {

// Publishes `text` as VERSION/source.txt, and writes a recipe that copies it.
void publish(const FakeSite& site, const std::string& version, const std::string& text, bool with_checksum) {
  put(site.root() / "server" / version / "source.txt", text);
  site.yaml(
      "demo/" + version,
      fmt::format("easyblock: Binary\nsanity_check_paths: {{files: [source.txt]}}\nsource_urls: "
                  "['file://{}/server/{}']\nsources: [source.txt]\n{}",
                  site.root().string(), version, with_checksum ? "checksums: " + sha256_of_text(text) : ""));
}

Strings urls_of(const FakeSite& site, const std::string& request) {
  const recipes::RecipePtr recipe = site.recipe(request);
  return Fetcher(*recipe, site.store, site.options).urls(recipe->sources.at(0));
}

}  // namespace

TEST_CASE("two_versions_under_one_name_each_get_their_own_file") {
  for (const bool with_checksum : {true, false}) {
    FakeSite site;
    publish(site, "1", "one", with_checksum);
    publish(site, "2", "two", with_checksum);
    for (const bool again_offline : {false, true}) {
      site.options.offline = site.options.rebuild = again_offline;
      REQUIRE(site.build("demo/1 demo/2").ok());
      CHECK(read_value(site.tree("demo/1") / "source.txt") == "one");
      CHECK(read_value(site.tree("demo/2") / "source.txt") == "two");
    }
  }
}

TEST_CASE("a_download_with_no_checksum_is_known_by_the_url_that_answered") {
  const std::vector<std::array<const char*, 3>> cases{
      // The URLs at first, the URLs then, and whose file it is.
      {"old", "new", "new"},
      {"old", "new old", "new"},
      {"old new", "new", "new"},
      {"gone old", "old", "kept"},
      {"old", "old new", "kept"}};
  for (const auto& row : cases) {
    FakeSite site;
    const auto build_from = [&](const std::string& places) {
      Strings urls = split(places);
      for (auto& url : urls) url = fmt::format("'file://{}/{}'", site.root().string(), url);
      site.yaml("a/1", fmt::format("sources: [a-1.txt]\nsource_urls: [{}]", join(urls, ", ")));
      const recipes::RecipePtr recipe = site.recipe("a");
      const auto file = Fetcher(*recipe, site.store, site.options).obtain(recipe->sources[0], [](auto&) {});
      return file ? read_value(file->path) : file.error().advice;
    };
    put(site.root() / "old/a-1.txt", "kept");
    put(site.root() / "new/a-1.txt", "new");
    REQUIRE(build_from(row[0]) == "kept");
    put(site.root() / "old/a-1.txt", "downloaded again");
    site.options.offline = true;
    CHECK(contains(build_from(row[1]), "is from another URL") == (std::string(row[2]) == "new"));
    site.options.offline = false;
    CHECK_MESSAGE(build_from(row[1]) == row[2], row[0], " to ", row[1]);
  }
}

TEST_CASE("a_new_url_outdates_an_install_whose_source_has_no_checksum") {
  for (const std::string evidence : {"inputs", "source path"}) {
    FakeSite site;
    const auto point_at = [&](const std::string& place) {
      put(site.root() / place / "a-1.txt", place);
      site.yaml("a/1", fmt::format("easyblock: Binary\nsanity_check_paths: {{files: [a-1.txt]}}\nsources: "
                                   "[a-1.txt]\nsource_urls: ['file://{}/{}']",
                                   site.root().string(), place));
    };
    site.write("site.yaml", "modules: [a/1]");
    point_at("upstream");
    REQUIRE(site.sync().exit == Exit::success);
    if (evidence == "inputs") {
      must(remove_tree(site.store.sources[0]));
    } else {  // as kiln 0.1.0 left it
      const fs::path file = site.tree("a/1") / ".kiln/inputs.json";
      Json inputs = Json::parse(read_value(file));
      for (Json& item : inputs["items"]) item.erase("note");
      put(file, inputs.dump());
    }
    CHECK_FALSE(contains(finding_named(site.preflight("a"), "inputs").found, "a-1.txt"));
    point_at("fork");
    REQUIRE(site.sync("--update").exit == Exit::success);
    CHECK_MESSAGE(read_value(site.tree("a/1") / "a-1.txt") == "fork", evidence);
  }
}

TEST_CASE("a_mirror_does_not_pass_off_the_file_of_another_url") {
  FakeSite first;
  FakeSite second;
  second.options.mirrors = {"file://" + first.store.sources[0].string()};
  const auto fetch = [&](const FakeSite& site, const std::string& place) {
    site.yaml("a/1", fmt::format("sources: ['file://{}/{}/a-1.txt']", first.root().string(), place));
    const recipes::RecipePtr recipe = site.recipe("a");
    const auto file = Fetcher(*recipe, site.store, site.options).obtain(recipe->sources[0], [](auto&) {});
    return file ? read_value(file->path) : file.error().summary;
  };
  for (const char* place : {"upstream", "fork"}) put(first.root() / place / "a-1.txt", place);
  REQUIRE(fetch(first, "upstream") == "upstream");
  must(remove_tree(first.root() / "upstream"));
  CHECK(fetch(second, "fork") == "fork");
  CHECK(fetch(second, "upstream") == "upstream");
}

TEST_CASE("preflight_refuses_a_wrong_copy_unless_a_download_can_replace_it") {
  FakeSite site;
  publish(site, "1", "right", true);
  put(site.store.sources[0] / "d/demo/source.txt", "wrong");
  const auto finding = [&] { return finding_named(site.preflight("demo"), "source source.txt"); };
  CHECK(finding().status == probes::Status::warning);
  site.options.offline = true;
  CHECK(finding().status == probes::Status::failed);
  CHECK(finding().cause == Cause::checksum);
  CHECK(contains(finding().found, sha256_of_text("wrong")));
  site.options.offline = false;
  REQUIRE(site.build("demo").ok());
  site.options.offline = site.options.rebuild = true;
  CHECK(finding().status == probes::Status::passed);
}

TEST_CASE("crates_are_shared_with_easybuild_and_found_where_an_older_kiln_kept_them") {
  for (const char* folder : {"c/crates.io", "t/tool"}) {
    FakeSite site;
    site.yaml("tool/1", "easyblock: Cargo\nsources: [tool.tar.gz]\ncrates: [[itoa, '1.0']]");
    const recipes::RecipePtr recipe = site.recipe("tool");
    const Fetcher fetcher(*recipe, site.store, site.options);
    CHECK(contains(fetcher.advice(recipe->sources[1]), "c/crates.io"));
    put(site.store.sources[0] / folder / "itoa-1.0.tar.gz");
    CHECK(fetcher.local_copies(recipe->sources[1]).size() == 1);
  }
}

TEST_CASE("a_copy_that_only_its_name_vouches_for_is_warned_of") {
  FakeSite site;
  publish(site, "1", "one", false);
  put(site.store.sources[0] / "d/demo/source.txt", "whichever");
  CHECK(finding_named(site.preflight("demo"), "source source.txt").status == probes::Status::warning);
}

TEST_CASE("its_own_url_goes_before_a_mirror_or_a_copy_that_know_only_its_name") {
  FakeSite site;
  publish(site, "2", "two", false);
  put(site.root() / "mirror/source.txt", "one");
  put(site.store.sources[0] / "d/demo/source.txt", "by hand");
  site.options.mirrors = {"file://" + site.root().string() + "/mirror"};
  site.options.rebuild = true;
  for (const bool offline : {true, false}) {
    site.options.offline = offline;
    REQUIRE(site.build("demo").ok());
    CHECK(read_value(site.tree("demo/2") / "source.txt") == (offline ? "by hand" : "two"));
  }
}

TEST_CASE("a_version_counts_in_any_spelling") {
  for (const auto& entry : StringMap{{"v2_0_1/source.tgz", "own"},
                                     {"v2/source.tgz", "own"},
                                     {"2.0.1/a_2_0_1.tgz", "mirror"},
                                     {"files/data.tgz", "mirror"}}) {
    FakeSite site;
    site.options.mirrors = {"http://mirror"};
    site.yaml("a/2.0.1", "sources: ['http://own:2201/" + entry.first + "']");
    CHECK_MESSAGE(urls_of(site, "a").at(0).starts_with("http://" + entry.second), entry.first);
  }
}

TEST_CASE("a_file_that_changes_after_it_was_verified_is_verified_again") {
  FakeSite site;
  const fs::path file = site.write("a.txt", "good");
  site.yaml("first/1", "postinstallcmds: [meanwhile]");
  site.yaml("a/1", "dependencies: [first/1]\nsources: [a.txt]\nchecksums: " + sha256_of_text("good"));
  site.on("meanwhile", [&](const Command& /*command*/) { return put(file, "evil"); });
  CHECK(site.build("a").cause == Cause::checksum);
}

TEST_CASE("a_name_with_a_folder_in_it_is_found_again_offline") {
  FakeSite site;
  put(site.root() / "server/v1/a.txt", "text");
  site.yaml("a/1",
            fmt::format("source_urls: ['file://{}/server']\nsources: [v1/a.txt]", site.root().string()));
  REQUIRE(site.build("a").ok());
  site.options.offline = site.options.rebuild = true;
  CHECK(site.build("a").ok());
}

TEST_CASE("urls_are_joined_as_easybuild_does_and_its_mirror_comes_last") {
  FakeSite site;
  site.options.fallback_mirror = "https://mirror.example";
  const std::string keys = "source_urls = ['https://example.org/get?f=']\nsources = ['Abc-1.zip']\n";
  site.easyconfig("Abc/1", keys);
  CHECK(urls_of(site, "Abc") == Strings{"https://example.org/get?f=Abc-1.zip"});
  site.easyconfig("Abc/1", keys + fmt::format("checksums = ['{}']", sha256_of_text("")));
  CHECK(urls_of(site, "Abc") ==
        Strings{"https://example.org/get?f=Abc-1.zip", "https://mirror.example/a/Abc/Abc-1.zip"});
}

TEST_CASE("the_extensions_of_a_recipe_for_easybuild_are_fetched_too") {
  FakeSite site;
  site.easyconfig("R/4",
                  "easyblock = 'EB_other'\nexts_default_options = {'source_urls': ['https://example.org'], "
                  "'source_tmpl': '%(name)s_%(version)s.tar.gz'}\nexts_list = ['base', ('abc', '2')]");
  const recipes::RecipePtr recipe = site.recipe("R");
  CHECK(Fetcher(*recipe, site.store, site.options).needs().at(0)->filename == "abc_2.tar.gz");
}

}  // namespace kiln::build
