#pragma once

#include "build/record.hpp"

namespace kiln {

// Writes report.json and its renderings.
Result<> write_reports(const BuildRecord& record, const fs::path& dir);

}  // namespace kiln
