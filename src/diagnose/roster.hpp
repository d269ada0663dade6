#pragma once

#include <set>

#include "diagnose/diagnose.hpp"
#include "diagnose/log_reader.hpp"
#include "diagnose/origin.hpp"

namespace kiln::diagnose {

// Who ran where in a job, who only suffered from another's failure, and how each ended.
class Roster {
 public:
  // For each line that a rule has matched.
  void read(const std::string& file, const ClassifiedLine& line);

  // Whose failure the evidence shows. The line at `decisive` goes first. It adds the lines that told.
  Culprit culprit_of(Cause cause, std::vector<LogLine>& evidence, const LogLine& decisive) const;
  // With nothing but echoes: the one rank that has printed none, while all others have.
  Culprit silent_one() const;
  bool has_victims() const { return echoes_ > 0; }
  // A rank that aborted without having printed an echo.
  std::optional<LogLine> lone_abort() const;

 private:
  struct Death {
    Origin who;
    int signal;  // 0 for an exit code
    LogLine line;
  };
  struct Member {
    Origin who;
    std::string gpu;
    std::int64_t world = 0;  // the size of the group in which it has that rank
  };
  struct Log {
    Origin named;
    std::set<std::string> hosts;
    std::set<std::int64_t> ranks;
  };

  void read_member(std::string_view text, Origin who, Log& log);
  void read_death(const LogLine& line, Origin who);
  Origin completed(Origin who) const;
  Origin origin_in(const LogLine& line) const;
  bool is_victim(const Origin& who) const;
  // Of several that fit alike, only what they have in common.
  std::optional<Death> death_for(Cause cause, const Origin& who) const;
  bool has_one_rank_a_task() const;
  // The node of the one task without an echo, for launchers that never said which ranks they held.
  std::optional<std::string> host_of_silent_task() const;
  static Culprit as_culprit(const Origin& who);

  std::map<std::int64_t, Member> ranks_;
  std::map<std::int64_t, std::string> task_hosts_;
  std::map<std::int64_t, std::set<std::int64_t>> task_ranks_;
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> process_ranks_;
  std::map<std::string, Log> logs_;
  std::vector<Death> deaths_;
  std::map<std::optional<std::int64_t>, Origin>
      described_;  // by task: whom a launcher's block of lines is about
  std::set<std::int64_t> victim_ranks_;
  std::map<std::int64_t, int> victim_tasks_;  // with their echoes
  std::set<std::pair<std::string, std::int64_t>> victim_processes_;
  std::set<std::string> lost_peers_;
  std::optional<std::int64_t> missed_at_barrier_;
  std::int64_t world_ = 0;
  std::size_t echoes_ = 0;
  bool tasks_are_launchers_ = false;
};

}  // namespace kiln::diagnose
