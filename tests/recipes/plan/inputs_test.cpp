#include <doctest/doctest.h>

#include <random>

#include "base/sha256.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::recipes {

TEST_CASE("inputs_leave_out_place_comments_order_and_jobs") {
  FakeSite here;
  FakeSite there;
  here.write("fix.patch", "same");
  there.write("fix.patch", "same");
  here.yaml("a/1", "easyblock: ConfigureMake\npatches: [fix.patch]\nmodextravars: {A: a, B: b}");
  there.write("other-name.yaml",
              "# a comment\nmodextravars: {B: b, A: a}\npatches: fix.patch\ntoolchain: SYSTEM\nversion: "
              "'1'\nname: a\n");
  there.options.jobs = 64;
  there.facts.cpu.microarchitecture = "zen3";
  there.options.choices.optarch = "GENERIC";
  there.options.choices.cuda_compute_capabilities = {"9.0"};
  CHECK(here.planned("a") == there.planned("a"));
}

TEST_CASE("inputs_change_with_all_that_reaches_a_build") {
  FakeSite site;
  const std::string keys =
      "toolchain: GCC/13\ndependencies: [mid/1]\nsources: [{path: src}]\npatches: "
      "[fix.patch]\npostinstallcmds: ['%(python)s %(cuda_cc_cmake)s']\n";
  site.yaml("GCC/13");
  site.yaml("base/1");
  site.yaml("mid/1", "dependencies: [base/1]");
  site.write("src/a.c", "a");
  site.write("fix.patch", "one");
  site.yaml("a/1", keys);
  const std::vector<std::function<void()>> changes{
      [&] { site.write("src/a.c", "b"); },
      [&] { site.write("fix.patch", "two"); },
      [&] { site.yaml("a/1", keys + "toolchainopts: {rpath: true}"); },
      [&] { site.options.choices.disable_rpath = true; },
      [&] { site.facts.cpu.microarchitecture = "zen3"; },
      [&] { site.options.choices.optarch = "GENERIC"; },
      [&] { site.options.choices.cuda_compute_capabilities = {"9.0"}; },
      [&] { site.facts.software.python.version = "3.12.1"; },
      [&] {
        build::set_step_environment(site.options, {{"CFLAGS", "-O0"}}, {"CFLAGS"}, {});
      },
      [&] { site.yaml("base/1", "postinstallcmds: [x]"); }};
  Strings seen{site.planned("a")};
  for (const auto& change : changes) {
    change();
    CHECK_MESSAGE(!has(seen, site.planned("a")), seen.size());
    seen.push_back(site.planned("a"));
  }
  build::set_step_environment(
      site.options, {{"CFLAGS", "-O0"}, {"https_proxy", "x"}, {"MY_TOKEN", "y"}, {"SLURM_JOB_ID", "7"}},
      {"*"}, {});
  site.yaml("base/1", "postinstallcmds: [x]\ndescription: new words");
  CHECK(site.planned("a") == seen.back());
}

TEST_CASE("an_install_records_the_inputs_that_were_planned_and_keeps_what_it_was_built_from") {
  FakeSite site;
  site.write("fix.patch", "+mended");
  site.write("a.txt", "source");
  site.yaml("base/1");
  const fs::path file = site.yaml(
      "a/1", "dependencies: [base/1]\nsources: [a.txt]\npatches: [fix.patch]\npostinstallcmds: [cat a.txt]");
  const std::string planned = site.planned("a");
  REQUIRE(site.build("a").ok());
  const fs::path own = site.tree("a/1") / ".kiln";
  CHECK(store::load_record(site.tree("a/1"))->inputs == planned);
  CHECK(site.planned("a") == planned);
  CHECK(read_value(own / "recipe/a-1.yaml") == read_value(file));
  CHECK(read_value(own / "recipe/fix.patch") == "+mended");
  CHECK(store::load_inputs(site.tree("a/1"))->value_of(InputKind::file, "", "a.txt") ==
        "41cf6794ba4200b839c53531555f0f3998df4cbb01a4d5cb0b94e3ca5e23947d");
}

TEST_CASE("a_document_s_digest_is_that_of_its_sorted_json") {
  std::mt19937 random(1);
  const Strings pieces{"a", "b", "\"", "\\", "\n", "\x01", "\x7f", "é", "\xff", "/"};
  const auto text = [&] { return pieces[random() % pieces.size()] + pieces[random() % 3]; };
  const std::function<Value(int)> make = [&](int depth) {
    Value value{.kind = static_cast<Value::Kind>(random() % (depth < 3 ? 4 : 2))};
    if (value.is_text()) value.text = text();
    for (auto count = value.is_list() || value.is_map() ? random() % 6 : 0; count > 0; --count)
      value.items.emplace_back(make(depth + 1)).key = text();
    return value;
  };
  for (int i = 0; i < 500; ++i) {
    const Value value = make(0);
    const std::string json = nlohmann::json(Json(value)).dump(-1, ' ', false, Json::error_handler_t::replace);
    CHECK_MESSAGE(document_digest(value) == sha256_of_text(json), json);
  }
}

}  // namespace kiln::recipes
