#pragma once

#include <deque>

#include "governor/memory/job.hpp"

namespace kiln::governor {

// Guesses how large a job will get, from its history and from the jobs that have finished.
class Forecast {
 public:
  void learn(const std::string& family, Bytes peak);

  Bytes expected(const Job& job) const;
  Bytes largest() const { return largest_; }

 private:
  struct Peaks {
    std::vector<Bytes> all;     // sorted
    std::vector<Bytes> recent;  // likewise
    std::deque<Bytes> order;    // of the recent ones
  };
  std::optional<Bytes> typical_above(const std::string& family, Bytes size) const;

  std::map<std::string, Peaks> families_;
  Bytes largest_ = 0;
};

}  // namespace kiln::governor
