#pragma once

#include "build/step/options.hpp"
#include "probes/software.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

// What to probe so that the host's Python is chosen for the whole plan, whatever of it is installed already.
void add_python_query(const recipes::Plan& plan, probes::SoftwareQuery& query);

// What a lock holds of a module's Inputs. Neither depends on what is installed.
struct InputsDigests {
  std::string whole;
  std::string own;  // without its dependencies; empty if kiln does not build it
};

struct PlannedInputs {
  // Of the Inputs that it would be built from now. It is the install's if that has these very Inputs, by
  // whichever algorithm. So it is for a module without a recipe, or another tool's, where it may be empty.
  std::string digest;
  InputsDigests digests;
  // The same by the first algorithm, which takes time. Null for a module that was read from a lock.
  std::function<InputsDigests()> first_digests;
  StringMap flags;
  StringMap loose_files;    // the content of those whose recipe gives no checksum, or several
  StringMap revisions;      // the reason for each, by its name
  bool is_current = false;  // it and all below it are installed from exactly these, with sound modules
};

// By module. `loose_files` stand in for what is neither at hand nor known from an install.
std::map<std::string, PlannedInputs> planned_inputs(const recipes::Plan& plan, const store::Store& store,
                                                    const BuildOptions& options,
                                                    const recipes::BuildChoices& choices,
                                                    const std::map<std::string, StringMap>& loose_files = {});

}  // namespace kiln::build
