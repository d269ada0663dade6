#include "build/cache/entry.hpp"

#include <doctest/doctest.h>

namespace kiln::build {

TEST_CASE("an archive may lack the driver's libraries, and those that it lacked where it was built") {
  std::vector<probes::Lack> here;
  here.reserve(52);
  for (int i = 0; i < 50; ++i) here.push_back({fmt::format("lib/part{}.so", i), "libcuda.so.1"});
  const CacheEntry entry{.lacks = {{"lib/plugin.so", "libX11.so.6"}}};
  here.push_back(entry.lacks[0]);
  CHECK(entry.new_among(here).empty());
  here.push_back({"bin/app", "libX11.so.6"});
  CHECK(entry.new_among(here) == std::vector{here.back()});
}

}  // namespace kiln::build
