#pragma once

#include "build/cache/entry.hpp"

namespace kiln::build {

struct Pushed {
  enum class Kind { pushed, present, left_out, failed };

  std::string module;
  Kind kind = Kind::failed;
  std::string reason;
};
KILN_NAMES(Pushed::Kind, "pushed", "present", "left_out", "failed")

struct PushOptions {
  fs::path cache;
  SigningKey key;
  Environment environment;  // before a module is loaded
};

// Adds a signed archive of that install. Any number of pushes may run at once.
Pushed push_install(const store::Store& store, const std::string& module, const probes::Facts& facts,
                    const PushOptions& options);

}  // namespace kiln::build
