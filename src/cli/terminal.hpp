#pragma once

#include <mutex>

#include "base/secrets.hpp"
#include "setup/world.hpp"

namespace kiln {

// The real world. Progress goes to standard error: plain lines, and on a terminal also one live line below
// them. Elsewhere, as in a batch job's output, a long step repeats that line now and then.
class Terminal final : public World {
 public:
  explicit Terminal(const Environment& environment);

  Result<Facts> probe(const Host& host, const SoftwareQuery& query) override {
    return probe_host(host, query);
  }
  Result<std::shared_ptr<Supervisor>> start_governor(const GovernorOptions& options) override;
  void tell(const std::string& line) override;
  bool agrees_to(const std::string& question) override;

  void step_started(const std::string& module, const StepName& step) override;
  void step_running(const std::string& module, const std::string& progress, Bytes memory) override;
  void step_finished(const std::string& module, const StepRecord& step) override;
  void test_finished(const std::string& module, const TestRecord& test) override;
  void note(const std::string& module, const std::string& text) override;

 private:
  struct Running {
    std::string step;
    std::string progress;
    Clock::time_point start = Clock::now();
    double next_line = 10;  // seconds into the step

    std::string text() const;
  };
  void draw();

  const bool live_;
  const Secrets secrets_;
  std::mutex mutex_;
  std::map<std::string, Running> running_;
  Bytes memory_ = 0;
  bool has_live_line_ = false;
};

}  // namespace kiln
