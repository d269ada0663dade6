#include "diagnose/log_reader.hpp"

#include <unistd.h>
#include <zlib.h>

#include <atomic>
#include <thread>

namespace kiln::diagnose {
namespace {

constexpr std::size_t kLongestPart = 16 * kKiB;
constexpr std::size_t kPartOverlap = 512;  // so that a message across a cut is whole in one part
constexpr std::size_t kBlockBytes = 256 * kKiB;
constexpr std::size_t kBlocksAtOnce = 24;
constexpr std::size_t kMostReaders = 3;

std::string without_escapes(std::string_view line) {
  std::string cleaned;
  for (std::size_t at = 0; at < line.size();) {
    const std::size_t escape = std::min(line.find('\x1b', at), line.size());
    cleaned.append(line.substr(at, escape - at));
    at = escape + 1;
    if (at >= line.size() || (line[at] != '[' && line[at] != '(')) continue;
    ++at;
    while (at < line.size() && line[at] >= ' ' && line[at] < '@') ++at;
    ++at;
  }
  return cleaned;
}

}  // namespace

LogReader::LogReader(const SiteRules& site, const fs::path& folder, Sink sink)
    : site_(site),
      folder_(folder.empty() ? "" : folder.native() + "/"),
      sink_(std::move(sink)),
      blocks_(kBlocksAtOnce) {
  classifiers_.emplace_back(site);
}

LogReader::Block& LogReader::next_block(std::size_t log) {
  if (filled_ == blocks_.size()) finish();
  Block& block = blocks_[filled_++];
  block.log = log;
  block.size = 0;
  return block;
}

void LogReader::add_text(std::size_t log, std::string_view text) {
  Block& block = next_block(log);
  block.text = text;
  block.size = text.size();
}

Result<> LogReader::add_file(std::size_t log, const fs::path& file) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input(
      file == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(file.c_str(), "rbe"), gzclose);
  if (!input) return fail_errno("cannot open " + file.string());
  for (std::string rest;;) {
    Block& block = next_block(log);
    block.text.resize(kLongestPart + kBlockBytes);
    rest.copy(block.text.data(), rest.size());
    // A gzip stream that was cut short, as a killed job leaves it, reads as far as it goes.
    const int count = gzread(input.get(), block.text.data() + rest.size(), kBlockBytes);
    if (count < 0) return fail("cannot read {}", gzerror(input.get(), nullptr));
    const std::string_view all(block.text.data(), rest.size() + count);
    block.size = all.size();
    if (static_cast<std::size_t>(count) < kBlockBytes) return {};
    const std::size_t whole_lines = all.rfind('\n') + 1;
    const bool cut_in_line = all.size() - whole_lines >= kLongestPart;
    if (!cut_in_line) block.size = whole_lines;
    rest = all.substr(cut_in_line ? all.size() - kPartOverlap : whole_lines);
  }
}

void LogReader::classify(Block& block, LineClassifier& classifier) const {
  std::string_view text(block.text.data(), block.size);
  const bool plain = text.find('\r') == text.npos && text.find('\x1b') == text.npos &&
                     (folder_.empty() || !contains(text, folder_));
  block.lines.clear();
  block.changed.clear();
  block.newlines = 0;
  while (!text.empty()) {
    const std::size_t end = text.substr(0, kLongestPart).find('\n');
    std::string_view line = text.substr(0, std::min(end, kLongestPart));
    text.remove_prefix(end != text.npos              ? end + 1
                       : text.size() <= kLongestPart ? text.size()
                                                     : kLongestPart - kPartOverlap);
    if (!plain && contains(line, "\x1b")) line = block.changed.emplace_back(without_escapes(line));
    if (!plain && !folder_.empty() && contains(line, folder_))
      line = block.changed.emplace_back(replace_all(std::string(line), folder_, ""));
    while (!line.empty()) {
      const std::string_view part = plain ? line : line.substr(0, line.find('\r'));
      if (!part.empty()) block.lines.push_back({block.newlines + 1, part, classifier.classify(part), false});
      line.remove_prefix(std::min(part.size() + 1, line.size()));
    }
    if (end != text.npos) ++block.newlines;
  }
  for (std::size_t i = block.lines.size() - std::min(block.lines.size(), kLastLines); i < block.lines.size();
       ++i)
    block.lines[i].near_end = true;
}

void LogReader::finish() {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](LineClassifier& classifier) {
    for (std::size_t i = next++; i < filled_; i = next++) classify(blocks_[i], classifier);
  };
  const std::size_t readers =
      filled_ < blocks_.size()
          ? 1
          : std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, kMostReaders);
  while (classifiers_.size() < readers) classifiers_.emplace_back(site_);
  std::vector<std::jthread> others;
  try {
    for (std::size_t i = 1; i < readers; ++i) others.emplace_back(work, std::ref(classifiers_[i]));
  } catch (const std::system_error&) {
    // At the limit on processes, this thread does it all.
  }
  work(classifiers_[0]);
  others.clear();
  for (std::size_t i = 0; i < filled_; ++i) {
    Block& block = blocks_[i];
    if (std::exchange(log_, block.log) != block.log) lines_before_ = 0;
    for (ClassifiedLine& line : block.lines) line.number += lines_before_;
    lines_before_ += block.newlines;
    sink_(block.log, block.lines);
  }
  filled_ = 0;
}

}  // namespace kiln::diagnose
