#pragma once

#include "base/process.hpp"
#include "nodes/validate/formats.hpp"

namespace kiln::nodes {

// One node as Slurm sees it.
class SlurmNode {
 public:
  SlurmNode(std::string name, Environment environment)
      : name_(std::move(name)), environment_(std::move(environment)) {}

  // The jobs that run there, but for the one that kiln is in.
  Result<Strings> other_jobs() const;

  struct Evidence {
    bool deep_ran = false;
    bool deep_failed = false;
  };
  // Drains a node with a failed finding. One that kiln drained is resumed after `resume_after` passes in a
  // row, if that is above 0. Returns what was done, in words.
  Result<std::string> act_on(const Validation& validation, Evidence evidence, int resume_after) const;

 private:
  Result<std::string> ask(const Strings& argv) const;

  std::string name_;
  Environment environment_;
};

}  // namespace kiln::nodes
