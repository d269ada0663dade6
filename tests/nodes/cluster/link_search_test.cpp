#include "nodes/cluster/link_search.hpp"

#include <doctest/doctest.h>

#include <random>
#include <set>

namespace kiln::nodes {

namespace {

struct Search {
  std::set<std::size_t> bad;
  std::set<std::size_t> unsure;
  int rounds = 0;
};

// `shares` has the part of the full bandwidth that each bad end carries. One measurement in 50 meets
// congestion.
Search simulate_links(std::size_t ends, const std::map<std::size_t, double>& shares, std::mt19937& numbers,
                      int congested_one_in = 50) {
  LinkSearch search(ends, std::nullopt);
  const auto share = [&](std::size_t end) { return shares.contains(end) ? shares.at(end) : 1; };
  Search found;
  for (auto pairs = search.next_round(); !pairs.empty(); pairs = search.next_round()) {
    ++found.rounds;
    std::set<std::size_t> busy;
    for (const auto& pair : pairs) {
      busy.insert({pair.first, pair.second});
      const double noise =
          std::uniform_real_distribution(0.9, 1.0)(numbers) * (numbers() % congested_one_in == 1 ? 0.5 : 1);
      search.record(pair, {50e9 * noise * std::min(share(pair.first), share(pair.second)), 2e-6});
    }
    REQUIRE(busy.size() == 2 * pairs.size());
  }
  for (std::size_t end = 0; end < ends; ++end) {
    if (search.verdict(end) == LinkSearch::Verdict::bad) found.bad.insert(end);
    if (search.verdict(end) == LinkSearch::Verdict::unsure) found.unsure.insert(end);
  }
  return found;
}

}  // namespace

TEST_CASE("of_1024_ends_the_bad_hundredth_is_named_in_six_rounds_and_no_other") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 numbers(seed);
    std::map<std::size_t, double> shares;
    while (shares.size() < 10) shares[numbers() % 1024] = std::array{0.0, 0.25, 0.5}[numbers() % 3];
    std::set<std::size_t> planted;
    for (const auto& entry : shares) planted.insert(entry.first);
    const Search found = simulate_links(1024 + seed % 2, shares, numbers);
    CHECK(found.bad == planted);
    CHECK(found.unsure.empty());
    CHECK(found.rounds <= 6);
  }
}

TEST_CASE("any_two_bad_ends_of_a_small_fleet_are_named") {
  std::mt19937 numbers(1);
  for (std::size_t ends = 4; ends <= 9; ++ends) {
    for (std::size_t first = 0; first < ends; ++first) {
      for (std::size_t second = first; second < ends; ++second) {
        const Search found = simulate_links(ends, {{first, 0.1}, {second, 0.1}}, numbers, 1);
        CAPTURE(ends);
        CHECK(found.bad == std::set{first, second});
      }
    }
  }
}

TEST_CASE("two_ends_that_cannot_talk_are_both_in_doubt") {
  std::mt19937 numbers(1);
  const Search found = simulate_links(2, {{0, 0}}, numbers);
  CHECK(found.bad.empty());
  CHECK(found.unsure.size() == 2);
}

}  // namespace kiln::nodes
