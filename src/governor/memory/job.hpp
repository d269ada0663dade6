#pragma once

#include <list>

#include "governor/memory/process_table.hpp"

namespace kiln::governor {

// What the governor admits, pauses and measures as one: a process, with those below it that are no other
// job's.
struct Job {
  enum class Kind {
    asked,    // its launcher asked for admission
    noticed,  // it was seen to grow
    part,     // likewise, and it is one of several large processes of a job that asked
    command,  // a whole test, which is never split
  };
  enum class State { connected, waiting, running, paused, stopping };
  Kind kind = Kind::asked;
  State state = State::waiting;
  std::string family;  // jobs of one family are expected to be alike

  // What may be done to it.
  bool takes_slot = true;
  bool is_compiler = false;  // or a linker, and known to bear a pause; any other is paused as a last resort
  bool can_pause = true;     // false if it works in step with other processes or a device
  bool can_park = true;      // false if its memory cannot be moved, so that a pause would gain nothing
  bool can_run_again = false;

  // From its history and its earlier runs.
  Bytes known = 0;
  double known_seconds = 0;
  Bytes reached = 0;            // the most that it had when it was paused or stopped
  bool needs_solitude = false;  // the kernel has killed it twice
  int runs = 0;
  int kills = 0;

  // From the latest sample.
  Bytes size = 0;
  bool wants_cpu = true;
  bool delegates = false;  // it has started other jobs, and waits for them
  bool blocked = false;    // it seems to wait for a job that is held back
  bool moving = false;     // its memory is on its way to the disk or back

  // The scheduler's notes.
  std::uint64_t admission = 0;  // the order of admission; a job that another started has that one's number
  Bytes promised = 0;           // what it was expected to need then
  bool backfilled = false;      // admitted ahead of a larger job that did not fit
  bool leads = false;           // admitted whatever its size, since nothing else could run
  bool had_company = false;
  int futile_turns = 0;  // how often it made way while blocked, with no progress between
  int turn_weight = 1;   // what the next such turn counts as

  // Over this run.
  Bytes peak = 0;
  Bytes beside_peak = 0;            // what could not have made way for it then
  std::optional<bool> reads_a_job;  // through a pipe; looked up once it is large
  Bytes partner_peak = 0;           // if so, the largest job beside it, which may be the writer
  Bytes file_pages = 0;             // the most that one of its processes had mapped
  std::string largest_process;
  int children = 0;    // jobs that it started
  double seconds = 0;  // while it was running
  double busy_seconds = 0;
  double grew_at = 0;         // its seconds when its peak last rose
  double idle_seconds = 0;    // for how long it has seemed to wait, while others were held back
  double asleep_seconds = 0;  // since it last used a CPU
  double turn_seconds = 0;    // for how long others have been held back since it last grew or went on
  double cpu_this_turn = 0;
  Clock::time_point since = Clock::now();  // in this state

  int command = 0;
  int leader = 0;             // its first process
  int parent = 0;             // the leader of the job that started it
  Fd socket{-1};              // to its launcher
  bool has_launcher = false;  // the leader stays outside its runs, and reports on each
  bool awaits_leave = false;  // its launcher is waiting for the answer
  bool is_over = false;
  std::string name;
  std::string program;
  bool is_echo = false;  // a job that it started had the same name, and stands for it
  std::vector<ProcessSample> processes;
  std::int64_t oom_kills_before = 0;

  bool is_active() const { return state == State::running && !delegates && !blocked; }
  // It has kept its size for longer than it took to get there.
  bool has_settled() const { return seconds > 2 * grew_at + 0.1; }
  // make, SCons and their like.
  bool is_build_tool() const { return !takes_slot && children > 2; }
  // Its memory has to be there beside any other job's.
  bool is_fixed() const { return delegates || !can_pause || state == State::waiting; }
  void enter(State next) {
    state = next;
    since = Clock::now();
  }
};
using Jobs = std::list<Job>;

}  // namespace kiln::governor
