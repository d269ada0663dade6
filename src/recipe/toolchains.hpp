#pragma once

#include "recipe/recipe.hpp"

namespace kiln {

// What a toolchain of this name is made of.
struct ToolchainKind {
  enum class Compiler { gcc, intel, nvidia, llvm };
  enum class Mpi { none, open_mpi, mpich, intel };
  enum class Maths { none, flexiblas, openblas, mkl, nvidia };

  std::string_view name;
  std::string_view below;  // the toolchains directly below it, in the order in which they are searched
  std::optional<Compiler> compiler;  // empty when kiln cannot set its variables
  Mpi mpi = Mpi::none;
  Maths maths = Maths::none;
};

// For an unknown name, one with nothing below it and no compiler.
const ToolchainKind& toolchain_kind(const Toolchain& toolchain);

// Like "the toolchain option 'loop'".
Strings unsupported_toolchain_options(const Recipe& recipe);

}  // namespace kiln
