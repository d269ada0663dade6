#include "nodes/cluster/link_search.hpp"

#include <set>

namespace kiln::nodes {

LinkSearch::LinkSearch(std::size_t ends, std::optional<double> least_bandwidth)
    : ends_(ends), least_bandwidth_(least_bandwidth) {}

std::vector<LinkSearch::Pair> LinkSearch::next_round() {
  if (++round_ == kSurveyRounds + 1) settle_usual();
  return round_ <= kSurveyRounds ? survey_round()
         : round_ <= kMostRounds ? retest_round()
                                 : std::vector<Pair>{};
}

// A round of a tournament in which one player stays put and the others turn. The three rounds are far apart,
// so that each end meets near and distant nodes.
std::vector<LinkSearch::Pair> LinkSearch::survey_round() const {
  std::vector<Pair> pairs;
  if (ends_.size() < 2) return pairs;
  const std::size_t turning = (ends_.size() - 1) | 1;
  const std::size_t shift = (round_ - 1) * turning / kSurveyRounds;
  for (std::size_t i = 0; i <= turning / 2; ++i) {
    const Pair pair{(shift + i) % turning, i == 0 ? turning : (shift + turning - i) % turning};
    if (pair.second < ends_.size() && !ends_[pair.first].dropped && !ends_[pair.second].dropped)
      pairs.push_back(pair);
  }
  return pairs;
}

// Each end in doubt meets a good one, and one that it has not met if there is any. The fabric is quiet now.
std::vector<LinkSearch::Pair> LinkSearch::retest_round() const {
  std::vector<std::size_t> good;
  std::multimap<std::size_t, std::size_t> doubtful;  // those with the fewest trials first
  for (std::size_t end = 0; end < ends_.size(); ++end) {
    if (!ends_[end].dropped && is_cleared(end)) good.push_back(end);
    if (!ends_[end].dropped && verdict(end) == Verdict::unsure)
      doubtful.emplace(ends_[end].trials.size(), end);
  }
  std::vector<Pair> pairs;
  for (const auto& entry : doubtful) {
    if (good.empty()) break;
    const std::vector<Trial>& trials = ends_[entry.second].trials;
    auto partner = std::find_if(good.begin(), good.end(), [&](std::size_t other) {
      return std::none_of(trials.begin(), trials.end(),
                          [&](const Trial& trial) { return trial.partner == other; });
    });
    if (partner == good.end()) partner = good.begin() + round_ % std::ssize(good);
    pairs.emplace_back(entry.second, *partner);
    good.erase(partner);
  }
  return pairs;
}

void LinkSearch::record(Pair pair, Speed speed) {
  ends_[pair.first].trials.push_back({pair.second, speed, round_ > kSurveyRounds});
  ends_[pair.second].trials.push_back({pair.first, speed, round_ > kSurveyRounds});
}

Speed LinkSearch::best_of(std::size_t end) const {
  Speed best;
  for (const Trial& trial : ends_[end].trials) {
    if (trial.speed.bandwidth <= 0) continue;
    best = {std::max(best.bandwidth, trial.speed.bandwidth),
            best.bandwidth > 0 ? std::min(best.latency, trial.speed.latency) : trial.speed.latency};
  }
  return best;
}

void LinkSearch::settle_usual() {
  std::vector<double> bandwidths;
  std::vector<double> latencies;
  for (std::size_t end = 0; end < ends_.size(); ++end) {
    if (const Speed best = best_of(end); best.bandwidth > 0) {
      bandwidths.push_back(best.bandwidth);
      latencies.push_back(best.latency);
    }
  }
  if (bandwidths.empty()) return;
  std::sort(bandwidths.rbegin(), bandwidths.rend());
  std::sort(latencies.begin(), latencies.end());
  usual_ = {bandwidths[bandwidths.size() / 4], latencies[latencies.size() / 2]};
}

// Latency differs with the number of switches on the way, so only a gross excess counts.
bool LinkSearch::is_good(Speed speed) const {
  return speed.bandwidth > 0 && speed.bandwidth >= least_bandwidth_.value_or(0.7 * usual_.bandwidth) &&
         speed.latency <= 10 * usual_.latency;
}

bool LinkSearch::is_cleared(std::size_t end) const {
  return std::any_of(ends_[end].trials.begin(), ends_[end].trials.end(),
                     [&](const Trial& trial) { return is_good(trial.speed); });
}

LinkSearch::Verdict LinkSearch::verdict(std::size_t end) const {
  if (is_cleared(end)) return Verdict::good;
  std::set<std::size_t> witnesses;
  int retests = 0;
  for (const Trial& trial : ends_[end].trials) {
    if (!is_cleared(trial.partner)) continue;
    witnesses.insert(trial.partner);
    retests += trial.retest ? 1 : 0;
  }
  // A near miss may be noise, and is tried once more while there is a round left.
  const bool near_miss = best_of(end).bandwidth > 0.4 * usual_.bandwidth && round_ <= kMostRounds;
  return witnesses.size() >= 2 && retests >= (near_miss ? 2 : 1) ? Verdict::bad : Verdict::unsure;
}

}  // namespace kiln::nodes
