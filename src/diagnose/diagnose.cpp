#include "diagnose/diagnose.hpp"

#include "base/json.hpp"
#include "diagnose/causes.hpp"
#include "diagnose/inquiry.hpp"
#include "diagnose/log_reader.hpp"

namespace kiln {

KILN_JSON(LogLine, line, text)

Result<Diagnosis> diagnose_file(const fs::path& file, Verdict verdict, const fs::path& folder) {
  Inquiry inquiry(verdict);
  const std::string start = folder.native() + "/";
  KILN_TRY(read_log(file, [&](std::int64_t number, std::string_view line) {
    if (folder.empty() || !contains(line, start)) return inquiry.read(number, line);
    inquiry.read(number, replace_all(std::string(line), start, ""));
  }));
  return inquiry.conclude();
}

Diagnosis diagnose_text(std::string_view text, Verdict verdict) {
  Inquiry inquiry(verdict);
  split_log(text, [&](std::int64_t number, std::string_view line) { inquiry.read(number, line); });
  return inquiry.conclude();
}

}  // namespace kiln
