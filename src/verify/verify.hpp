#pragma once

#include "check/finding.hpp"
#include "probes/facts.hpp"
#include "store/store.hpp"

namespace kiln {

struct VerifyOptions {
  Environment environment;            // before the module is loaded
  Strings cuda_compute_capabilities;  // otherwise those that it was built for, and the node's
};

// Whether an install is as kiln left it, and can run on the node that `facts` describes.
Findings verify_install(const Store& store, const std::string& module, const Facts& facts,
                        const VerifyOptions& options);

}  // namespace kiln
