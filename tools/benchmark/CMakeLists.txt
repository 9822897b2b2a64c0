# Built on request by `run`. Like a user's program, it is linked against the stock LibTorch.
add_executable(benchmark_worker EXCLUDE_FROM_ALL worker.cpp)
target_include_directories(benchmark_worker PRIVATE "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(benchmark_worker PRIVATE LibTorch::Stock ${CMAKE_DL_LIBS})
