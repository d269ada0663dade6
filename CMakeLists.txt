cmake_minimum_required(VERSION 3.20)
project(kiln VERSION 0.1.0 DESCRIPTION "Builds and validates software on HPC clusters" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(KILN_TESTS "Build the unit tests" OFF)
# One translation unit a folder parses the heavy headers once, for the compiler and for clang-tidy.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_BUILD_TYPE)
  # Quicker to build than -O2, and kiln mostly waits for the kernel.
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(cmake/dependencies.cmake)
include_directories(src .)

# The heavy headers that nearly every library includes are parsed once.
file(CONFIGURE OUTPUT headers.cpp CONTENT "")
add_library(kiln_headers OBJECT ${PROJECT_BINARY_DIR}/headers.cpp)
target_link_libraries(kiln_headers PRIVATE fmt::fmt Threads::Threads)
target_precompile_headers(kiln_headers PRIVATE <chrono> <condition_variable> <deque> <filesystem> <functional> <list>
                          <mutex> <set> <thread> <unordered_map> <variant> <fmt/core.h> <nlohmann/json.hpp>
                          <tl/expected.hpp>)

# One library a folder. Each names only the libraries below it.
function(kiln_library folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main.cpp$")
  add_library(kiln_${name} STATIC ${sources})
  target_link_libraries(kiln_${name} PUBLIC ${ARGN})
  target_precompile_headers(kiln_${name} REUSE_FROM kiln_headers)
  # A library need not wait until those below it are compiled.
  set_target_properties(kiln_${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
endfunction()

kiln_library(src/base fmt::fmt tl::expected nlohmann_json::nlohmann_json PkgConfig::YAML PkgConfig::RE2
             ${CRYPTO_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(kiln_base PRIVATE KILN_VERSION="${PROJECT_VERSION}")
kiln_library(probes kiln_base PkgConfig::HWLOC ZLIB::ZLIB)
kiln_library(src/check kiln_probes)
kiln_library(src/easyconfig kiln_base)
kiln_library(src/toolchain kiln_base)
kiln_library(src/recipe kiln_check kiln_easyconfig kiln_toolchain)
kiln_library(src/easyblock kiln_recipe)
kiln_library(src/plan kiln_easyblock)
if(NOT CMAKE_BUILD_TYPE)
  # These read 11,000 files in one run.
  target_compile_options(kiln_base PRIVATE -O2)
  target_compile_options(kiln_plan PRIVATE -O2)
  target_compile_options(kiln_easyconfig PRIVATE -O3)
  target_compile_options(kiln_recipe PRIVATE -O3)
endif()
kiln_library(src/store kiln_plan)
kiln_library(src/verify kiln_store)
kiln_library(src/memory kiln_probes)
kiln_library(src/diagnose kiln_base ZLIB::ZLIB)
if(NOT CMAKE_BUILD_TYPE)
  # It reads logs of gigabytes.
  target_compile_options(kiln_diagnose PRIVATE -O2)
endif()
kiln_library(src/record kiln_diagnose kiln_memory kiln_recipe)
kiln_library(src/step kiln_record kiln_store)
kiln_library(src/source kiln_step)
kiln_library(src/testing kiln_step PkgConfig::EXPAT)
kiln_library(src/preflight kiln_source)
kiln_library(src/cache kiln_preflight kiln_verify)
kiln_library(src/build kiln_cache kiln_testing)
kiln_library(src/report kiln_record)
kiln_library(src/validate kiln_report)
kiln_library(src/slurm kiln_build kiln_report)
kiln_library(src/settings kiln_store)
kiln_library(src/setup kiln_settings kiln_slurm)
kiln_library(src/site kiln_setup)
kiln_library(src/cluster kiln_validate kiln_setup)
kiln_library(src/github kiln_site)
kiln_library(src/author kiln_source)
kiln_library(src/cli kiln_github kiln_cluster kiln_author)

add_executable(kiln src/cli/main.cpp)
target_link_libraries(kiln PRIVATE kiln_cli)

# The build tree has the layout of an installed one, so kiln finds its files the same way in both.
add_executable(kiln-keeper src/keeper/main.cpp src/keeper/isolate.cpp)
set(admission folder.cpp held_output.cpp programs.cpp repeatable.cpp supervise.cpp)
list(TRANSFORM admission PREPEND src/launcher/)
add_library(kiln-launcher MODULE src/launcher/launcher.cpp src/launcher/exec.cpp src/launcher/executable.cpp ${admission})
target_link_libraries(kiln-launcher PRIVATE ${CMAKE_DL_LIBS})
add_executable(kiln-waiter src/launcher/main.cpp ${admission})
foreach(helper kiln-keeper kiln-launcher kiln-waiter)
  # They use the C library only, and start with every command or process of a build.
  target_compile_options(${helper} PRIVATE -fno-exceptions -fno-sanitize=all -fvisibility=hidden)
  target_link_options(${helper} PRIVATE -static-libgcc -fno-sanitize=all -Wl,--as-needed,-z,now,-z,noseparate-code)
  set_target_properties(${helper} PROPERTIES RUNTIME_OUTPUT_DIRECTORY libexec/kiln
                                             LIBRARY_OUTPUT_DIRECTORY libexec/kiln)
  add_dependencies(kiln ${helper})
endforeach()
configure_file(src/toolchain/rpath-wrapper.sh libexec/kiln/rpath-wrapper.sh COPYONLY)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)
foreach(folder recipes modulefiles)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/kiln/${folder} SYMBOLIC)
endforeach()

include(cmake/install.cmake)

if(KILN_TESTS)
  add_subdirectory(tests)
endif()
