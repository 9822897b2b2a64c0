cmake_minimum_required(VERSION 3.16)
project(libtorch_compat VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 14)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/FindStockLibTorch.cmake)
# For all our code, with or without torch: the two parts exchange strings.
add_compile_definitions(_GLIBCXX_USE_CXX11_ABI=${LIBTORCH_CXX11_ABI})
add_subdirectory(torch/csrc/jit/compat)

# A project that takes us with FetchContent wants the one target and no more.
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  return()
endif()

option(BUILD_TESTING "Build the test suite" ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_package(CLI11 CONFIG QUIET)
find_package(nlohmann_json CONFIG QUIET)
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(STATUS "The torch-compat command is left out: it needs CLI11 and "
                 "nlohmann_json (libcli11-dev, nlohmann-json3-dev)")
elseif(EXISTS "${PROJECT_SOURCE_DIR}/tools/torch-compat/CMakeLists.txt")
  add_subdirectory(tools/torch-compat)
endif()

add_subdirectory(tools/demo)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
# The benchmark times the test suite's models, on their recorded inputs.
if(TARGET compat_harness)
  add_subdirectory(tools/benchmark)
endif()

include(cmake/Packaging.cmake)
