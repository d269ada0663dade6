#pragma once

#include "record/record.hpp"

namespace kiln {

// Writes report.json and its renderings.
Result<> write_reports(const BuildRecord& record, const fs::path& dir);

}  // namespace kiln
