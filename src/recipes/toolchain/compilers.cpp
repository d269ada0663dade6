#include "base/version.hpp"
#include "recipes/toolchain/variables.hpp"

namespace kiln::recipes {
namespace {

using Compiler = ToolchainKind::Compiler;

// Its programs (CC, CXX, FC), and the flags for each toolchain option. "no-NAME" is for an option set to
// false.
using CompilerTable = StringMap;

CompilerTable gcc_table(const std::string& architecture) {
  CompilerTable table{{"family", "GCC"},
                      {"CC", "gcc"},
                      {"CXX", "g++"},
                      {"FC", "gfortran"},
                      {"LIBS", "-lm -lpthread"},
                      {"defaultopt", "-O2 -ftree-vectorize"},
                      {"vectorize", "-ftree-vectorize"},
                      {"no-vectorize", "-fno-tree-vectorize"},
                      {"unroll", "-funroll-loops"},
                      {"i8", "-fdefault-integer-8"},
                      {"r8", "-fdefault-real-8 -fdefault-double-8"},
                      {"ieee", "-mieee-fp -fno-trapping-math"},
                      {"strict", "-mieee-fp -mno-recip"},
                      {"precise", "-mno-recip"},
                      {"defaultprec", "-fno-math-errno"},
                      {"loose", "-fno-math-errno -mrecip -mno-ieee-fp"},
                      {"veryloose", "-fno-math-errno -mrecip=all -mno-ieee-fp"}};
  if (architecture == "aarch64")
    table["strict"] = table["precise"] =
        "-mno-low-precision-recip-sqrt -mno-low-precision-sqrt -mno-low-precision-div";
  return table;
}

CompilerTable intel_table(const ToolchainOptions& options, const std::string& version) {
  CompilerTable table{{"family", "Intel"},
                      {"CC", "icc"},
                      {"CXX", "icpc"},
                      {"FC", "ifort"},
                      {"LIBS", "-liomp5 -lpthread"},
                      {"native", "-xHost"},
                      {"generic", "-xSSE2"},
                      {"vectorize", "-vec"},
                      {"no-vectorize", "-no-vec"},
                      {"ieee", "-fltconsistency"},
                      {"strict", "-fp-speculation=strict -fp-model strict"},
                      {"precise", "-fp-model precise"},
                      {"defaultprec", "-ftz -fp-speculation=safe -fp-model source"},
                      {"loose", "-fp-model fast=1"},
                      {"veryloose", "-fp-model fast=2"}};
  const auto oneapi = [&](ToolchainOption option, const char* since) {
    return options.flag(ToolchainOption::oneapi)
        .value_or(options.flag(option).value_or(compare_versions(version, since) >= 0));
  };
  if (oneapi(ToolchainOption::oneapi_c_cxx, "2022.2")) {
    table["CC"] = "icx";
    table["CXX"] = "icpx";
  }
  if (oneapi(ToolchainOption::oneapi_fortran, "2024")) table["FC"] = "ifx";
  if (table["CC"] == "icx" || table["FC"] == "ifx") {
    table["defaultprec"] = "-ftz -fp-speculation=safe -fp-model precise";
    table["loose"] = table["veryloose"] = "-fp-model fast";
    table["openmp"] = "-qopenmp";
    table.erase("generic");
  }
  return table;
}

CompilerTable compiler_table(const ToolchainRequest& request, const Environment& loaded) {
  const Compiler compiler = toolchain_kind(request.toolchain).compiler.value_or(Compiler::gcc);
  CompilerTable table = gcc_table(request.architecture);
  if (compiler == Compiler::intel) {
    table = intel_table(request.options, value_of(loaded, "EBVERSIONINTELMINCOMPILERS"));
  } else if (compiler == Compiler::nvidia) {
    table = {{"family", "NVHPC"},
             {"CC", "nvc"},
             {"CXX", "nvc++"},
             {"FC", "nvfortran"},
             {"native", "-tp=host"},
             {"generic", "-tp=px"},
             {"openmp", "-mp"},
             {"no-openmp", "-nomp"},
             {"vectorize", "-Mvect"},
             {"no-vectorize", "-Mnovect"},
             {"ieee", "-Kieee"},
             {"strict", "-Mnoflushz -Kieee"},
             {"precise", "-Mnoflushz"},
             {"defaultprec", "-Mflushz"},
             {"loose", "-Mfprelaxed"},
             {"veryloose", "-Mfprelaxed=div,order,intrinsic,recip,sqrt,rsqrt -Mfpapprox"}};
  } else if (compiler == Compiler::llvm) {
    table = {{"family", "LLVM"},
             {"CC", "clang"},
             {"CXX", "clang++"},
             {"FC", "flang"},
             {"LIBS", "-lm -lpthread"},
             {"vectorize", "-fvectorize"},
             {"no-vectorize", "-fno-vectorize"},
             {"unroll", "-funroll-loops"},
             {"strict", "-fno-fast-math"},
             {"precise", "-fno-unsafe-math-optimizations"},
             {"loose", "-ffast-math -fno-unsafe-math-optimizations"},
             {"veryloose", "-ffast-math"},
             {"for C", "-Wno-error=int-conversion -Wno-unused-command-line-argument"}};
  }
  const bool x86 = request.architecture == "x86_64";
  table.insert({{"native", x86 ? "-march=native" : "-mcpu=native"},
                {"generic", x86                                 ? "-march=x86-64 -mtune=generic"
                            : request.architecture == "ppc64le" ? "-mcpu=powerpc64le"
                                                                : "-mcpu=generic"},
                {"noopt", "-O0"},
                {"lowopt", "-O1"},
                {"defaultopt", "-O2"},
                {"opt", "-O3"},
                {"debug", "-g"},
                {"openmp", "-fopenmp"},
                {"pic", "-fPIC"},
                {"shared", "-shared"},
                {"static", "-static"},
                {"unroll", "-unroll"},
                {"verbose", "-v"},
                {"i8", "-i8"},
                {"r8", "-r8"}});
  return table;
}

std::string architecture_flags(const CompilerTable& table, const ToolchainRequest& request,
                               std::string optarch) {
  const std::optional<bool> wanted = request.options.flag(ToolchainOption::optarch);
  const std::string stated = request.options.text(ToolchainOption::optarch);
  if (contains(optarch, ":")) {
    const Strings entries = split(std::exchange(optarch, ""), ";");
    for (const auto& entry : entries) {
      if (trim(entry.substr(0, entry.find(':'))) == table.at("family"))
        optarch = trim(entry.substr(entry.find(':') + 1));
    }
  }
  if (wanted == false && optarch != "GENERIC") return "";
  if (!stated.empty() && !wanted) optarch = stated;
  // What the system's compiler builds is meant for every node.
  if (optarch.empty() && request.toolchain.is_system() && wanted != true) return "";
  if (optarch.empty() || optarch == "GENERIC") return table.at(optarch.empty() ? "native" : "generic");
  return optarch.starts_with("-") ? optarch : "-" + optarch;
}

std::string flag_line(Strings flags) {
  std::erase(flags, "");
  return join(flags, " ");
}

}  // namespace

CpuTarget cpu_target(const ToolchainRequest& request, const std::string& optarch) {
  if (!request.sets_flags()) return {};
  const CompilerTable table = compiler_table(request, {});
  const std::string flags = architecture_flags(table, request, optarch);
  return {flags, contains(flags, table.at("native")) || contains(flags, "=native")};
}

Environment compiler_variables(const ToolchainRequest& request, const std::string& optarch_setting,
                               const Environment& loaded) {
  const CompilerTable table = compiler_table(request, loaded);
  using enum ToolchainOption;
  const ToolchainOptions& options = request.options;
  const auto flags_for = [&](const std::vector<ToolchainOption>& choices) {
    Strings flags;
    for (const ToolchainOption option : choices) {
      if (options.on(option)) flags.push_back(value_of(table, name_of(option)));
    }
    return flags;
  };
  const auto one_of = [&](const std::vector<ToolchainOption>& choices, const char* otherwise) {
    const Strings flags = flags_for(choices);
    return flags.empty() ? value_of(table, otherwise) : flags[0];
  };
  const std::optional<bool> vectors = options.flag(vectorize);
  std::string level = one_of({noopt, lowopt, defaultopt, opt}, "defaultopt");
  if (vectors) level = split(level)[0];
  const std::string optimisation = flag_line(
      {level, one_of({openmp}, "no-openmp"), vectors ? table.at(*vectors ? "vectorize" : "no-vectorize") : "",
       architecture_flags(table, request, optarch_setting)});
  const std::string precision = one_of({strict, precise, defaultprec, loose, veryloose}, "defaultprec");
  const std::string common =
      flag_line({optimisation, precision,
                 flag_line(flags_for({debug, ieee, pic, shared, statically, unroll, verbose}))});
  const std::string for_c =
      flag_line({options.text(cstd).empty() ? "" : "-std=" + options.text(cstd), value_of(table, "for C")});

  Environment variables{
      {"CC", table.at("CC")}, {"CXX", table.at("CXX")}, {"OPTFLAGS", optimisation}, {"PRECFLAGS", precision}};
  for (const char* name : {"F77", "F90", "FC"}) variables[name] = table.at("FC");
  for (const auto& [name, extra] : std::map<std::string, ToolchainOption>{{"CFLAGS", extra_cflags},
                                                                          {"CXXFLAGS", extra_cxxflags},
                                                                          {"FFLAGS", extra_fflags},
                                                                          {"FCFLAGS", extra_fcflags},
                                                                          {"F90FLAGS", extra_f90flags}}) {
    variables[name] =
        flag_line({common, name[0] == 'C' ? for_c : flag_line(flags_for({i8, r8})), options.text(extra)});
  }
  if (table.contains("LIBS")) variables["LIBS"] = table.at("LIBS");
  if (table.at("FC") == "gfortran") variables["FLIBS"] = "-lgfortran";
  return variables;
}

}  // namespace kiln::recipes
