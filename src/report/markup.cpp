#include "report/markup.hpp"

#include <fmt/core.h>

namespace kiln::report {
namespace {

constexpr const char* kPageStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin: 0; } h2 { margin: 2rem 0 .5rem; font-size: 1.2rem; } p { margin: .3rem 0; overflow-wrap: anywhere; }
.verdict { border-left: .5rem solid; padding: .6rem 1rem; background: #f6f8fa; }
.verdict p { color: #1f2328; }
.success, .passed > :first-child, .installed > :first-child { color: #1a7f37; }
.failed { color: #cf222e; } tr.success { color: inherit; } tr.success > :first-child { color: #1a7f37; }
.skipped, .note { color: #59636e; } .warning, .unknown { color: #9a6700; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .25rem .8rem .25rem 0; border-bottom: 1px solid #d1d9e0; }
td.long { overflow-wrap: anywhere; } td:not(.long) { white-space: nowrap; }
pre { background: #f6f8fa; padding: .6rem; overflow-x: auto; font-size: 13px; }
summary { cursor: pointer; margin: .5rem 0; }
)";

}  // namespace

std::string markup_text(const std::string& text) {
  std::string escaped = replace_all(printable(text, 1 << 16), "&", "&amp;");
  // The last two are not characters in XML.
  for (const auto& [special, entity] :
       StringMap{{"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"\uFFFE", ""}, {"\uFFFF", ""}}) {
    escaped = replace_all(std::move(escaped), special, entity);
  }
  return escaped;
}

std::string html_table(const Strings& heading, const std::vector<Strings>& rows) {
  static const Strings statuses{"success", "installed", "passed", "failed", "skipped", "warning", "unknown"};
  std::string html = "<table>\n<tr>";
  for (const auto& cell : heading) html += "<th>" + markup_text(cell) + "</th>";
  for (const auto& row : rows) {
    html +=
        has(statuses, lower(row[0])) ? fmt::format("</tr>\n<tr class=\"{}\">", lower(row[0])) : "</tr>\n<tr>";
    for (const auto& cell : row)
      html += fmt::format("<td{}>{}</td>", cell.size() > 30 ? " class=\"long\"" : "", markup_text(cell));
  }
  return html + "</tr>\n</table>\n";
}

std::string html_page(const std::string& title, const std::string& body) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{}</title>\n<style>{}</style>\n<body>\n{}</body>\n</html>\n",
      markup_text(title), kPageStyle, body);
}

}  // namespace kiln::report
