#pragma once

#include "report/record/record.hpp"

namespace kiln::contribute {

// What a comment says to kiln, in a line that readers do not see.
struct ReportMark {
  std::string host;
  std::string commit;  // "unknown" when the report does not say
  std::string status;
  std::string gist;  // its id, or "none"
  std::string run;   // tells two reports of one host and commit apart

  static ReportMark of(const report::BuildRecord& record);
  // Only from the comment's first line, which no log or recipe text can reach.
  static std::optional<ReportMark> in(const std::string& body);
};

// Within GitHub's limit of 65,536 characters, however much failed. `link` is a URL, or else says why there is
// none.
std::string render_comment(const report::BuildRecord& record, const ReportMark& mark, const std::string& user,
                           const std::string& link);

}  // namespace kiln::contribute
