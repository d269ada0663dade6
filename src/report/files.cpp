#include "report/files.hpp"

#include "base/json.hpp"
#include "report/html.hpp"
#include "report/junit.hpp"
#include "report/markdown.hpp"

namespace kiln {

Result<> write_reports(const BuildRecord& record, const fs::path& dir) {
  KILN_TRY(save_document(dir / "report.json", record));
  KILN_TRY(write_file(dir / "report.html", render_html(record)));
  KILN_TRY(write_file(dir / "junit.xml", render_junit(record)));
  return write_file(dir / "report.md", render_markdown(record));
}

}  // namespace kiln
