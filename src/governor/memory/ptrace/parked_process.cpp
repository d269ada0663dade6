#include "governor/memory/ptrace/parked_process.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "governor/memory/memory_map.hpp"
#include "governor/memory/process_table.hpp"
#include "probes/limits.hpp"

namespace kiln::governor {
namespace {

constexpr std::uint64_t kPiece = 8 * kMiB;
constexpr Bytes kDiskReserve = 256 * kMiB;  // for the build's own files

// The bits of /proc/PID/pagemap.
constexpr std::uint64_t kPresent = std::uint64_t{1} << 63;
constexpr std::uint64_t kSwapped = std::uint64_t{1} << 62;
constexpr std::uint64_t kFilePage = std::uint64_t{1} << 61;
constexpr std::uint64_t kExclusive = std::uint64_t{1} << 56;

bool can_move(const Mapping& mapping) {
  // Locked, a device's, huge, watched by userfaultfd, sealed, or liable to be dropped anyway.
  for (const char* flag : {"lo", "io", "pf", "ht", "um", "uw", "ui", "sl", "dp"}) {
    if (has(mapping.flags, flag)) return false;
  }
  // Others read the command line from the first stack. A sanitizer's shadow is too wide to search.
  return !mapping.shared && mapping.anonymous >= 128 * kKiB && mapping.path != "[stack]" &&
         mapping.end - mapping.start < std::uint64_t{1024} * kGiB;
}

}  // namespace

ParkedProcess::~ParkedProcess() {
  if (!saved_.empty()) kill(pid_, SIGKILL);
}

bool ParkedProcess::is_alive() const { return read_process(pid_).value_or(ProcessSample{}).resident > 0; }

Result<> ParkedProcess::open_files() {
  const std::string status = read_value(fmt::format("/proc/{}/status", pid_));
  if (probes::kib_field(status, "VmPin").value_or(0) > 0 || lends_pages(read_memory_map(pid_, WithSizes::no)))
    return fail("a device uses its memory");
  page_map_ = KILN_TRY(open_file(fmt::format("/proc/{}/pagemap", pid_), O_RDONLY));
  memory_ = KILN_TRY(open_file(fmt::format("/proc/{}/mem", pid_), O_RDWR));
  KILN_TRY(make_dirs(folder_));
  std::string name = folder_ / "kiln-parked-XXXXXX";
  file_ = Fd(mkostemp(name.data(), O_CLOEXEC));
  if (!file_) return fail_errno("cannot make a file in " + folder_.string());
  unlink(name.c_str());
  return {};
}

void ParkedProcess::list_ranges() {
  to_move_.clear();
  for (const Mapping& mapping : read_memory_map(pid_, WithSizes::yes)) {
    if (can_move(mapping)) to_move_.push_back({mapping.start, mapping.end, mapping.writable});
  }
  listed_ = true;
}

// A large library's relocated tables are read-only, and a kernel may be set to keep them so.
bool ParkedProcess::can_write_back(std::uint64_t address) const {
  char byte = 0;
  const auto offset = static_cast<off_t>(address);
  return pread(memory_.get(), &byte, 1, offset) == 1 && pwrite(memory_.get(), &byte, 1, offset) == 1;
}

Result<> ParkedProcess::copy(Range range, Bytes offset, Way way) {
  thread_local std::vector<char> block(256 * kKiB);  // small enough to stay in the CPU's cache
  for (ssize_t count = 0; range.start < range.end; range.start += count, offset += count) {
    count = std::min(range.length(), std::ssize(block));
    const iovec local{block.data(), static_cast<std::size_t>(count)};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const iovec remote{reinterpret_cast<void*>(range.start), local.iov_len};
    errno = way == Way::out ? ENOSPC : EIO;  // for a short count
    const auto at = static_cast<off_t>(range.start);
    const auto take = [&] {
      return range.writable ? process_vm_readv(pid_, &local, 1, &remote, 1, 0)
                            : pread(memory_.get(), block.data(), count, at);
    };
    const auto give = [&] {
      return range.writable ? process_vm_writev(pid_, &local, 1, &remote, 1, 0)
                            : pwrite(memory_.get(), block.data(), count, at);
    };
    const bool whole = way == Way::out
                           ? take() == count && pwrite(file_.get(), block.data(), count, offset) == count
                           : pread(file_.get(), block.data(), count, offset) == count && give() == count;
    if (!whole)
      return fail_errno(fmt::format("cannot move its memory {} {}", way == Way::out ? "to" : "back from",
                                    folder_.string()));
  }
  return {};
}

// Saves the pages that are the process's alone. One call then drops each stretch that holds no other kind.
Result<> ParkedProcess::move_out(Range range) {
  const std::uint64_t page = getpagesize();
  std::vector<std::uint64_t> pages(range.length() / page);
  const auto length = static_cast<ssize_t>(pages.size() * sizeof pages[0]);
  if (pread(page_map_.get(), pages.data(), length,
            static_cast<off_t>(range.start / page * sizeof pages[0])) != length)
    return fail_errno("cannot read its page map");
  const auto address = [&](std::size_t index) { return range.start + index * page; };
  const auto is_own = [&](std::size_t index) {
    return (pages[index] & (kPresent | kFilePage | kExclusive)) == (kPresent | kExclusive);
  };
  const auto must_stay = [&](std::size_t index) {
    return dropper_.is_in_use(address(index)) ||
           (!is_own(index) && (pages[index] & (kPresent | kSwapped)) != 0 && (pages[index] & kFilePage) == 0);
  };
  for (std::size_t first = 0, last = 0; first < pages.size(); first = last + 1) {
    std::vector<Range> runs;
    Bytes gain = 0;
    for (last = first; last < pages.size() && !must_stay(last); ++last) {
      if (!is_own(last)) continue;
      if (runs.empty() || runs.back().end != address(last))
        runs.push_back({address(last), address(last), range.writable});
      runs.back().end += page;
      gain += static_cast<Bytes>(page);
    }
    if (gain < 32 * kKiB || (!range.writable && !can_write_back(runs.front().start))) continue;
    Bytes offset = file_size_;
    for (const Range& run : runs) KILN_TRY(copy(run, std::exchange(offset, offset + run.length()), Way::out));
    append(saved_, runs);
    file_size_ = offset;
    const auto drop = [&](const auto& /*threads*/) {
      return dropper_.drop(runs.front().start, runs.back().end - runs.front().start);
    };
    if (!KILN_TRY(tracer_.run_on(pid_, drop))) return fail("it does not stop");
  }
  return {};
}

Result<bool> ParkedProcess::move_out() {
  if (!file_) {
    if (!KILN_TRY(tracer_.run_on(pid_, [&](const auto& threads) { return dropper_.prepare(threads); }))) {
      if (seconds_since(since_) > 5) return fail("it does not stop");
      usleep(200);
      return true;
    }
    KILN_TRY(open_files());
  }
  if (!listed_) list_ranges();
  if (struct statvfs disk{};
      fstatvfs(file_.get(), &disk) == 0 && static_cast<Bytes>(disk.f_bavail * disk.f_frsize) < kDiskReserve)
    return fail("{} is nearly full", folder_.string());
  if (to_move_.empty()) return false;
  Range& range = to_move_.back();
  const Range piece{range.start, std::min(range.end, (range.start / kPiece + 1) * kPiece), range.writable};
  range.start = piece.end;
  if (range.start == range.end) to_move_.pop_back();
  KILN_TRY(move_out(piece));
  return !to_move_.empty();
}

// The last first: if a page was saved twice, the earlier copy is the true one.
Result<bool> ParkedProcess::move_in() {
  listed_ = false;
  for (Bytes moved = 0; moved < Bytes{kPiece} && !saved_.empty(); saved_.pop_back()) {
    KILN_TRY(copy(saved_.back(), file_size_ - saved_.back().length(), Way::in));
    file_size_ -= saved_.back().length();
    moved += saved_.back().length();
  }
  if (file_) std::ignore = ftruncate(file_.get(), file_size_);  // or its pages would be written for nothing
  return !saved_.empty();
}

}  // namespace kiln::governor
