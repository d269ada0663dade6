#pragma once

#include <mutex>

#include "base/secrets.hpp"
#include "build/setup/world.hpp"

namespace kiln::cli {

// The real world. Progress goes to standard error: plain lines, and on a terminal also one live line below
// them. Elsewhere, as in a batch job's output, a long step repeats that line now and then.
class Terminal final : public build::World {
 public:
  explicit Terminal(const Environment& environment);

  Result<probes::Facts> probe(const probes::Host& host, const probes::SoftwareQuery& query) override {
    return probes::probe_host(host, query);
  }
  Result<std::shared_ptr<governor::Supervisor>> start_governor(
      const governor::GovernorOptions& options) override;
  void tell(const std::string& line) override;
  bool agrees_to(const std::string& question) override;

  void step_started(const std::string& module, const report::StepName& step) override;
  void step_running(const std::string& module, const std::string& progress, Bytes memory) override;
  void step_finished(const std::string& module, const report::StepRecord& step) override;
  void test_finished(const std::string& module, const report::TestRecord& test) override;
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

}  // namespace kiln::cli
