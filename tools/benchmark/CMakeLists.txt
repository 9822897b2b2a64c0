# Built on request by `run`. The driver is not built here: Google Benchmark has
# the system's libstdc++ ABI, which need not be LibTorch's.
add_executable(benchmark_worker EXCLUDE_FROM_ALL worker.cpp)
target_link_libraries(benchmark_worker PRIVATE compat_harness LibTorch::Stock ${CMAKE_DL_LIBS})
