#pragma once

#include "probes/check/finding.hpp"
#include "probes/facts.hpp"
#include "store/store.hpp"

namespace kiln::store {

struct VerifyOptions {
  Environment environment;            // before the module is loaded
  Strings cuda_compute_capabilities;  // otherwise those that it was built for, and the node's
};

// Whether an install is as kiln left it, and can run on the node that `facts` describes.
probes::Findings verify_install(const Store& store, const std::string& module, const probes::Facts& facts,
                                const VerifyOptions& options);

}  // namespace kiln::store
