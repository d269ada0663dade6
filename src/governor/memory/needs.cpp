#include "governor/memory/needs.hpp"

namespace kiln::governor {
namespace {

// Peaks differ by a few percent from run to run. The result has two digits, or is a whole MiB.
Bytes with_slack(Bytes size) {
  size += size / 20 + 8 * kMiB;
  const Bytes unit = size > 10 * kGiB ? kGiB : size > kGiB ? kGiB / 10 : size > 100 * kMiB ? 10 * kMiB : kMiB;
  return (size + unit - 1) / unit * unit;
}

}  // namespace

Bytes margin_below(Bytes ceiling, int growing) {
  return std::min(ceiling / 6, ceiling / 256 + growing * 20 * kMiB);
}

void Needs::add_sample(Bytes fixed, int jobs) {
  fixed_ = std::max(fixed_, fixed);
  most_jobs_ = std::max(most_jobs_, jobs);
}

void Needs::add_job(const Job& job) {
  largest_ = std::max(largest_, job.peak + job.beside_peak + job.partner_peak);
  if (job.children > 0 || !job.can_pause) return;  // it is among what is fixed
  finished_.push_back({job.admission, job.seconds, job.peak});
  seconds_ += job.seconds;
  busy_seconds_ += job.busy_seconds;
}

Bytes Needs::least() const { return largest_ == 0 ? 0 : with_slack(std::max(largest_, fixed_)); }

// Runs the jobs again on paper, in their order, as many at once as could work.
Bytes Needs::enough(int slots, int cpus) const {
  if (largest_ == 0) return 0;
  const auto lanes = static_cast<std::size_t>(
      std::min({slots, most_jobs_, 2 * busy_seconds_ > seconds_ ? cpus : most_jobs_}));
  std::vector<Finished> jobs = finished_;
  std::stable_sort(jobs.begin(), jobs.end(),
                   [](const Finished& a, const Finished& b) { return a.admission < b.admission; });
  std::multimap<double, Bytes> running;  // by their ends
  double now = 0;
  Bytes in_use = 0;
  Bytes most = 0;
  for (const Finished& job : jobs) {
    if (running.size() == lanes) {
      now = running.begin()->first;
      in_use -= running.begin()->second;
      running.erase(running.begin());
    }
    running.emplace(now + job.seconds, job.peak);
    most = std::max(most, in_use += job.peak);
  }
  if (lanes == 1) return least();
  return std::max(least(), with_slack(most + fixed_ +
                                      margin_below(most + fixed_, std::min(static_cast<int>(lanes), cpus))));
}

}  // namespace kiln::governor
