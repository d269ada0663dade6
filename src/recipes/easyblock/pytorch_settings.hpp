#pragma once

#include "recipes/easyblock/context.hpp"

namespace kiln::recipes {

inline constexpr TextSetting kBlas{
    "blas", Stage::configure,
    "`OpenBLAS`, `FlexiBLAS`, `MKL` or `BLIS`; by default the one that is loaded, else Eigen"};
inline constexpr TextsSetting kSystemLibraries{"system_libraries", Stage::configure,
                                               "Those that it must not take from its own `third_party`"};
inline constexpr TextsSetting kCustomOptions{
    "custom_opts", Stage::configure, "`NAME=VALUE` settings, which go before those that kiln derives"};

// The variables from which PyTorch's setup.py takes its settings.
Result<Environment> pytorch_settings(const Context& c);
bool wants_verbs(const Recipe& recipe);

// What `settings` switch on and the summary at the end of a configure log shows as off, like "USE_MPI is
// OFF". It fails when the log has no summary.
Result<Strings> switched_off_in(const std::string& log, const Environment& settings);

}  // namespace kiln::recipes
