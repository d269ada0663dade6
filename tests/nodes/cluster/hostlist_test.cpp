#include "nodes/cluster/hostlist.hpp"

#include <doctest/doctest.h>

#include <random>
#include <set>

namespace kiln::nodes {

TEST_CASE("hostlists_keep_padding_and_multiply") {
  CHECK(expand_hostlist("lx[15,32-33],gpu[009-010]").value() ==
        Strings{"lx15", "lx32", "lx33", "gpu009", "gpu010"});
  CHECK(expand_hostlist("r[1-2]n[1-2]").value() == Strings{"r1n1", "r1n2", "r2n1", "r2n2"});
  CHECK(compress_hostlist({"n10", "n9", "n8", "login", "g01", "g03"}) == "g[01,03],login,n[8-10]");
  for (const char* bad :
       {"", "n[1-", "n[3-1]", "n[]", "-oProxyCommand=x", "a;b", "n[1-999][1-999]", "../x"}) {
    CHECK_FALSE(expand_hostlist(bad).has_value());
  }
}

TEST_CASE("compressing_and_expanding_gives_the_same_names") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::set<std::string> names;
    for (int i = 0; i < 60; ++i) {
      const auto number = random() % 14 + random() % 2 * 90;
      const auto width = random() % 3 + 1;
      names.insert(
          fmt::format("{}{:0{}}{}", i % 2 == 0 ? "n" : "r1n", number, width, i % 7 == 0 ? "-ib" : ""));
    }
    const Strings back = expand_hostlist(compress_hostlist({names.begin(), names.end()})).value();
    CHECK(std::set(back.begin(), back.end()) == names);
  }
}

}  // namespace kiln::nodes
