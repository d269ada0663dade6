#include "governor/memory/forecast.hpp"

namespace kiln::governor {

void Forecast::learn(const std::string& family, Bytes peak) {
  constexpr std::size_t kRecent = 48;  // a build goes through folders of like files
  Peaks& peaks = families_[family];
  for (auto* sorted : {&peaks.all, &peaks.recent})
    sorted->insert(std::lower_bound(sorted->begin(), sorted->end(), peak), peak);
  peaks.order.push_back(peak);
  if (peaks.order.size() > kRecent) {
    peaks.recent.erase(std::lower_bound(peaks.recent.begin(), peaks.recent.end(), peaks.order.front()));
    peaks.order.pop_front();
  }
  largest_ = std::max(largest_, peak);
}

// The median peak of the finished jobs that grew at least this far.
std::optional<Bytes> Forecast::typical_above(const std::string& family, Bytes size) const {
  const auto peaks = families_.find(family);
  if (peaks == families_.end()) return std::nullopt;
  for (const auto* sorted : {&peaks->second.recent, &peaks->second.all}) {
    const auto first = std::lower_bound(sorted->begin(), sorted->end(), size);
    if (first != sorted->end()) return *(first + (sorted->end() - first - 1) / 2);
  }
  return std::nullopt;
}

// Hopeful about a new job, because pausing one costs little, and wary of one that had to start again.
Bytes Forecast::expected(const Job& job) const {
  const Bytes seen = std::max(job.size, job.reached);
  if (job.known > 0 && job.known + job.known / 8 >= seen) return std::max(job.known, seen);
  // A little below what was seen: jobs of one kind end within a few percent of each other.
  Bytes guess = typical_above(job.family, seen - seen / 16)
                    .value_or(std::max(
                        {job.takes_slot ? 32 * kMiB : 0, seen + seen / 8, job.reached + job.reached / 2}));
  const bool starts_again = job.runs > (job.state == Job::State::waiting ? 0 : 1);
  if (starts_again)
    guess = std::max(guess, job.reached + job.reached / (job.runs > 2 || job.kills > 0 ? 1 : 8));
  return std::max(guess, seen);
}

}  // namespace kiln::governor
