#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "governor/memory/memory_map.hpp"
#include "governor/memory/process_table.hpp"
#include "governor/memory/ptrace/parked_process.hpp"

namespace kiln::governor {

namespace {

constexpr std::size_t kWordsHeld = 24 * kMiB / sizeof(std::uint64_t);

// Threads that count through their memory, under a hail of signals, while one more waits in read(). It exits
// 0 when the pipe closes, unless a word was wrong or the read was cut short.
[[noreturn]] void count_and_check(int until, int ready) {
  std::signal(SIGALRM, [](int) {});
  const itimerval often{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);
  std::atomic<int> filled = 0;
  std::array<std::atomic<std::uint64_t>, 2> rounds{};
  for (auto& round : rounds) {
    std::thread([&] {
      std::vector<std::uint64_t> words(kWordsHeld, 1);
      if (++filled == 2) close(ready);
      for (round = 1;; ++round) {
        for (std::size_t at = 0; at < words.size(); at += 128) {
          if (words[at]++ != round) _exit(1);
        }
      }
    }).detach();
  }
  char byte = 0;
  const bool ended = read(until, &byte, 1) == 0;
  for (const auto& round : rounds) {  // so that each thread checks all its words once more
    for (const std::uint64_t enough = round + 2; round < enough;) usleep(1000);
  }
  _exit(ended ? 0 : 2);
}

struct Counter {
  Counter() {
    Pipe until = Pipe::open().value();
    Pipe ready = Pipe::open().value();
    if ((pid = fork()) == 0) {
      until.write = Fd();
      count_and_check(until.read.get(), ready.write.get());
    }
    ready.write = Fd();
    (void)read_all(ready.read, 1);
    alive = std::move(until.write);
  }
  Bytes size() const { return read_process(pid).value().size; }
  int status() {
    alive = Fd();
    int status = -1;
    return waitpid(pid, &status, 0) == pid ? status : -1;
  }
  int pid = 0;
  Fd alive;
};

constexpr std::size_t kTransferred = 4 * kMiB;
using LargeCall = std::function<ssize_t(char* data, int socket)>;

// Repeats the call until the pipe closes. What it sends must be the numbers in `data`, which a thread checks.
[[noreturn]] void transfer_and_check(const LargeCall& call, int until, int verdict) {
  std::vector<char> data(kTransferred);
  for (std::size_t at = 0; at < data.size(); ++at) data[at] = static_cast<char>(at % 127);
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  std::thread([&] {
    std::array<char, 4096> block{};
    for (std::size_t at = 0;;) {
      const ssize_t count = read(ends[1], block.data(), block.size());
      if (block[0] != static_cast<char>(at % kTransferred % 127)) _exit(1);
      at += count;
    }
  }).detach();
  fcntl(until, F_SETFL, O_NONBLOCK);
  for (char byte = 0; read(until, &byte, 1) != 0;) {
    if (call(data.data(), ends[0]) != kTransferred) _exit(1);
  }
  _exit(write(verdict, "whole", 5) == 5 ? 0 : 1);
}

}  // namespace

TEST_CASE("a_large_transfer_is_whole_however_often_it_is_paused" * doctest::skip(!PageDropper::possible())) {
  const Fd random = open_file("/dev/urandom", O_RDONLY).value();
  const auto halves = [](char* data) {
    return std::array<iovec, 2>{{{data, 1000}, {data + 1000, kTransferred - 1000}}};
  };
  const std::map<std::string, LargeCall> calls{
      {"read", [&](char* data, int) { return read(random.get(), data, kTransferred); }},
      {"pread", [&](char* data, int) { return pread(random.get(), data, kTransferred, 0); }},
      {"readv", [&](char* data, int) { return readv(random.get(), halves(data).data(), 2); }},
      {"getrandom", [](char* data, int) { return syscall(SYS_getrandom, data, kTransferred, 0); }},
      {"send", [](char* data, int socket) { return send(socket, data, kTransferred, 0); }},
      {"sendmsg",
       [&](char* data, int socket) {
         auto pieces = halves(data);
         const msghdr message{.msg_iov = pieces.data(), .msg_iovlen = 2};
         return sendmsg(socket, &message, 0);
       }},
      {"sendfile", [](char* data, int socket) {
         static const int file = memfd_create("data", 0);
         static const ssize_t length = write(file, data, kTransferred);
         off_t start = 0;
         return sendfile(socket, file, &start, length);
       }}};
  for (const auto& entry : calls) {
    INFO(entry.first);
    Pipe until = Pipe::open().value();
    Pipe verdict = Pipe::open().value();
    const int pid = fork();
    if (pid == 0) {
      until.write = Fd();
      transfer_and_check(entry.second, until.read.get(), verdict.write.get());
    }
    verdict.write = Fd();
    {
      Tracer tracer;
      for (int turn = 0; turn < 25; ++turn) {
        tracer.want({pid});
        while (!tracer.run_on(pid, [](const auto&) { return Result<>(); }).value_or(true)) usleep(100);
        tracer.want({});
        usleep(2000);
      }
      until.write = Fd();
      CHECK(read_all(verdict.read, 9).value() == "whole");
    }
    waitpid(pid, nullptr, 0);
  }
}

TEST_CASE("a_parked_process_gives_up_its_memory_and_gets_all_of_it_back" *
          doctest::skip(!PageDropper::possible())) {
  Counter counter;
  Tracer tracer;
  std::mt19937 random(1);
  for (int turn = 0; turn < 12; ++turn) {
    tracer.want({counter.pid});
    {
      ParkedProcess parked(counter.pid, "/var/tmp", tracer);
      const Bytes before = counter.size();
      while (!parked.holds_any()) parked.move_out().value();
      // The direction may change after any piece, and a SIGCONT must not set it going.
      for (int piece = 0; piece < turn; ++piece)
        (random() % 2 == 0 ? parked.move_out() : parked.move_in()).value();
      kill(counter.pid, turn % 2 == 0 ? SIGCONT : SIGSTOP);
      while (parked.move_out().value()) continue;
      CHECK(before - counter.size() > 46 * kMiB);
      while (parked.move_in().value()) continue;
    }
    tracer.want({});
    kill(counter.pid, SIGCONT);
    usleep(5000);
  }
  CHECK(counter.status() == 0);
}

TEST_CASE("a_process_whose_memory_is_missing_never_runs" * doctest::skip(!PageDropper::possible())) {
  Counter counter;
  Tracer tracer;
  tracer.want({counter.pid});
  for (ParkedProcess parked(counter.pid, "/var/tmp", tracer); !parked.holds_any();) parked.move_out().value();
  for (int i = 0; i < 30'000 && kill(counter.pid, 0) == 0; ++i) usleep(10'000);
  CHECK(kill(counter.pid, 0) != 0);
}

TEST_CASE("a_folder_that_cannot_be_written_costs_the_process_nothing" *
          doctest::skip(!PageDropper::possible())) {
  Counter counter;
  Tracer tracer;
  tracer.want({counter.pid});
  {
    ParkedProcess parked(counter.pid, "/proc/nowhere", tracer);
    Result<bool> more = true;
    while (more.value_or(false)) more = parked.move_out();
    CHECK(contains(more.error().message, "/proc/nowhere"));
  }
  tracer.want({});
  CHECK(counter.status() == 0);
}

TEST_CASE("the_charge_leaves_out_files_and_divides_what_is_shared") {
  const MemoryMap map = parse_memory_map(R"(1000-2000 r--p 00000000 fe:00 12    /usr/lib/big archive.a
Pss:  9000 kB
Anonymous:  0 kB
2000-3000 rw-p 00000000 00:00 0    [heap]
Pss:  100 kB
Anonymous:  400 kB
VmFlags: rd wr lo
3000-4000 rw-s 00000000 00:01 7    /dev/zero (deleted)
Pss:  20 kB
4000-5000 rw-s 00000000 00:02 8    /dev/shm/build/out
Pss:  3 kB
)");
  CHECK((map.at(0).path == "/usr/lib/big archive.a" && map.at(1).flags.back() == "lo"));
  CHECK(charged_share(map, {}) == 123 * kKiB);
  CHECK(charged_share(map, {"/dev/shm/build"}) == 120 * kKiB);
}

TEST_CASE("ranks_and_gpu_programs_are_not_paused_by_themselves") {
  const auto mapping = [](const std::string& rest) { return parse_memory_map("1000-2000 " + rest); };
  CHECK(works_in_step(mapping("r-xp 0 0:0 1 /opt/lib/libmpi.so.40")));
  CHECK(works_in_step(mapping("rw-s 0 0:0 1 /dev/shm/vader_segment.0")));
  CHECK(!lends_pages(mapping("rw-s 0 0:0 1 /dev/shm/vader_segment.0")));
  CHECK(lends_pages(mapping("rw-s 0 0:0 1 /dev/nvidiactl")));
  CHECK(lends_pages(mapping("rw-s 0 0:0 1 anon_inode:[io_uring]")));
  CHECK(!works_in_step(mapping("rw-s 0 0:0 1 /dev/shm/sem.abc (deleted)")));
  CHECK(!works_in_step(mapping("rw-s 0 0:0 1 /tmp/hsperfdata_me/12")));
}

}  // namespace kiln::governor
