#pragma once

#include "memory/supervisor.hpp"
#include "record/record.hpp"
#include "step/options.hpp"

namespace kiln {

// Told what happens as it happens, from any thread.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void step_started(const std::string& module, const StepName& step) = 0;
  // `progress` is like "45%" or "12/300", or empty.
  virtual void step_running(const std::string& module, const std::string& progress, Bytes memory) = 0;
  virtual void step_finished(const std::string& module, const StepRecord& step) = 0;
  virtual void test_finished(const std::string& module, const TestRecord& test) = 0;
  virtual void note(const std::string& module, const std::string& text) = 0;
};

// What all the modules of one run share.
struct Session {
  const Store& store;
  const Facts& facts;
  const BuildOptions& options;
  Supervisor& governor;
  Observer& observer;
  Clock::time_point start = governor.started();
  Targets targets = options.targets_on(facts);
};

}  // namespace kiln
