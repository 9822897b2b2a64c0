cmake_minimum_required(VERSION 3.16)
project(libtorch_compat_benchmark LANGUAGES CXX)

find_package(benchmark REQUIRED)
add_executable(benchmark_driver driver.cpp)
target_compile_features(benchmark_driver PRIVATE cxx_std_14)
target_link_libraries(benchmark_driver PRIVATE benchmark::benchmark)
