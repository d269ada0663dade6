#pragma once

// What a program's name says about it.

#include <string_view>

#include "governor/launcher/protocol.hpp"

namespace kiln::governor::launcher {

Role role_of(std::string_view name, char* const* argv);

// A compiler whose files follow from its command line, as GCC's do.
bool has_known_outputs(std::string_view name);
// LLVM takes tens of MiB and milliseconds to load, so such a compiler waits before it is loaded.
bool is_slow_to_load(std::string_view name);
// A compiler's own stage, which starts nothing that asks for admission.
bool is_compiler_stage(std::string_view name);
// Whether the file is a cache or a dispatcher. That may go by a compiler's name, and the real one follows.
bool is_go_between(const char* path);

}  // namespace kiln::governor::launcher
