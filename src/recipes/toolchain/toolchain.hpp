#pragma once

#include "base/names.hpp"
#include "base/value.hpp"

namespace kiln::recipes {

struct Toolchain {
  std::string name = "system";
  std::string version = "system";

  bool is_system() const { return lower(name) == "system"; }
  // "-foss-2024a" as it stands in a module's version; empty for the system's.
  std::string label() const { return is_system() ? "" : "-" + name + "-" + version; }
  std::string module() const { return name + "/" + version; }
  bool operator==(const Toolchain&) const = default;
};

enum class ToolchainOption {
  cstd,
  debug,
  defaultopt,
  defaultprec,
  extra_cflags,
  extra_cxxflags,
  extra_f90flags,
  extra_fcflags,
  extra_fflags,
  i8,
  ieee,
  loose,
  lowopt,
  noopt,
  oneapi,
  oneapi_c_cxx,
  oneapi_fortran,
  openmp,
  opt,
  optarch,
  pic,
  precise,
  r8,
  rpath,
  shared,
  statically,
  strict,
  unroll,
  usempi,
  vectorize,
  verbose,
  veryloose
};
KILN_NAMES(ToolchainOption, "cstd", "debug", "defaultopt", "defaultprec", "extra_cflags", "extra_cxxflags",
           "extra_f90flags", "extra_fcflags", "extra_fflags", "i8", "ieee", "loose", "lowopt", "noopt",
           "oneapi", "oneapi_c_cxx", "oneapi_fortran", "openmp", "opt", "optarch", "pic", "precise", "r8",
           "rpath", "shared", "static", "strict", "unroll", "usempi", "vectorize", "verbose", "veryloose")

// A recipe's `toolchainopts`.
struct ToolchainOptions {
  std::map<ToolchainOption, std::string> stated;

  std::string text(ToolchainOption option) const { return stated.contains(option) ? stated.at(option) : ""; }
  std::optional<bool> flag(ToolchainOption option) const { return Value::of(text(option)).as_bool(); }
  bool on(ToolchainOption option) const { return flag(option).value_or(false); }
};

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
KILN_NAMES(ToolchainKind::Compiler, "gcc", "intel", "nvidia", "llvm")
KILN_NAMES(ToolchainKind::Mpi, "", "OpenMPI", "MPICH", "impi")
KILN_NAMES(ToolchainKind::Maths, "", "FlexiBLAS", "OpenBLAS", "imkl", "NVHPC")

// For an unknown name, one with nothing below it and no compiler.
const ToolchainKind& toolchain_kind(const Toolchain& toolchain);

}  // namespace kiln::recipes
