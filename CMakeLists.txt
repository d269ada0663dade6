cmake_minimum_required(VERSION 3.20)
project(kiln VERSION 0.2.0 DESCRIPTION "Builds and validates software on HPC clusters" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(KILN_TESTS "Build the unit tests" OFF)
# One translation unit a room parses the heavy headers once, for the compiler and for clang-tidy.
option(CMAKE_UNITY_BUILD "Compile each room as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_BUILD_TYPE)
  # Much quicker to build than -O2, and kiln mostly waits for the kernel.
  add_compile_options(-Og)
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

# One library a room. Each names only rooms that stand before it here.
function(kiln_room folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main.cpp|governor/(keeper|launcher)/[^/]+)$")
  add_library(kiln_${name} STATIC ${sources})
  target_link_libraries(kiln_${name} PUBLIC ${ARGN})
  target_precompile_headers(kiln_${name} REUSE_FROM kiln_headers)
  # A library need not wait until those below it are compiled.
  set_target_properties(kiln_${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
endfunction()

kiln_room(src/base fmt::fmt tl::expected nlohmann_json::nlohmann_json PkgConfig::YAML PkgConfig::RE2
          ${CRYPTO_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(kiln_base PRIVATE KILN_VERSION="${PROJECT_VERSION}")
kiln_room(probes kiln_base PkgConfig::HWLOC ZLIB::ZLIB)
kiln_room(src/recipes kiln_probes)
kiln_room(src/store kiln_recipes)
kiln_room(src/governor kiln_probes)
kiln_room(src/diagnose kiln_base ZLIB::ZLIB)
kiln_room(src/report kiln_recipes kiln_governor kiln_diagnose)
kiln_room(src/build kiln_store kiln_report PkgConfig::EXPAT)
kiln_room(src/site kiln_build)
kiln_room(src/nodes kiln_build)
kiln_room(src/contribute kiln_site)
kiln_room(src/cli kiln_nodes kiln_contribute)
if(NOT CMAKE_BUILD_TYPE)
  # These read thousands of recipes, or logs of gigabytes, in one run.
  target_compile_options(kiln_base PRIVATE -O2)
  target_compile_options(kiln_recipes PRIVATE -O1)
  target_compile_options(kiln_diagnose PRIVATE -O2)
  # GCC crashes on a header that was precompiled with other optimisation.
  set_target_properties(kiln_base kiln_recipes kiln_diagnose PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()

add_executable(kiln src/cli/main.cpp)
target_link_libraries(kiln PRIVATE kiln_cli)

# The build tree has the layout of an installed one, so kiln finds its files the same way in both.
set(keeper src/governor/keeper)
add_executable(kiln-keeper ${keeper}/main.cpp ${keeper}/descendants.cpp ${keeper}/isolate.cpp ${keeper}/landlock.cpp)
set(launcher src/governor/launcher)
set(admission folder.cpp held_output.cpp programs.cpp repeatable.cpp supervise.cpp)
list(TRANSFORM admission PREPEND ${launcher}/)
add_library(kiln-launcher MODULE ${launcher}/launcher.cpp ${launcher}/executable.cpp ${admission})
target_sources(kiln-launcher PRIVATE ${keeper}/crossing.cpp ${keeper}/java_home.cpp)
target_link_libraries(kiln-launcher PRIVATE ${CMAKE_DL_LIBS})
add_executable(kiln-waiter ${launcher}/main.cpp ${admission})
foreach(helper kiln-keeper kiln-launcher kiln-waiter)
  # They use the C library only, and start with every command or process of a build.
  target_compile_options(${helper} PRIVATE -fno-exceptions -fno-sanitize=all -fvisibility=hidden)
  target_link_options(${helper} PRIVATE -static-libgcc -fno-sanitize=all -Wl,--as-needed,-z,now,-z,noseparate-code)
  set_target_properties(${helper} PROPERTIES RUNTIME_OUTPUT_DIRECTORY libexec/kiln
                                             LIBRARY_OUTPUT_DIRECTORY libexec/kiln)
  add_dependencies(kiln ${helper})
endforeach()
configure_file(src/recipes/toolchain/rpath-wrapper.sh libexec/kiln/rpath-wrapper.sh COPYONLY)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)
foreach(folder recipes modulefiles)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/kiln/${folder} SYMBOLIC)
endforeach()

include(cmake/install.cmake)

if(KILN_TESTS)
  add_subdirectory(tests)
endif()
