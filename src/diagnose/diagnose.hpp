#pragma once

#include "base/files.hpp"
#include "base/json_fwd.hpp"

namespace kiln {

struct LogLine {
  std::int64_t line = 0;  // from 1
  std::string text;
};
KILN_DECLARE_JSON(LogLine)

struct Diagnosis {
  std::string cause;
  std::string summary;  // one line, with the sizes that the message gives, host or GPU
  std::vector<LogLine> evidence;
  std::string advice;
};

// With `failed` the caller knows that the command failed: the cause is never "none", and the commands that
// kiln echoes after "$ " are never evidence.
enum class Verdict { open, failed };

// "-" is standard input. The log may be gzipped, and of any size.
Result<Diagnosis> diagnose_file(const fs::path& file, Verdict verdict);
Diagnosis diagnose_text(std::string_view text, Verdict verdict);

// "node", "recipe" or "unclear".
std::string blame_for(const std::string& cause);

}  // namespace kiln
