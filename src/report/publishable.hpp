#pragma once

#include "base/secrets.hpp"
#include "report/record/record.hpp"

namespace kiln::report {

// The few variables that help a reader of a report; all others stay out of it.
StringMap reportable_variables(const Environment& environment);

// Every piece of text in it, masked.
BuildRecord without_secrets(const BuildRecord& record, const Secrets& secrets);

}  // namespace kiln::report
