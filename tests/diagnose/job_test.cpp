#include <doctest/doctest.h>

#include <random>

#include "diagnose/diagnose.hpp"

namespace kiln::diagnose {

namespace {

Diagnosis diagnosed(const StringMap& files, Audience audience = Audience::anyone) {
  std::vector<LogSource> logs;
  for (const auto& [name, text] : files) logs.push_back({name, text});
  return diagnose_job(logs, {.audience = audience}).value();
}

std::string blamed(const StringMap& files) {
  const Diagnosis found = diagnosed(files);
  return trim(name_of(found.cause) + " " + found.culprit.describe());
}

std::string node_of_rank(int rank) { return fmt::format("gpu{:03}", rank / 4); }

std::string greeting_of(int rank, int world) {
  return fmt::format(
      "{0}:{1}:{1} [{2}] NCCL INFO comm 0x1 rank {3} nranks {4} cudaDev {2} busId {2}b000 - Init COMPLETE\n",
      node_of_rank(rank), 900 + rank, rank % 4, rank, world);
}

std::string watchdog_of(int rank) {
  return fmt::format(
      "[E612 10:00:00.1 ProcessGroupNCCL.cpp:1] [Rank {}] Watchdog caught collective operation timeout: ran "
      "for 600001 ms\n"
      "terminate called after throwing an instance of 'c10::DistBackendError'\n",
      rank);
}

std::string labelled_by_srun(int task, const std::string& text) {
  std::string lines;
  for (const auto& line : split(text, "\n")) lines += fmt::format("{:>3}: {}\n", task, line);
  return lines;
}

}  // namespace

TEST_CASE("one_rank_among_many_echoes_is_found_in_any_layout_and_order") {
  struct Fault {
    const char* own;     // what the rank prints
    const char* ending;  // what srun says of it
    const char* cause;
  };
  const std::vector<Fault> faults{
      {"KeyError: 'label'\n", "Exited with exit code 1", "program-error"},
      {"OSError: [Errno 116] Stale file handle\n", "Exited with exit code 1", "filesystem"},
      {"RuntimeError: CUDA error: uncorrectable ECC error encountered\n", "Aborted", "gpu-fault"},
      {"torch.OutOfMemoryError: CUDA out of memory.\n", "Exited with exit code 1", "oom-gpu"},
      {"", "Segmentation fault (core dumped)", "crash"},
      {"", "Killed", "killed"},
      {"", "Out Of Memory", "oom-host"},
      {"", "", "timeout"}};
  std::mt19937 numbers(1);
  constexpr int kWorld = 64;
  for (const Fault& fault : faults) {
    const int culprit = static_cast<int>(numbers() % kWorld);
    std::string first_end = *fault.ending == 0 ? ""
                                               : fmt::format("srun: error: {}: task {}: {}\n",
                                                             node_of_rank(culprit), culprit, fault.ending);
    std::string greetings;
    Strings parts;
    std::string later_ends;
    StringMap files;
    for (int rank = 0; rank < kWorld; ++rank) {
      const std::string said = rank == culprit ? fault.own : watchdog_of(rank);
      greetings += labelled_by_srun(rank, greeting_of(rank, kWorld));
      parts.push_back(labelled_by_srun(rank, said));
      files[fmt::format("7_{}_log.err", rank)] = greeting_of(rank, kWorld) + said;
      if (rank != culprit)
        later_ends +=
            fmt::format("srun: error: {}: task {}: Aborted (core dumped)\n", node_of_rank(rank), rank);
    }
    std::shuffle(parts.begin(), parts.end(), numbers);
    files["slurm-7.out"] = first_end + later_ends;
    const std::string expected = fmt::format("{} rank {} on {}", fault.cause, culprit, node_of_rank(culprit));
    CAPTURE(expected);
    CHECK(blamed(files).starts_with(expected));
    CHECK(blamed({{"slurm-7.out", greetings.append(first_end).append(join(parts, "")).append(later_ends)}})
              .starts_with(expected));
  }
}

TEST_CASE("what_the_logs_do_not_tell_is_left_out") {
  CHECK(blamed({{"a", watchdog_of(5)}}) == "timeout");
  CHECK(blamed({{"a", watchdog_of(0) + watchdog_of(1)}}) == "timeout");
  CHECK(blamed({{"a", "srun: error: n07: tasks 0-9: Bus error\n"}}) == "crash n07");
  CHECK(blamed({{"a", "slurmstepd: error: *** JOB 3 ON n01 CANCELLED AT 2026-01-01T00:00:00 ***\n"}}) ==
        "cancelled");
  CHECK(blamed({{"a",
                 "slurmstepd: error: *** JOB 3 ON n01 CANCELLED AT 2026-01-01T00:00:00 DUE TO NODE FAILURE "
                 "***\n"}}) == "node-failure");
}

TEST_CASE("a_launchers_summary_names_the_rank") {
  CHECK(
      blamed(
          {{"a",
            "1: E0101 00:00:00.1 api.py:1] failed (exitcode: -11) local_rank: 1 (pid: 77) of binary: python\n"
            "1:   host      : n02\n1:   rank      : 9 (local_rank: 1)\n1:   exitcode  : -11 (pid: 77)\n"}}) ==
      "crash rank 9 on n02");
  CHECK(blamed(
            {{"a",
              "mpirun noticed that process rank 3 with PID 0 on node n04 exited on signal 9 (Killed).\n"}}) ==
        "killed rank 3 on n04");
  CHECK(blamed({{"a",
                 "=   RANK 0 PID 5 RUNNING AT n01\n=   KILLED BY SIGNAL: 9 (Killed)\n=   RANK 1 PID 6 "
                 "RUNNING AT n02\n=   KILLED BY SIGNAL: 11 (Segmentation fault)\n"}}) ==
        "crash rank 1 on n02");
}

TEST_CASE("launchers_that_never_named_their_ranks_give_only_the_node_that_hangs") {
  const auto log_of = [](const std::vector<int>& waiting, const std::vector<int>& listed) {
    std::string log;
    for (const int task : waiting) {
      log +=
          labelled_by_srun(task,
                           "RuntimeError: [gloo/unbound_buffer.cc:81] Timed out waiting 8000ms for recv\n"
                           "ERROR:torch.distributed.elastic:failed (exitcode: 1) local_rank: 0 (pid: 7)\n");
    }
    log += "slurmstepd-n0: error: *** JOB 1 ON n0 CANCELLED AT 2026-01-02T10:00:00 ***\n";
    for (const int task : listed) log += fmt::format("srun: error: n{0}: task {0}: Killed\n", task);
    return StringMap{{"slurm-1.out", log}};
  };
  CHECK(blamed(log_of({0, 1, 3}, {2, 3, 0, 1})) == "timeout n2");
  CHECK(blamed(log_of({0, 3}, {0, 1, 2, 3})) == "timeout");
  CHECK(blamed(log_of({0, 3}, {0, 2, 3})) == "timeout");
  CHECK(blamed(log_of({0, 1, 2, 3}, {0, 1, 2, 3})) == "timeout");
}

TEST_CASE("an_error_is_the_cause_of_a_time_limit_only_if_no_steps_followed_it") {
  const std::string error =
      "[rank1]: Traceback (most recent call last):\n[rank1]: ValueError: a bad sample\n";
  const std::string limit =
      "slurmstepd: error: *** JOB 3 ON n01 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***\n";
  CHECK(blamed({{"a", error + limit}}) == "program-error rank 1");
  CHECK(blamed({{"a", limit}, {"b", error}}) == "program-error rank 1");
  CHECK(blamed({{"a", error + "step 1 loss 3\nstep 2 loss 2\nstep 3 loss 1\n" + limit}}) == "timeout");
}

TEST_CASE("advice_names_what_the_evidence_does") {
  const StringMap advice{{"a.c:1:10: fatal error: hdf5.h: No such file or directory", "libhdf5-dev"},
                         {"/usr/bin/ld: cannot find -lz", "zlib1g-dev"},
                         {"a.f90:(.text+0x1): undefined reference to `dgemm_'", "-lopenblas"},
                         {"ImportError: x.so: undefined symbol: _ZN3c105ErrorC2Ev", "PyTorch"},
                         {"CUDA out of memory. Tried to allocate 3.06 GiB", "3.06 GiB requested"},
                         {"srun: error: Node failure on n09", "--exclude=n09"}};
  for (const auto& [log, part] : advice) {
    const std::string given = diagnosed({{"a", log}}).advice;
    CHECK_MESSAGE(contains(given, part), given);
    CHECK_FALSE(contains(given, "recipe"));
  }
  CHECK(
      contains(diagnosed({{"a", "/usr/bin/ld: cannot find -lz"}}, Audience::recipe_writer).advice, "recipe"));
}

}  // namespace kiln::diagnose
