#pragma once

#include "report/record/record.hpp"

namespace kiln::report {

// Who chose a folder. Links are followed only in one that the user has named.
enum class ChosenBy { kiln, user };

inline const Strings kReportFiles{"report.json", "report.html", "junit.xml", "report.md"};

// Writes report.json and its renderings.
Result<> write_reports(const BuildRecord& record, const fs::path& dir, ChosenBy chosen_by = ChosenBy::kiln);

}  // namespace kiln::report
