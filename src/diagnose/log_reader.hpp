#pragma once

#include <deque>
#include <functional>

#include "diagnose/classifier.hpp"

namespace kiln::diagnose {

struct ClassifiedLine {
  std::int64_t number;  // from 1
  std::string_view text;
  LineClassifier::Match match;
  bool near_end;  // it may be among the last lines of its log
};

// Reads logs in blocks, and classifies the blocks' lines on several threads. Its memory does not depend on
// the input. Lines come without terminal escapes. One with carriage returns, or a very long one, comes in
// several parts with the same number.
class LogReader {
 public:
  static constexpr std::size_t kLastLines = 256;
  // Gets the lines in order, a block at a time. Each log has at least one block.
  using Sink = std::function<void(std::size_t log, const std::vector<ClassifiedLine>& lines)>;

  // `folder` is taken out of the paths in each line.
  LogReader(const SiteRules& site, const fs::path& folder, Sink sink);

  // Plain or gzipped; "-" is standard input.
  Result<> add_file(std::size_t log, const fs::path& file);
  void add_text(std::size_t log, std::string_view text);
  void finish();

  LineClassifier& classifier() { return classifiers_[0]; }

 private:
  struct Block {
    std::size_t log = 0;
    std::string text;
    std::size_t size = 0;             // of what `text` holds
    std::deque<std::string> changed;  // lines that are not in `text` as they stand
    std::vector<ClassifiedLine> lines;
    std::int64_t newlines = 0;
  };
  Block& next_block(std::size_t log);
  void classify(Block& block, LineClassifier& classifier) const;

  const SiteRules& site_;
  std::string folder_;
  Sink sink_;
  std::deque<LineClassifier> classifiers_;
  std::vector<Block> blocks_;
  std::size_t filled_ = 0;
  std::size_t log_ = 0;
  std::int64_t lines_before_ = 0;  // in that log
};

}  // namespace kiln::diagnose
