#include "base/version.hpp"
#include "build/toolchain_variables.hpp"

namespace kiln {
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

CompilerTable intel_table(const Value& options, const std::string& version) {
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
  const auto oneapi = [&](const char* option, const char* since) {
    return options["oneapi"].as_bool().value_or(
        options[option].as_bool().value_or(compare_versions(version, since) >= 0));
  };
  if (oneapi("oneapi_c_cxx", "2022.2")) {
    table["CC"] = "icx";
    table["CXX"] = "icpx";
  }
  if (oneapi("oneapi_fortran", "2024")) table["FC"] = "ifx";
  if (table["CC"] == "icx" || table["FC"] == "ifx") {
    table["defaultprec"] = "-ftz -fp-speculation=safe -fp-model precise";
    table["loose"] = table["veryloose"] = "-fp-model fast";
    table["openmp"] = "-qopenmp";
    table.erase("generic");
  }
  return table;
}

CompilerTable compiler_table(const Recipe& recipe, const Environment& loaded) {
  const Compiler compiler = toolchain_kind(recipe.toolchain).compiler.value_or(Compiler::gcc);
  CompilerTable table = gcc_table(recipe.architecture);
  if (compiler == Compiler::intel) {
    table = intel_table(recipe.keys["toolchainopts"], value_of(loaded, "EBVERSIONINTELMINCOMPILERS"));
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
  const bool x86 = recipe.architecture == "x86_64";
  table.insert({{"native", x86 ? "-march=native" : "-mcpu=native"},
                {"generic", x86                                ? "-march=x86-64 -mtune=generic"
                            : recipe.architecture == "ppc64le" ? "-mcpu=powerpc64le"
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

std::string architecture_flags(const CompilerTable& table, const Value& stated, std::string optarch) {
  if (contains(optarch, ":")) {
    const Strings entries = split(std::exchange(optarch, ""), ";");
    for (const auto& entry : entries) {
      if (entry.starts_with(table.at("family") + ":")) optarch = entry.substr(entry.find(':') + 1);
    }
  }
  if (stated.as_bool() == false && optarch != "GENERIC") return "";
  if (stated.is_text() && !stated.as_bool()) optarch = stated.text;
  if (optarch.empty() || optarch == "GENERIC") return table.at(optarch.empty() ? "native" : "generic");
  return optarch.starts_with("-") ? optarch : "-" + optarch;
}

std::string flag_line(Strings flags) {
  std::erase(flags, "");
  return join(flags, " ");
}

}  // namespace

Environment compiler_variables(const Recipe& recipe, const std::string& optarch, const Environment& loaded) {
  const CompilerTable table = compiler_table(recipe, loaded);
  const Value& options = recipe.keys["toolchainopts"];
  const auto flags_for = [&](std::string_view names) {
    Strings flags;
    for (const auto& name : split(names)) {
      if (options[name].as_bool().value_or(false)) flags.push_back(value_of(table, name));
    }
    return flags;
  };
  const auto one_of = [&](std::string_view names, const char* otherwise) {
    const Strings flags = flags_for(names);
    return flags.empty() ? value_of(table, otherwise) : flags[0];
  };
  const std::optional<bool> vectorize = options["vectorize"].as_bool();
  std::string level = one_of("noopt lowopt defaultopt opt", "defaultopt");
  if (vectorize) level = split(level)[0];
  const std::string optimisation =
      flag_line({level, one_of("openmp", "no-openmp"),
                 vectorize ? table.at(*vectorize ? "vectorize" : "no-vectorize") : "",
                 architecture_flags(table, options["optarch"], optarch)});
  const std::string precision = one_of("strict precise defaultprec loose veryloose", "defaultprec");
  const std::string common = flag_line(
      {optimisation, precision, flag_line(flags_for("debug ieee pic shared static unroll verbose"))});
  const std::string for_c =
      flag_line({options["cstd"].is_text() ? "-std=" + options["cstd"].text : "", value_of(table, "for C")});

  Environment variables{
      {"CC", table.at("CC")}, {"CXX", table.at("CXX")}, {"OPTFLAGS", optimisation}, {"PRECFLAGS", precision}};
  for (const char* name : {"F77", "F90", "FC"}) variables[name] = table.at("FC");
  for (const std::string name : {"CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS", "F90FLAGS"}) {
    variables[name] = flag_line({common, name[0] == 'C' ? for_c : flag_line(flags_for("i8 r8")),
                                 options["extra_" + lower(name)].text});
  }
  if (table.contains("LIBS")) variables["LIBS"] = table.at("LIBS");
  if (table.at("FC") == "gfortran") variables["FLIBS"] = "-lgfortran";
  return variables;
}

}  // namespace kiln
