# The target adopted_torch, from the variables that the PyTorch module sets.
#
# find_package(Torch) is not used: a CUDA build's TorchConfig.cmake demands a matching toolkit
# even for code that never touches a GPU.

foreach(variable PYTORCH_INCLUDE_DIR PYTORCH_LIBRARY_DIR PYTORCH_CXX11_ABI PYTORCH_CUDA_VERSION)
  if(NOT DEFINED ENV{${variable}})
    message(FATAL_ERROR "${variable} is not set: load the PyTorch module")
  endif()
  set(${variable} "$ENV{${variable}}")
endforeach()

add_library(adopted_torch INTERFACE)
target_include_directories(adopted_torch SYSTEM INTERFACE "${PYTORCH_INCLUDE_DIR}")
target_compile_definitions(adopted_torch INTERFACE _GLIBCXX_USE_CXX11_ABI=${PYTORCH_CXX11_ABI})
# Nothing names a symbol of libtorch.so, but it is what loads the CUDA backend, where there is one.
target_link_options(adopted_torch INTERFACE LINKER:--no-as-needed)
# conda's libtorch needs the newer libstdc++ that lies beside it, not the compiler's.
target_link_options(adopted_torch INTERFACE "-L${PYTORCH_LIBRARY_DIR}")
target_link_libraries(adopted_torch INTERFACE
  "${PYTORCH_LIBRARY_DIR}/libtorch.so"
  "${PYTORCH_LIBRARY_DIR}/libtorch_cpu.so"
  "${PYTORCH_LIBRARY_DIR}/libc10.so")
