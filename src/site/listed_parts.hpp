#pragma once

#include "site/described.hpp"

namespace kiln::site {

// What the keys of a kept recipe say that its install holds. A recipe that is itself a package comes first,
// with the role `package`. Any easyblock will do, also one that kiln lacks.
std::vector<Contained> parts_listed_in(const Value& recipe);

}  // namespace kiln::site
