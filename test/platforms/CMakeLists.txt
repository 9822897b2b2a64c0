# The other checks of this folder run on request: see ./run.

if(NOT LIBTORCH_NEEDED MATCHES "libtorch_cuda")
  return()
endif()

add_executable(cuda_kernels cuda_kernels.cpp)
target_link_libraries(cuda_kernels PRIVATE LibTorch::Stock)
set(suite models)
compat_add_test(NAME cuda_survives_the_swap NEEDS cuda_kernels swapped_libtorch
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compare-cuda" "$<TARGET_FILE:cuda_kernels>" "${COMPAT_SWAPPED}/run")
