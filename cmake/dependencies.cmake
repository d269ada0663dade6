# The libraries that kiln is compiled against. scripts/old-libraries compiles it against old releases of them.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# re2.pc asks for C++11, which would override kiln's standard.
set_target_properties(PkgConfig::RE2 PROPERTIES INTERFACE_COMPILE_OPTIONS "")
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
# The shared library, so that the system's security updates reach kiln.
find_library(CRYPTO_LIBRARY crypto REQUIRED)

# Looks for the header itself, and not for a CMake package, so that a plain copy of the headers will do.
function(find_headers variable header)
  find_path(${variable} ${header})
  if(NOT ${variable})
    message(FATAL_ERROR "The header ${header} is missing. docs/install.md says where to get it.")
  endif()
  include_directories(SYSTEM ${${variable}})
endfunction()

find_headers(CRYPTO_HEADERS openssl/evp.h)
# These four libraries are loaded at run time.
find_headers(CURL_HEADERS curl/curl.h)
find_headers(ARCHIVE_HEADERS archive.h)
find_headers(VERBS_HEADERS infiniband/verbs.h)
find_headers(RDMACM_HEADERS rdma/rdma_cma.h)
# These three have only headers.
find_headers(JSON_HEADERS nlohmann/json_fwd.hpp)
find_headers(EXPECTED_HEADERS tl/expected.hpp)
find_headers(MUSTACHE_HEADERS kainjow/mustache.hpp)
foreach(target nlohmann_json::nlohmann_json tl::expected)
  add_library(${target} INTERFACE IMPORTED)
endforeach()

# EPEL 8 has nlohmann-json 3.6, which keeps no order of keys and converts no paths.
file(GLOB version_headers ${JSON_HEADERS}/nlohmann/json.hpp ${JSON_HEADERS}/nlohmann/detail/abi_macros.hpp)
set(json_version "")
foreach(header ${version_headers})
  file(STRINGS ${header} lines REGEX "^#define NLOHMANN_JSON_VERSION_(MAJOR|MINOR|PATCH) ")
  list(TRANSFORM lines REPLACE "^#define [A-Z_]+ ([0-9]+).*" "\\1")
  list(APPEND json_version ${lines})
endforeach()
list(JOIN json_version . json_version)
if(json_version VERSION_LESS 3.10.5)
  set(found "${JSON_HEADERS} has ${json_version}")
  unset(JSON_HEADERS CACHE)
  message(FATAL_ERROR "kiln needs nlohmann-json 3.10.5, and ${found}. docs/install.md says where to get it.")
endif()
