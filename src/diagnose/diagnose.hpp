#pragma once

#include "base/files.hpp"
#include "base/json_fwd.hpp"
#include "diagnose/causes.hpp"

namespace kiln {

struct LogLine {
  std::int64_t line = 0;  // from 1
  std::string text;
};
KILN_DECLARE_JSON(LogLine)

struct Diagnosis {
  Cause cause = Cause::unknown;
  std::string summary;  // one line, with the sizes that the message gives, host or GPU
  std::vector<LogLine> evidence;
  std::string advice;
};

// With `failed` the caller knows that the command failed: the cause is never "none", and the commands that
// kiln echoes after "$ " are never evidence.
enum class Verdict { open, failed };

// "-" is standard input. The log may be gzipped, and of any size.
// Paths in `folder` lose that part, which would crowd out the message.
Result<Diagnosis> diagnose_file(const fs::path& file, Verdict verdict, const fs::path& folder = {});
Diagnosis diagnose_text(std::string_view text, Verdict verdict);

}  // namespace kiln
