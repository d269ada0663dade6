#pragma once

#include "base/cause.hpp"
#include "base/json_fwd.hpp"
#include "base/text.hpp"

namespace kiln::probes {

enum class Status { passed, warning, failed, unknown };
KILN_NAMES(Status, "passed", "warning", "failed", "unknown")

// What a finding is about, where other code acts on that.
enum class Subject {
  other,
  hardware,       // of the node that was judged, and so not of another
  memory_budget,  // what a larger allocation would mend
  libraries,
};
KILN_NAMES(Subject, "other", "hardware", "memory-budget", "libraries")

// A library, or a version of its symbols, that a file of an install needs and the loader does not find.
struct Lack {
  std::string file;  // relative to the install
  std::string library;

  // Those come with the GPU's driver, which a login node does not have.
  bool is_of_driver() const {
    return library.starts_with("libcuda.so") || library.starts_with("libnvidia-ml.so");
  }
  std::string text() const { return file + " lacks " + library; }
  bool operator==(const Lack& other) const = default;
};
KILN_DECLARE_JSON(Lack)

// One requirement, judged.
struct Finding {
  std::string name;
  Status status = Status::passed;
  std::string expected;
  std::string found;
  std::string advice;
  Strings needed_by;                        // modules, in a preflight
  Cause cause = Cause::missing_dependency;  // of the refusal, if it fails a preflight; not in its JSON
  std::string device;  // those at fault, with commas between: a GPU's address, or an adapter's name and port
  Subject subject = Subject::other;
  std::vector<Lack> lacks;  // all of them, where `found` names only a few; not in its JSON

  // "NAME: expected X, found Y"
  std::string summary() const;
};
KILN_DECLARE_JSON(Finding)

using Findings = std::vector<Finding>;

// Passed or failed; the advice is kept only for a failure.
Finding verdict(std::string name, bool met, std::string expected, std::string found, std::string advice);

Finding because(Cause cause, Finding finding);
Finding about(Subject subject, Finding finding);
std::size_t count_status(const Findings& findings, Status status);

}  // namespace kiln::probes
