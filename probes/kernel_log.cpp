#include "probes/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>

#include "base/pattern.hpp"
#include "probes/kernel_events.hpp"

namespace kiln::probes {
namespace {

// A program can write to the kernel's log and to syslog, but not with the kernel's facility or tag.
bool is_from_a_program(std::string_view line) {
  static const Pattern record(R"(^(?:(\d+),\d+,\d+,|<(\d+)>))");
  static const Pattern decoded(R"(^(?:user|daemon|auth|authpriv|syslog|local\d) *: *\w+ *:)");
  static const Pattern tagged(
      R"(^(?:\S+ +\d+ [\d:.]+|\d{4}-\d\d-\d\dT\S+) [\w.-]+ (?:[\w./@-]+\[\d+\]|sudo|logger|root): )");
  const Strings priority = record.groups(line);
  return priority.empty() ? decoded.found_in(line) || tagged.found_in(line)
                          : parse_integer(priority[1] + priority[2]) >= 8;
}

Result<> read_ring(const fs::path& file, EventReader& reader, KernelLog& log) {
  const auto ring = open_file(file, O_RDONLY | O_NONBLOCK);
  if (!ring) return fail("{}; run as root, or give --kernel-log FILE", ring.error().message);
  std::array<char, 8192> buffer;
  for (bool first = true;; first = false) {
    const ssize_t length = read(ring->get(), buffer.data(), buffer.size());
    if (length < 0 && (errno == EPIPE || errno == EINTR))
      continue;  // EPIPE: lines were overwritten meanwhile
    if (length < 0 && errno != EAGAIN) return fail_errno(file);
    if (length <= 0) return first ? Result<>(fail("{} gives no line", file.string())) : Result<>();
    // PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT, and then lines of properties.
    std::string_view record(buffer.data(), length);
    record = record.substr(0, record.find('\n'));
    const Strings head = split(record.substr(0, record.find(';')), ",");
    if (head.size() < 3) continue;
    log.wrapped = log.wrapped || (first && head[1] != "0");
    if (parse_integer(head[0]) < 8)
      reader.read(replace_all(std::string(record), "\\x0a", " "), log.boot + ":" + head[1]);
  }
}

Result<> read_saved_log(const fs::path& file, EventReader& reader) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input(gzopen(file.c_str(), "rbe"), gzclose);
  if (!input) return fail_errno(file);
  std::array<char, 16384> buffer;
  std::size_t lines = 0;
  std::size_t bytes = 0;
  bool empty = true;
  while (gzgets(input.get(), buffer.data(), buffer.size()) != nullptr) {
    const std::string_view line(buffer.data());
    bytes += line.size();
    // What dmesg and journalctl print in place of a log.
    if (lines == 0 && (line.starts_with("dmesg: ") || line.starts_with("Hint: You are")))
      return fail("{}: it says '{}'", file.string(), printable(trim(line)));
    if (line.starts_with("-- ") && !line.starts_with("-- Boot") && !line.starts_with("-- Reboot")) continue;
    empty = empty && trim(line).empty();
    if (!is_from_a_program(line))
      reader.read(line, fmt::format("{}:{:x}", ++lines,
                                    crc32(0, reinterpret_cast<const Bytef*>(line.data()), line.size())));
  }
  int error = Z_OK;
  if (const char* message = gzerror(input.get(), &error); error != Z_OK) return fail("{}", message);
  // A line ends at its first NUL, so another encoding or a journal's own format leaves next to nothing.
  if (empty || bytes < static_cast<std::size_t>(gztell(input.get())) * 2 / 3)
    return fail("{}: {}", file.string(), empty ? "it is empty" : "it is not text in UTF-8");
  return {};
}

}  // namespace

void read_kernel_log(const Host& host, Facts& facts) {
  const bool from_ring = host.kernel_log.empty() && host.live();
  EventReader reader;
  KernelLog log{.error = "", .boot = from_ring ? read_value("/proc/sys/kernel/random/boot_id") : ""};
  const Result<> read =
      from_ring ? read_ring("/dev/kmsg", reader, log)
                : read_saved_log(host.kernel_log.empty() ? host.at("/dev/kmsg") : host.kernel_log, reader);
  if (!read) log.error = read.error().message;
  facts.kernel_log = log;
  facts.events = reader.events();
}

}  // namespace kiln::probes
