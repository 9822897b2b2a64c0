# The other checks of this folder run on request: see ./run.

add_custom_target(platform_programs)
if(NOT LIBTORCH_NEEDED MATCHES "libtorch_cuda")
  return()
endif()

add_executable(cuda_kernels cuda_kernels.cpp)
target_link_libraries(cuda_kernels PRIVATE LibTorch::Stock)
add_dependencies(platform_programs cuda_kernels swapped_libtorch)
add_test(NAME platform.cuda_survives_the_swap
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compare-cuda" "$<TARGET_FILE:cuda_kernels>" "${COMPAT_SWAPPED}/run")
set_tests_properties(platform.cuda_survives_the_swap PROPERTIES LABELS platform)
