#pragma once

// Finds the bad ends among many, from measurements of pairs. It starts no process.

#include <optional>
#include <vector>

#include "nodes/validate/channel.hpp"

namespace kiln::nodes {

// The ends are numbered, and all are on one rail: any two can reach each other.
class LinkSearch {
 public:
  using Pair = std::pair<std::size_t, std::size_t>;
  enum class Verdict { good, bad, unsure };
  static constexpr int kMostRounds = 6;

  // With no `least_bandwidth`, ends are held to what the better ones do.
  LinkSearch(std::size_t ends, std::optional<double> least_bandwidth);

  // No end is in two pairs. It is empty when all is known that can be.
  std::vector<Pair> next_round();
  // The worse of the two directions. A pair that could not be measured has no bandwidth.
  void record(Pair pair, Speed speed);
  // It takes no more part, and what was measured with it says nothing against the others.
  void drop(std::size_t end) { ends_[end].dropped = true; }

  Verdict verdict(std::size_t end) const;
  Speed best_of(std::size_t end) const;
  // What the better ends do.
  Speed usual() const { return usual_; }

 private:
  struct Trial {
    std::size_t partner;
    Speed speed;
    bool retest;
  };
  struct End {
    std::vector<Trial> trials;
    bool dropped = false;
  };
  static constexpr int kSurveyRounds = 3;

  std::vector<Pair> survey_round() const;
  std::vector<Pair> retest_round() const;
  void settle_usual();
  bool is_good(Speed speed) const;
  bool is_cleared(std::size_t end) const;

  std::vector<End> ends_;
  std::optional<double> least_bandwidth_;
  Speed usual_;
  int round_ = 0;
};

}  // namespace kiln::nodes
