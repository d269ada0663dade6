#include "build/source/only_in.hpp"

#include <doctest/doctest.h>

namespace kiln::build {

TEST_CASE("a_file_that_diff_only_names_is_told_from_litter") {
  const auto named = [](const std::string& lines, int level = 1) {
    Strings paths;
    for (const OnlyIn& file : files_only_named_in(
             lines + "\n--- d.orig/src/f\t2020\n+++ d/src/f\t2021\n@@ -1 +1 @@\n-a\n+b\n", level))
      paths.push_back((file.is_added ? "+" : "-") + file.path.native());
    return join(paths, " ");
  };
  CHECK(named("Only in d/src: new.c\nOnly in d.orig/: old file") == "+src/new.c -old file");
  CHECK(named("Only in d.orig/src: old.c", 0) == "-d/src/old.c");
  CHECK(named("Only in d: .f.swp\nOnly in d/src: f.orig\nOnly in d.orig: f~\nOnly in d: .git") == "");
  CHECK(named("Only in d/out: bin\nOnly in d/out/tcl: a1.0\nOnly in d/out/tcl/b: b.o") == "");
  CHECK(named("Only in d: main.o\nOnly in d: main\nOnly in d: new.c\nOnly in d/doc: README") ==
        "+new.c +doc/README");
  CHECK(named("Only in Python 3: a remark") == "");
}

}  // namespace kiln::build
