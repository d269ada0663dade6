#pragma once

#include "base/value.hpp"
#include "recipes/recipe/parameter.hpp"

namespace kiln::recipes {

// A decision that one of kiln's own parts now builds something else, in a way that is worth a rebuild.
struct Revision {
  std::string subject;  // "OpenBLAS's easyblock", "the RPATH wrapper"
  int number = 0;
  Stage reaches = Stage::sources;
  std::string reason;  // follows the subject: "now checks the BLAS tests"
};

// Every part starts at revision 1, which needs no reason. So these are its revisions from 2 on.
using Revisions = std::vector<Revision>;

// Reads the keys `revision` and `reasons` of `keys`.
Revisions read_revisions(const Value& keys, const std::string& subject, Problems& problems);

inline std::string easyblock_as_subject(const std::string& name) { return name + "'s easyblock"; }

// Those of the parts that are no easyblock files, from recipes/revisions.yaml.
struct BuiltInRevisions {
  std::map<std::string, Revisions> easyblocks;
  Revisions toolchain_tables;
  Revisions rpath_wrapper;
  Problems problems;

  static BuiltInRevisions read(const fs::path& file);
};

}  // namespace kiln::recipes
