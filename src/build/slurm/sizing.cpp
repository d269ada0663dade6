#include "build/slurm/sizing.hpp"

#include <numeric>

#include "probes/check/constraint.hpp"

namespace kiln::build {
namespace {

// For make, the shell and kiln itself, beside the compilers.
constexpr Bytes kJobOverhead = 256 * kMiB;

// The smallest amount that meets a requirement such as "4GiB", "==2" or ">2, <=8"; 0 without one.
std::int64_t least_meeting(const Value& requirement, probes::Quantity quantity) {
  const auto constraint = probes::Constraint::parse(quantity, requirement.text);
  if (!constraint) return 0;
  std::vector<std::int64_t> candidates{0};
  for (const auto& operand : split(requirement.text, ",<>=!")) {
    const std::int64_t bound = quantity == probes::Quantity::size ? parse_size(trim(operand)).value_or(0)
                                                                  : parse_integer(operand).value_or(0);
    if (bound != kUnlimited) append(candidates, {bound, bound + 1});
  }
  std::sort(candidates.begin(), candidates.end());
  for (const std::int64_t amount : candidates) {
    if (constraint->admits(std::to_string(amount))) return amount;
  }
  return 0;
}

std::int64_t gpus_required(const Value& cuda) {
  if (!cuda["devices"].is_null()) return least_meeting(cuda["devices"], probes::Quantity::count);
  // All else but the toolkit is read from a device or its driver.
  return std::any_of(cuda.items.begin(), cuda.items.end(),
                     [](const Value& one) { return one.key != "toolkit"; });
}

// Room for the `count` heaviest compile and link jobs at once; 0 without a history.
Bytes room_for_heaviest(const governor::MemoryHistory& history, int count) {
  std::map<std::string, Bytes> needs;
  for (const auto& [key, peak] : history.peaks) needs[key] = peak + peak / 4;
  for (const auto& [key, budget] : history.outgrew) needs[key] = std::max(needs[key], 2 * budget);
  std::vector<Bytes> sizes;
  sizes.reserve(needs.size());
  for (const auto& entry : needs) sizes.push_back(entry.second);
  std::sort(sizes.rbegin(), sizes.rend());
  sizes.resize(std::min<std::size_t>(sizes.size(), count));
  return sizes.empty() ? 0 : std::accumulate(sizes.begin(), sizes.end(), kJobOverhead);
}

}  // namespace

JobRequest size_job(JobRequest wanted, const recipes::Recipe& recipe, const governor::MemoryHistory& history,
                    const PartitionLimits& limits) {
  const Value& required = recipe.requirements;
  wanted.cpus = static_cast<int>(std::clamp<std::int64_t>(
      least_meeting(required["cpus"], probes::Quantity::count), wanted.cpus, 1'000'000));

  const std::int64_t gpus = std::max(gpus_required(required["cuda"]), gpus_required(required["gpus"]));
  const std::size_t count_at = wanted.gpus.rfind(':') + 1;  // 0 without a type
  if (gpus > parse_integer(wanted.gpus.substr(count_at)).value_or(0))
    wanted.gpus = wanted.gpus.substr(0, count_at) + std::to_string(gpus);
  if (wanted.extra_sets_gpus()) wanted.gpus.clear();

  if (wanted.extra_sets_memory()) {
    wanted.memory = 0;
    return wanted;
  }
  // The governor runs fewer compilers at once in less memory, so a stated size need only hold the heaviest.
  const Bytes learned = room_for_heaviest(history, wanted.memory > 0 ? 1 : std::max(wanted.cpus, 1));
  const Bytes stated =
      recipe.largest_job > 0 ? room_for_heaviest({.peaks = {{"", recipe.largest_job}}}, 1) : 0;
  wanted.memory = std::max({wanted.memory, least_meeting(required["memory"], probes::Quantity::size),
                            std::min(std::max(learned, stated), limits.memory)});
  return wanted;
}

std::optional<JobRequest> enlarge_job(JobRequest request, Cause cause, const JobStatus& granted,
                                      const PartitionLimits& limits) {
  if (cause == Cause::oom_host) {
    const Bytes had = std::max(request.memory, granted.memory);
    if (had == 0 || had >= limits.memory) return std::nullopt;
    request.replace_memory(std::min(2 * had, limits.memory));
  } else {
    const int had = std::max(request.minutes, granted.minutes);
    if (had == 0 || had >= limits.minutes) return std::nullopt;
    request.minutes = std::min(2 * had, limits.minutes);
  }
  return request;
}

}  // namespace kiln::build
