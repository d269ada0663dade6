#pragma once

#include "report/record/record.hpp"

namespace kiln::report {

std::string render_markdown(const BuildRecord& record);

// One line in which nothing is markup, a link, a mention or HTML.
std::string markdown_text(const std::string& text);
// A code block that its content cannot close.
std::string markdown_block(const std::string& text);

std::string evidence_text(const Failure& failure);

}  // namespace kiln::report
