#include "diagnose/log_reader.hpp"

#include <unistd.h>
#include <zlib.h>

#include <cstring>
#include <memory>

namespace kiln {
namespace {

constexpr std::size_t kLongestPart = 16 * kKiB;
constexpr std::size_t kPartOverlap = 512;  // so that a message across a cut is whole in one part
constexpr std::size_t kBlockBytes = 256 * kKiB;

class LineSplitter {
 public:
  explicit LineSplitter(const LogLineSink& sink) : sink_(sink) {}

  // Returns the unfinished last line, shorter than kLongestPart.
  std::string_view feed(std::string_view text) {
    const bool plain = text.find('\r') == text.npos && text.find('\x1b') == text.npos;
    while (true) {
      const std::size_t end = text.substr(0, kLongestPart).find('\n');
      if (end == text.npos && text.size() < kLongestPart) return text;
      const std::string_view line = text.substr(0, std::min(end, kLongestPart));
      if (!plain) {
        emit(line);
      } else if (!line.empty()) {
        sink_(number_, line);
      }
      text.remove_prefix(end == text.npos ? kLongestPart - kPartOverlap : end + 1);
      if (end != text.npos) ++number_;
    }
  }

  void emit(std::string_view line) {
    if (line.find('\x1b') != line.npos) line = without_escapes(line);
    while (!line.empty()) {
      const std::string_view part = line.substr(0, line.find('\r'));
      if (!part.empty()) sink_(number_, part);
      line.remove_prefix(std::min(part.size() + 1, line.size()));
    }
  }

 private:
  std::string_view without_escapes(std::string_view line) {
    cleaned_.clear();
    for (std::size_t at = 0; at < line.size();) {
      const std::size_t escape = std::min(line.find('\x1b', at), line.size());
      cleaned_.append(line.substr(at, escape - at));
      at = escape + 1;
      if (at >= line.size() || (line[at] != '[' && line[at] != '(')) continue;
      ++at;
      while (at < line.size() && line[at] >= ' ' && line[at] < '@') ++at;
      ++at;
    }
    return cleaned_;
  }

  const LogLineSink& sink_;
  std::int64_t number_ = 1;
  std::string cleaned_;
};

}  // namespace

Result<> read_log(const fs::path& file, const LogLineSink& sink) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> log(
      file == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(file.c_str(), "rbe"), gzclose);
  if (!log) return fail_errno("cannot open " + file.string());
  LineSplitter splitter(sink);
  std::string block(kLongestPart + kBlockBytes, '\0');
  std::string_view rest = std::string_view(block).substr(0, 0);
  while (true) {
    std::memmove(block.data(), rest.data(), rest.size());
    rest = {block.data(), rest.size()};
    // A gzip stream that was cut short, as a killed job leaves it, reads as far as it goes.
    const int count = gzread(log.get(), block.data() + rest.size(), kBlockBytes);
    if (count < 0) return fail("cannot read {}", gzerror(log.get(), nullptr));
    if (count == 0) break;
    rest = splitter.feed({block.data(), rest.size() + count});
  }
  splitter.emit(rest);
  return {};
}

void split_log(std::string_view text, const LogLineSink& sink) {
  LineSplitter splitter(sink);
  splitter.emit(splitter.feed(text));
}

}  // namespace kiln
