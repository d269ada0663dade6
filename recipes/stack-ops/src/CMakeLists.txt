cmake_minimum_required(VERSION 3.20)
project(stack_ops VERSION 1.0 LANGUAGES CXX)

option(STACK_OPS_CUDA "Compile the CUDA kernels for CMAKE_CUDA_ARCHITECTURES" OFF)
set(STACK_OPS_PYTHON_VERSION "" CACHE STRING "X.Y of the Python that will import stack_ops")
if(NOT STACK_OPS_PYTHON_VERSION)
  message(FATAL_ERROR "Set STACK_OPS_PYTHON_VERSION, for example to 3.11")
endif()

include(cmake/adopted_torch.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib" "${PYTORCH_LIBRARY_DIR}")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
include_directories(include "${PROJECT_SOURCE_DIR}")

add_library(stack_ops SHARED operator/swiglu.cpp operator/swiglu_cpu.cpp)
target_link_libraries(stack_ops PUBLIC adopted_torch)

add_executable(stack-train trainer/main.cpp)
target_link_libraries(stack-train PRIVATE stack_ops)

if(STACK_OPS_CUDA)
  enable_language(CUDA)

  # The kernels see no PyTorch header and carry their own CUDA runtime, so they build with any
  # PyTorch, and the toolkit need not be the one that PyTorch was built with.
  add_library(stack_kernels SHARED cuda/kernels.cu)
  add_executable(stack-kernel-check cuda/kernel_check.cu)
  target_link_libraries(stack-kernel-check PRIVATE stack_kernels)
  set_target_properties(stack_kernels stack-kernel-check PROPERTIES
    CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
  install(TARGETS stack_kernels stack-kernel-check)

  if(PYTORCH_CUDA_VERSION STREQUAL "none")
    message(STATUS "This PyTorch has no CUDA tensors: only stack-kernel-check will use the kernels")
  else()
    target_sources(stack_ops PRIVATE operator/swiglu_cuda.cpp)
    target_include_directories(stack_ops SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
    target_link_libraries(stack_ops PRIVATE stack_kernels "${PYTORCH_LIBRARY_DIR}/libc10_cuda.so")
  endif()
endif()

install(TARGETS stack_ops stack-train)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES python/stack_ops/__init__.py
  DESTINATION "lib/python${STACK_OPS_PYTHON_VERSION}/site-packages/stack_ops")
install(FILES tests/test_swiglu.py DESTINATION share/tests)
