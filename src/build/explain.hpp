#pragma once

#include "build/record.hpp"
#include "memory/governor.hpp"

namespace kiln {

// Weighs the monitor's, the kernel's and the log's evidence. `fallback` is the cause when none names one.
Failure explain_command(const Watched& watched, const fs::path& log, std::optional<Seconds> timeout,
                        const std::string& fallback);

// For a fault that kiln met by itself.
Failure explain_error(const Error& error);

}  // namespace kiln
