#pragma once

#include "build/step/options.hpp"
#include "governor/memory/supervisor.hpp"
#include "report/record/record.hpp"

namespace kiln::build {

// Told what happens as it happens, from any thread.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void step_started(const std::string& module, const report::StepName& step) = 0;
  // `progress` is like "45%" or "12/300", or empty.
  virtual void step_running(const std::string& module, const std::string& progress, Bytes memory) = 0;
  virtual void step_finished(const std::string& module, const report::StepRecord& step) = 0;
  virtual void test_finished(const std::string& module, const report::TestRecord& test) = 0;
  virtual void note(const std::string& module, const std::string& text) = 0;
};

// What all the modules of one run share.
struct Session {
  const store::Store& store;
  const probes::Facts& facts;
  const BuildOptions& options;
  governor::Supervisor& governor;
  Observer& observer;
  Clock::time_point start = governor.started();
  recipes::BuildChoices choices = options.choices_on(facts);
};

}  // namespace kiln::build
