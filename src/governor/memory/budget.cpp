#include "governor/memory/budget.hpp"

#include "base/json.hpp"

namespace kiln::governor {

KILN_JSON(Budget, bytes, source)

std::string Budget::describe() const {
  if (source == "available") return fmt::format("the {} of available memory", format_size(bytes));
  return fmt::format("the {} {} limit", format_size(bytes), source == "slurm" ? "Slurm" : source);
}

Budget choose_budget(std::optional<Bytes> requested, const probes::MemoryFacts& memory) {
  Budget budget{requested.value_or(memory.available.value_or(memory.total.value_or(kUnlimited))),
                requested ? "--memory" : "available"};
  if (memory.limit && memory.limit_source != "physical" && *memory.limit < budget.bytes) {
    budget = {*memory.limit, memory.limit_source == "slurm" ? "slurm" : "cgroup"};
  }
  return budget;
}

}  // namespace kiln::governor
