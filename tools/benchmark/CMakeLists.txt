# Built on request by `run`. The driver is not built here: Google Benchmark has
# the system's libstdc++ ABI, which need not be LibTorch's.
add_executable(benchmark_worker EXCLUDE_FROM_ALL
  worker.cpp "${PROJECT_SOURCE_DIR}/test/models/recording.cpp")
target_include_directories(benchmark_worker PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(benchmark_worker PRIVATE LibTorch::Stock ${CMAKE_DL_LIBS})
