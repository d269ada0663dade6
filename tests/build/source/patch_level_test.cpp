#include "build/source/patch_level.hpp"

#include <doctest/doctest.h>

#include "tests/support/fake_site.hpp"

namespace kiln::build {
namespace {

std::string diff_changing(const std::string& before, const std::string& after) {
  return fmt::format("--- {}\n+++ {}\n@@ -1 +1 @@\n-old\n+new\n", before, after);
}

std::string diff_adding(const std::string& after, const std::string& before = "/dev/null") {
  return fmt::format("--- {}\n+++ {}\n@@ -0,0 +1 @@\n+new\n", before, after);
}

// In the sources of "demo", as text such as "0 1".
std::string levels_for(const std::string& patch) {
  const ScratchDir scratch = must(ScratchDir::create(fs::temp_directory_path(), "kiln-patch-"));
  const fs::path top = scratch.path() / "demo-1.0";
  for (const auto& file :
       split("README,Makefile,src/Makefile,src/main.c,setup.py,demo/setup.py,doc/a b,doc/é", ","))
    must(write_file(top / file, "old\n"));
  Strings levels;
  for (const int level : possible_levels(patch, top, "demo")) levels.push_back(std::to_string(level));
  return join(levels, " ");
}

}  // namespace

TEST_CASE("a_patch_has_the_level_at_which_all_that_it_changes_is_there") {
  CHECK(levels_for(diff_changing("src/main.c.orig", "src/main.c")) == "0");
  CHECK(levels_for(diff_changing("src/Makefile", "src/Makefile.new 2020-01-01")) == "0");
  CHECK(levels_for(diff_changing("old/src/Makefile\tdate", "new/src/Makefile\tdate")) == "1");
  CHECK(levels_for(diff_changing("demo.orig/demo/setup.py", "demo/demo/setup.py")) == "1");
  CHECK(levels_for(diff_changing("/tmp/x/src/main.c", "/tmp/x/src/main.c")) == "3");
  CHECK(levels_for(diff_changing("doc/a b\t", "doc/a b\t")) == "0");
  CHECK(levels_for(diff_changing(R"("doc/\303\251")", R"("doc/\303\251")")) == "0");
  CHECK(levels_for(diff_changing("demo/setup.py", "demo/setup.py") +
                   diff_changing("demo/README", "demo/README")) == "1");
  CHECK(levels_for("*** src/main.c\n--- src/main.c\n***************\n*** 1 ****\n! old\n") == "0");
  CHECK(levels_for("diff -u\n--- demo/x\n+++ demo/setup.py\n" + diff_adding("demo/new")) == "0 1");
  CHECK(levels_for("Index: src/main.c\n1c1\n< old\n---\n> new\n") == "0");
  CHECK(levels_for("  --- src/main.c\n  +++ src/main.c\n  @@ -1 +1 @@\n") == "0");
  CHECK(levels_for("diff --git a/x/README b/x/NEWS\nrename from x/README\nrename to x/NEWS\n") == "2");
}

TEST_CASE("a_new_file_with_a_common_name_says_nothing_of_the_level") {
  CHECK(levels_for("diff --git a/doc/README b/doc/README\nnew file mode 100644\n" +
                   diff_adding("b/doc/README")) == "1");
  CHECK(levels_for(diff_adding("b/doc/README") + diff_adding("b/src/README") +
                   diff_changing("a/doc/README", "b/doc/README") +
                   diff_changing("a/setup.py", "b/setup.py")) == "1");
}

TEST_CASE("a_patch_that_only_adds_files_goes_by_their_folders_or_has_no_level") {
  for (const auto& entry : StringMap{{"src/local.h", "0"},
                                     {"local.h", "0"},
                                     {"b/new/local.h", "1"},
                                     {"demo-0.9/src/local.h", "1"},
                                     {"new/local.h", ""},
                                     {"demo/local.h", ""},
                                     {"b/demo-0.9/src/local.h", ""},
                                     {"/tmp/src/local.h", ""}})
    CHECK_MESSAGE(levels_for(diff_adding(entry.first)) == entry.second, entry.first);
  CHECK(levels_for(diff_adding("new/local.h", "old/local.h")) == "1");
  CHECK(levels_for("diff --git new/x new/x\nnew file mode 100644\n" + diff_adding("new/x")) == "0");
  CHECK(levels_for(diff_adding("src/one.h") + diff_adding("b/two.h")).empty());
}

TEST_CASE("a_folder_that_may_be_the_top_one_leaves_two_levels") {
  CHECK(levels_for(diff_changing("demo/setup.py.orig", "demo/setup.py")) == "0 1");
  CHECK(levels_for(diff_changing("demo.orig/setup.py", "demo/setup.py")) == "0 1");
}

}  // namespace kiln::build
