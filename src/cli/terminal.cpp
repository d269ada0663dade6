#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "base/interrupt.hpp"

namespace kiln::cli {
namespace {
constexpr const char* kEraseLine = "\r\033[K";
}

Terminal::Terminal(const Environment& environment)
    : live_(isatty(STDERR_FILENO) != 0 && value_of(environment, "TERM") != "dumb"), secrets_(environment) {}

Result<std::shared_ptr<governor::Supervisor>> Terminal::start_governor(
    const governor::GovernorOptions& options) {
  catch_interrupts();
  return std::shared_ptr<governor::Supervisor>(KILN_TRY(governor::Governor::start(options)));
}

void Terminal::tell(const std::string& line) {
  const std::lock_guard lock(mutex_);
  std::fputs(fmt::format("{}{}\n", has_live_line_ ? kEraseLine : "", line).c_str(), stderr);
  has_live_line_ = false;
  draw();
}

bool Terminal::agrees_to(const std::string& question) {
  std::fputs((question + " [y/N] ").c_str(), stderr);
  std::string answer;
  std::getline(std::cin, answer);
  return lower(trim(answer)) == "y" || lower(trim(answer)) == "yes";
}

std::string Terminal::Running::text() const {
  return fmt::format("{} {}{}", step, progress.empty() ? "" : "[" + progress + "] ",
                     format_duration(seconds_since(start)));
}

void Terminal::draw() {
  if (!live_ || (running_.empty() && !has_live_line_)) return;
  has_live_line_ = !running_.empty();
  Strings parts;
  for (const auto& [module, now] : running_) parts.push_back(module + ": " + now.text());
  winsize window{};
  const std::size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 30 ? window.ws_col : 80;
  const std::string memory = parts.empty() || memory_ == 0 ? "" : " | " + format_size(memory_) + " in use";
  // A line that wraps cannot be erased.
  std::fputs((kEraseLine + printable(join(parts, " | "), columns - memory.size() - 4) + memory).c_str(),
             stderr);
}

void Terminal::note(const std::string& module, const std::string& text) {
  tell(fmt::format("== {}: {}", module, secrets_.mask(text)));
}

void Terminal::step_started(const std::string& module, const report::StepName& step) {
  if (!live_ && step.kind != report::Step::test) note(module, step.text());
  const std::lock_guard lock(mutex_);
  running_[module] = {step.text()};
  draw();
}

void Terminal::step_running(const std::string& module, const std::string& progress, Bytes memory) {
  std::unique_lock lock(mutex_);
  Running& now = running_[module];
  if (!progress.empty()) now.progress = progress;
  memory_ = memory;
  draw();
  const double elapsed = seconds_since(now.start);
  if (live_ || elapsed < now.next_line) return;
  now.next_line = elapsed + std::min(elapsed, 300.0);
  const std::string line = fmt::format("{}, {} in use", now.text(), format_size(memory));
  lock.unlock();
  note(module, line);
}

void Terminal::step_finished(const std::string& module, const report::StepRecord& step) {
  {
    const std::lock_guard lock(mutex_);
    running_.erase(module);
    draw();
  }
  if (step.name.kind == report::Step::test || (step.status == report::RunStatus::success && step.seconds < 1))
    return;
  note(module, fmt::format("{} {} {}, peak {}", step.name.text(),
                           step.status == report::RunStatus::success ? "took"
                           : interrupted()                           ? "was interrupted after"
                                                                     : "FAILED after",
                           format_duration(step.seconds), format_size(step.peak_memory)));
}

void Terminal::test_finished(const std::string& module, const report::TestRecord& test) {
  note(module, fmt::format("test {} {}{}", test.name, name_of(test.status),
                           test.reason.empty() ? "" : ": " + test.reason));
}

}  // namespace kiln::cli
