#include "report/files.hpp"

#include "base/json.hpp"
#include "report/markdown.hpp"

namespace kiln {

Result<> write_reports(const BuildRecord& record, const fs::path& dir) {
  KILN_TRY(save_document(dir / "report.json", record));
  return write_file(dir / "report.md", render_markdown(record));
}

}  // namespace kiln
