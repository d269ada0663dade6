#include "report/files.hpp"

#include "base/json.hpp"
#include "report/html.hpp"
#include "report/junit.hpp"
#include "report/markdown.hpp"

namespace kiln::report {

Result<> write_reports(const BuildRecord& record, const fs::path& dir, ChosenBy chosen_by) {
  const auto save = [&](const char* name, const std::string& text) {
    return chosen_by == ChosenBy::user ? write_user_file(dir / name, text) : write_file(dir / name, text);
  };
  KILN_TRY(save("report.json", document_text(record)));
  KILN_TRY(save("report.html", render_html(record)));
  KILN_TRY(save("junit.xml", render_junit(record)));
  return save("report.md", render_markdown(record));
}

}  // namespace kiln::report
