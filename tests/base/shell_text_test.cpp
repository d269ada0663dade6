#include "base/shell_text.hpp"

#include <doctest/doctest.h>

#include "base/process.hpp"
#include "base/secrets.hpp"

namespace kiln {

TEST_CASE("a_word_reaches_bash_whole_after_any_script") {
  const std::string word = "/a b/it's \"$(false)\" `x` \\";
  const Strings befores{"",
                        "# upstream doesn't\n",
                        "true # a \"quote\n",
                        "echo a#'b' >/dev/null\n",
                        "cat >/dev/null <<END\nit's\nEND\n",
                        "cat >/dev/null <<-'END'\n\t\"\n\tEND\n",
                        "cat >/dev/null <<<\"it's\"\n",
                        ": \"$(echo \"'\")\" $'\\'' $((1 << 2))\n"};
  const std::vector<std::pair<std::string, std::string>> places{{"printf '%s\\n' ", ""},
                                                                {"printf '%s\\n' \"", "\""},
                                                                {"printf '%s\\n' '", "'"},
                                                                {"printf '%s\\n' $'", "'"},
                                                                {"printf '%s\\n' \"$(printf %s ", ")\""},
                                                                {"x=`printf %s ", "`; printf '%s\\n' \"$x\""},
                                                                {"cat <<END\n", "\nEND"},
                                                                {"cat <<'END'\n", "\nEND"}};
  for (const auto& before : befores) {
    std::string script = before;
    std::string expected;
    for (const auto& [open, close] : places) {
      script += open;
      script += quoted_after(script, word) + close + "\n";
      expected += word + "\n";
    }
    CHECK(output_of({.argv = {"/bin/bash", "-c", script}}).value_or(script) == expected);
  }
}

TEST_CASE("the_token_goes_under_any_name") {
  const Environment user{{"GITHUB_TOKEN", "ghp_madeup1234"},
                         {"CI_AUTH", "ghp_madeup1234"},
                         {"CI_URL", "https://x:ghp_madeup1234@host"},
                         {"FROM_GH", "gho_other5678"},
                         {"CI_STAGE", "nightly"}};
  CHECK(without_token(user, "gho_other5678") == Environment{{"CI_STAGE", "nightly"}});
}

}  // namespace kiln
