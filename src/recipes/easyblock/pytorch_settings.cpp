#include "recipes/easyblock/pytorch_settings.hpp"

#include "base/pattern.hpp"

namespace kiln::recipes {
namespace {

// PyTorch's name for each library, and the one that its summary shows.
struct BlasKind {
  std::string_view software;
  std::string_view setting;
  std::string_view reported;
};
constexpr BlasKind kBlasKinds[] = {{"imkl", "MKL", "mkl"},
                                   {"FlexiBLAS", "FlexiBLAS", "flexi"},
                                   {"OpenBLAS", "OpenBLAS", "open"},
                                   {"BLIS", "BLIS", "blis"}};

const char* switch_for(bool on) { return on ? "1" : "0"; }

void choose_blas(const Context& c, Environment& settings) {
  std::string blas = c.recipe.get(kBlas);
  for (const auto& kind : kBlasKinds) {
    if (blas.empty() && !root_of(c.environment, std::string(kind.software)).empty()) blas = kind.setting;
    if (blas == kind.setting) settings["WITH_BLAS"] = kind.reported;
  }
  settings["BLAS"] = blas.empty() ? "Eigen" : blas;
}

Result<> choose_gpu(const Context& c, Environment& settings) {
  const auto root = [&](const char* software) { return root_of(c.environment, software); };
  const fs::path cuda = root("CUDA").empty() ? fs::path(value_of(c.environment, "CUDA_HOME")) : root("CUDA");
  for (const char* software : {"cuDNN", "NCCL"}) {
    if (cuda.empty() && !root(software).empty())
      return fail("{} needs CUDA: depend on it, or require cuda.toolkit", software);
    settings["USE_" + upper(software)] = switch_for(!root(software).empty());
  }
  settings["USE_CUDA"] = switch_for(!cuda.empty());
  settings["USE_ROCM"] = "0";
  if (cuda.empty()) return {};
  settings["CUDA_HOME"] = cuda;
  settings["TORCH_CUDA_ARCH_LIST"] = KILN_TRY(c.expand("%(cuda_cc_semicolon_sep)s"));
  if (const fs::path dir = root("cuDNN"); !dir.empty())
    settings.insert({{"CUDNN_INCLUDE_DIR", dir / "include"},
                     {"CUDNN_LIB_DIR", dir / (is_dir(dir / "lib64") ? "lib64" : "lib")}});
  if (const fs::path dir = root("NCCL"); !dir.empty())
    settings.insert({{"USE_SYSTEM_NCCL", "1"}, {"NCCL_ROOT", dir}, {"NCCL_INCLUDE_DIR", dir / "include"}});
  return {};
}

void choose_system_libraries(const Recipe& recipe, Environment& settings) {
  for (const auto& library : recipe.get(kSystemLibraries)) {
    const std::string name = upper(library);
    // Any value keeps setup.py from fetching the submodules, and to CMake this one means "not all of them".
    settings["USE_SYSTEM_LIBS"] = "0";
    if (name == "ONNX") settings["ONNX_NAMESPACE"] = "onnx";
    if (name == "PROTOBUF") {
      settings["BUILD_CUSTOM_PROTOBUF"] = "0";
    } else {
      settings["USE_SYSTEM_" + (name == "EIGEN" ? "EIGEN_INSTALL" : name)] = "1";
    }
  }
}

// PyTorch puts its own -O2 last in a Release build, so a lower level needs a build type of its own.
void choose_optimisation(const Recipe& recipe, Environment& settings) {
  if (!recipe.toolchain_options.on(ToolchainOption::lowopt) &&
      !recipe.toolchain_options.on(ToolchainOption::noopt))
    return;
  settings["CMAKE_BUILD_TYPE"] = "Kiln";
  settings["CMAKE_C_FLAGS_KILN"] = settings["CMAKE_CXX_FLAGS_KILN"] =
      recipe.toolchain_options.on(ToolchainOption::noopt) ? "-O0 -DNDEBUG" : "-O1 -DNDEBUG";
}

}  // namespace

bool wants_verbs(const Recipe& recipe) {
  return std::any_of(recipe.os_dependencies.begin(), recipe.os_dependencies.end(),
                     [](const probes::OsDependency& one) { return one.constant == "OS_PKG_IBVERBS_DEV"; });
}

Result<Environment> pytorch_settings(const Context& c) {
  const Strings mpis{"OpenMPI", "MPICH", "impi"};
  const bool mpi = std::any_of(mpis.begin(), mpis.end(), [&](const std::string& name) {
    return !root_of(c.environment, name).empty();
  });
  Environment settings{{"PYTORCH_BUILD_VERSION", c.recipe.version},
                       {"PYTORCH_BUILD_NUMBER", "1"},
                       {"BUILD_TEST", "0"},
                       {"USE_CCACHE", "0"},
                       {"USE_DISTRIBUTED", "1"},
                       {"USE_GLOO", "1"},
                       {"USE_NUMPY", "1"},
                       {"USE_IBVERBS", switch_for(wants_verbs(c.recipe))},
                       {"USE_MPI", switch_for(mpi)}};
  choose_blas(c, settings);
  KILN_TRY(choose_gpu(c, settings));
  choose_system_libraries(c.recipe, settings);
  choose_optimisation(c.recipe, settings);
  for (const auto& option : c.recipe.value_of(kCustomOptions).items) {
    static const Pattern form(R"((?s)^([A-Za-z_]\w*)=(.*))");
    const Strings parts = form.groups(KILN_TRY(c.expand(option.text)));
    if (parts.empty()) return fail_with({{option.where, "an entry of custom_opts is NAME=VALUE"}});
    settings[parts[1]] = parts[2];
  }
  return settings;
}

Result<Strings> switched_off_in(const std::string& log, const Environment& settings) {
  const std::size_t start = log.rfind("******** Summary ********");
  if (start == log.npos) return fail("PyTorch printed no summary of its configuration");
  StringMap summary;
  for (const auto& line : split(std::string_view(log).substr(start), "\n")) {
    static const Pattern entry(R"(^--\s+(\w+)\s*:\s*(.*))");
    if (const Strings found = entry.groups(line); !found.empty()) summary[found[1]] = trim(found[2]);
  }
  const auto is_on = [](const std::string& text) { return parse_bool(text).value_or(false); };
  Strings faults;
  for (const auto& [name, value] : settings) {
    const bool is_switch = name.starts_with("USE_") || name.starts_with("BUILD_");
    if (is_switch && is_on(value) && summary.contains(name) && !is_on(summary[name]))
      faults.push_back(fmt::format("{} is {}", name, summary[name].empty() ? "unset" : summary[name]));
  }
  if (const std::string blas = value_of(settings, "WITH_BLAS");
      !blas.empty() && lower(summary["BLAS"]) != blas)
    faults.push_back(fmt::format("BLAS is {}, not {}", summary["BLAS"].empty() ? "missing" : summary["BLAS"],
                                 settings.at("BLAS")));
  return faults;
}

}  // namespace kiln::recipes
