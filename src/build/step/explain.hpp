#pragma once

#include "governor/memory/supervisor.hpp"
#include "report/record/record.hpp"

namespace kiln::build {

// Weighs the monitor's, the kernel's and the log's evidence. `fallback` is the cause when none names one.
report::Failure explain_command(const governor::Watched& watched, const fs::path& log,
                                std::optional<Seconds> timeout, Cause fallback,
                                diagnose::DiagnosisOptions options);

// For a fault that kiln met by itself.
report::Failure explain_error(const Error& error);

}  // namespace kiln::build
