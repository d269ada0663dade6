#include "diagnose/diagnose.hpp"

#include "base/json.hpp"
#include "diagnose/causes.hpp"
#include "diagnose/inquiry.hpp"
#include "diagnose/log_reader.hpp"

namespace kiln {

KILN_JSON(LogLine, line, text)

Result<Diagnosis> diagnose_file(const fs::path& file, Verdict verdict) {
  Inquiry inquiry(verdict);
  KILN_TRY(read_log(file, [&](std::int64_t number, std::string_view line) { inquiry.read(number, line); }));
  return inquiry.conclude();
}

Diagnosis diagnose_text(std::string_view text, Verdict verdict) {
  Inquiry inquiry(verdict);
  split_log(text, [&](std::int64_t number, std::string_view line) { inquiry.read(number, line); });
  return inquiry.conclude();
}

std::string blame_for(const std::string& cause) { return std::string(cause_named(cause).blame); }

}  // namespace kiln
