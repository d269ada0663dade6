#pragma once

#include "base/text.hpp"

namespace kiln::report {

// Text for the content or a quoted attribute of HTML, SVG or XML.
std::string markup_text(const std::string& text);

// A table whose cells are text. A row whose first cell is a status, like "failed", gets it as its class.
std::string html_table(const Strings& heading, const std::vector<Strings>& rows);

// A whole page that loads nothing from elsewhere.
std::string html_page(const std::string& title, const std::string& body);

}  // namespace kiln::report
