cmake_minimum_required(VERSION 3.20)
project(gloo_allreduce VERSION 1.0 LANGUAGES CXX)

find_package(Gloo REQUIRED)
find_package(Threads REQUIRED)
find_library(IBVERBS_LIBRARY ibverbs REQUIRED)

add_executable(gloo-allreduce allreduce.cpp main.cpp options.cpp verbs_ports.cpp)
target_compile_features(gloo-allreduce PRIVATE cxx_std_20)
target_compile_options(gloo-allreduce PRIVATE -Wall -Wextra)
target_link_libraries(gloo-allreduce PRIVATE gloo Threads::Threads "${IBVERBS_LIBRARY}")

include(GNUInstallDirs)
install(TARGETS gloo-allreduce)
