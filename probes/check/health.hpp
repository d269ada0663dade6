#pragma once

// The keys of `requires` that take the word `clean`. kiln knows what a fault is, so they need no figures.

#include "probes/check/finding.hpp"
#include "probes/facts.hpp"

namespace kiln::probes {

struct Concern {
  Status status;
  std::string device;
  std::string what;    // the same words on every node that has this fault
  std::string detail;  // this node's figures
};

// One side of a part's health. It becomes one finding.
struct Aspect {
  std::string name;
  std::string expected;
  std::string advice;
  std::string all_well;  // what is found without a concern; empty if nothing could be read, and then it gives
                         // no finding
  std::vector<Concern> concerns;

  Finding finding() const;
};
using Aspects = std::vector<Aspect>;

struct Inspection {
  std::string name;
  std::string meaning;
  Aspects (*inspect)(const Facts&);

  Findings judge(const Facts& facts) const;
};
const std::vector<Inspection>& inspections();
const Inspection* find_inspection(const std::string& name);

Aspects inspect_gpus(const Facts& facts);
Aspects inspect_adapters(const Facts& facts);
// Whether the driver and each of its devices answer.
Aspect gpus_answer(const Facts& facts);
Aspect adapters_answer(const Facts& facts);

void judge_growth(const std::string& device, const ErrorCounters& counters, const Facts& facts,
                  Aspect& aspect);
void judge_slowdowns(const GpuCard& card, Aspect& aspect);
void judge_gpu_link(const GpuCard& card, Aspect& aspect);

}  // namespace kiln::probes
