#include "report/findings.hpp"

#include <doctest/doctest.h>

namespace kiln::report {

TEST_CASE("a kind of problem is said once, however many have it") {
  probes::Findings findings{{"program make", probes::Status::failed, "on the PATH", "none", "install make"}};
  for (int i = 0; i < 1000; ++i) {
    const std::string number = std::to_string(i);
    findings.push_back({"source " + number,
                        probes::Status::failed,
                        "a copy",
                        "none",
                        "put it in " + number,
                        {"m/" + number}});
    findings.push_back(
        {"easyblock " + number, probes::Status::warning, "a tried one", "not", "test it", {"m/" + number}});
  }
  const std::string text = render_findings(findings);
  CHECK(split_lines(text).size() < 25);
  CHECK(contains(text, "install make"));
  CHECK(contains(text, "source 3, source 4 and 995 more"));
  CHECK(warning_lines(findings).size() == 1);
}

}  // namespace kiln::report
