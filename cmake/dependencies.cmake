# The libraries that kiln is compiled against.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
# kiln takes only SHA-256 from it, and loading all of the shared library is a quarter of kiln's start.
find_library(CRYPTO_LIBRARY NAMES libcrypto.a crypto REQUIRED)
find_path(CRYPTO_HEADERS openssl/sha.h REQUIRED)
# Headers only: the first three libraries are loaded at run time.
find_path(CURL_HEADERS curl/curl.h REQUIRED)
find_path(ARCHIVE_HEADERS archive.h REQUIRED)
find_path(VERBS_HEADERS infiniband/verbs.h REQUIRED)
find_path(MUSTACHE_HEADERS kainjow/mustache.hpp REQUIRED)
include_directories(SYSTEM ${CRYPTO_HEADERS} ${CURL_HEADERS} ${ARCHIVE_HEADERS} ${VERBS_HEADERS} ${MUSTACHE_HEADERS})
# re2.pc asks for C++11, which would override the standard above.
set_target_properties(PkgConfig::RE2 PROPERTIES INTERFACE_COMPILE_OPTIONS "")
