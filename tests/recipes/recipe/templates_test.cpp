#include "recipes/recipe/templates.hpp"

#include <doctest/doctest.h>

#include "base/process.hpp"

namespace kiln::recipes {

TEST_CASE("a_path_stays_one_word_wherever_its_template_stands") {
  const std::string path = "/a b/it's \"$(false)\" `x` \\";
  for (const std::string word : {"%(installdir)s", "\"%(installdir)s\"", "'%(installdir)s'"}) {
    const std::string script =
        resolve_late("printf '<%s>' " + word, {{"installdir", path}}, Quoting::shell).value();
    CHECK(output_of({.argv = {"/bin/sh", "-c", script}}).value() == "<" + path + ">");
  }
}

}  // namespace kiln::recipes
