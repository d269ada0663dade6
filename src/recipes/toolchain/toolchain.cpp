#include "recipes/toolchain/toolchain.hpp"

#include "base/version.hpp"

namespace kiln::recipes {

const ToolchainKind& toolchain_kind(const Toolchain& toolchain) {
  using C = ToolchainKind::Compiler;
  using M = ToolchainKind::Mpi;
  using B = ToolchainKind::Maths;
  static const std::vector<ToolchainKind> table{
      {"GCCcore", "", C::gcc},
      {"GCC", "GCCcore", C::gcc},
      {"gompi", "GCC", C::gcc, M::open_mpi},
      {"gmpich", "GCC", C::gcc, M::mpich},
      {"gimpi", "GCC", C::gcc, M::intel},
      {"gfbf", "GCC", C::gcc, M::none, B::flexiblas},
      {"golf", "GCC", C::gcc, M::none, B::openblas},
      {"gmkl", "GCC", C::gcc, M::none, B::mkl},
      {"foss", "gompi golf gfbf", C::gcc, M::open_mpi, B::flexiblas},
      {"gofbf", "gompi", C::gcc, M::open_mpi, B::flexiblas},
      {"goolf", "gompi golf", C::gcc, M::open_mpi, B::openblas},
      {"gomkl", "gompi gmkl", C::gcc, M::open_mpi, B::mkl},
      {"gimkl", "gimpi gmkl", C::gcc, M::intel, B::mkl},
      {"gmpflf", "gmpich gfbf", C::gcc, M::mpich, B::flexiblas},
      {"gcccuda", "GCC"},
      {"gompic", "gcccuda"},
      {"golfc", "gcccuda golf"},
      {"fosscuda", "gompic golfc"},
      {"intel-compilers", "GCCcore", C::intel},
      {"iccifort", "GCCcore", C::intel},
      {"iimpi", "intel-compilers iccifort", C::intel, M::intel},
      {"iompi", "intel-compilers iccifort", C::intel, M::open_mpi},
      {"iimkl", "intel-compilers iccifort", C::intel, M::none, B::mkl},
      {"intel", "iimpi iimkl", C::intel, M::intel, B::mkl},
      {"iomkl", "iompi iimkl", C::intel, M::open_mpi, B::mkl},
      {"nvidia-compilers", "GCCcore", C::nvidia},
      {"NVHPC", "nvidia-compilers", C::nvidia, M::open_mpi, B::nvidia},
      {"nvompi", "NVHPC nvidia-compilers", C::nvidia, M::open_mpi},
      {"nvofbf", "nvompi", C::nvidia, M::open_mpi, B::flexiblas},
      {"llvm-compilers", "GCCcore", C::llvm},
      {"lompi", "llvm-compilers", C::llvm, M::open_mpi},
      {"lmpich", "llvm-compilers", C::llvm, M::mpich},
      {"lfbf", "llvm-compilers", C::llvm, M::none, B::flexiblas},
      {"lfoss", "lompi lfbf", C::llvm, M::open_mpi, B::flexiblas},
      {"lmpflf", "lmpich lfbf", C::llvm, M::mpich, B::flexiblas},
      {"rocm-compilers", "GCCcore"},
      {"rompi", "rocm-compilers"},
  };
  static const ToolchainKind only_compilers{"NVHPC", "GCCcore", C::nvidia};
  static const ToolchainKind with_openblas{"foss", "gompi golf", C::gcc, M::open_mpi, B::openblas};
  static const ToolchainKind unknown;
  if (toolchain.name == "NVHPC" && compare_versions(toolchain.version, "25") < 0) return only_compilers;
  if (toolchain.name == "foss" && compare_versions(toolchain.version, "2021") < 0) return with_openblas;
  const auto found = std::find_if(table.begin(), table.end(),
                                  [&](const ToolchainKind& kind) { return kind.name == toolchain.name; });
  return found == table.end() ? unknown : *found;
}

}  // namespace kiln::recipes
