#pragma once

#include "store/contents/tree.hpp"

namespace kiln::build {

// The name of the folder beside site-packages that the module must put on PYTHONPATH too.
inline const std::string kPthReaderFolder = "kiln-pth-reader";

// Python reads no .pth file in a folder of PYTHONPATH. Where the install has one, this adds a
// sitecustomize.py that does. Returns whether it has.
Result<bool> add_pth_readers(store::Tree& tree);

}  // namespace kiln::build
