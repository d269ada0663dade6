#include <doctest/doctest.h>

#include "recipes/easyblock/easyblock.hpp"
#include "recipes/toolchain/variables.hpp"

namespace kiln {

namespace {

Environment golden_variables(const std::string& module, const recipes::ToolchainOptions& options = {},
                             const std::string& optarch = "", const std::string& architecture = "x86_64") {
  Environment loaded{{"EBVERSIONINTELMINCOMPILERS", "2024.2.0"}};
  for (const auto& name : split("GCCCORE OPENMPI MPICH IMPI FLEXIBLAS OPENBLAS FFTW SCALAPACK IMKL NVHPC"))
    loaded["EBROOT" + name] = "/absent/" + lower(name);
  const Strings words = split(module, "/");
  Environment variables =
      recipes::toolchain_variables({{words[0], words[1]}, options, architecture}, optarch, loaded);
  std::erase_if(variables, [](const auto& variable) { return variable.first.starts_with("EBVAR"); });
  return variables;
}

// Only what differs from `usual`. Variables of one value share a line.
std::string golden_section(const std::string& heading, Environment usual, const Environment& variables) {
  std::map<std::string, Strings> by_value;
  for (const auto& [name, value] : variables) {
    if (!usual.contains(name) || usual.at(name) != value) by_value[" = " + value].push_back(name);
    usual.erase(name);
  }
  for (const auto& entry : usual) by_value[" unset"].push_back(entry.first);
  std::string text = "== " + heading + "\n";
  for (const auto& [value, names] : by_value) text += trim(join(names, " ") + value) + "\n";
  return text;
}

// A compiler, what each option and target changes, and what each toolchain above it adds.
std::string golden_family(const std::string& compiler, const std::string& above) {
  const Environment usual = golden_variables(compiler);
  std::string text = golden_section(compiler, {}, usual);
  for (const std::string_view name : names_of(recipes::ToolchainOption{})) {
    const Strings values =
        name == "cstd" || name.starts_with("extra_") ? Strings{"x"} : Strings{"true", "false"};
    for (const auto& value : values) {
      const Environment changed =
          golden_variables(compiler, {{{named<recipes::ToolchainOption>(name).value(), value}}});
      if (changed != usual)
        text += golden_section(fmt::format("{}, {}: {}", compiler, name, value), usual, changed);
    }
  }
  for (const auto& architecture : split("x86_64 aarch64 ppc64le")) {
    for (const std::string optarch : {"", "GENERIC"})
      text += golden_section(trim(fmt::format("{} on {} {}", compiler, architecture, optarch)), usual,
                             golden_variables(compiler, {}, optarch, architecture));
  }
  const recipes::ToolchainOptions parallel{
      {{recipes::ToolchainOption::usempi, "true"}, {recipes::ToolchainOption::openmp, "true"}}};
  for (const auto& module : split(above)) text += golden_section(module, usual, golden_variables(module));
  const std::string fullest = split(above).back();
  return text + golden_section(fullest + ", usempi and openmp", golden_variables(fullest),
                               golden_variables(fullest, parallel));
}

}  // namespace

TEST_CASE("the_toolchain_tables_set_what_their_golden_file_says") {
  const fs::path golden = KILN_SOURCE_DIR "/tests/golden/toolchain-tables.txt";
  const std::string text =
      golden_family("GCC/13.3.0", "gmpich/2024a gimpi/2024a gmkl/2024a foss/2020b foss/2024a") +
      golden_family("intel-compilers/2024.2.0", "iompi/2024a intel/2024a") +
      golden_family("nvidia-compilers/25.1", "NVHPC/25.1 nvofbf/2025a") +
      golden_family("llvm-compilers/20.1.8", "lmpich/2025b lfoss/2025b");
  if (std::getenv("KILN_RENEW_GOLDEN") != nullptr) REQUIRE(write_file(golden, text));
  const bool holds = read_file(golden).value_or("") == text;
  CHECK_MESSAGE(holds,
                "The toolchain tables set other variables than tests/golden/toolchain-tables.txt says. Run "
                "scripts/renew-golden and read the diff. Then decide on their revision in "
                "recipes/revisions.yaml: raise it if installs should be built again for this.");
}

TEST_CASE("each_easyblock_in_cpp_has_a_revision_and_so_a_golden_file") {
  const auto stated = recipes::BuiltInRevisions::read(KILN_SOURCE_DIR "/recipes/revisions.yaml");
  REQUIRE(stated.problems.empty());
  const std::vector<recipes::EasyblockKind> kinds = recipes::compiled_easyblocks();
  for (const recipes::EasyblockKind& kind : kinds)
    CHECK_MESSAGE(stated.easyblocks.contains(kind.name), kind.name,
                  " needs a line in recipes/revisions.yaml");
  CHECK(stated.easyblocks.size() == kinds.size());
}

}  // namespace kiln
