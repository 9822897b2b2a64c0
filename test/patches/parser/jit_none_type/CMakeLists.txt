# Builds by itself against a LibTorch, such as the one built in this tree:
#
#   cmake -S test/cpp/jit_none_type -B build/jit_none_type -DCMAKE_PREFIX_PATH="$PWD/torch"
#   cmake --build build/jit_none_type && build/jit_none_type/test_jit_none_type
#
# A larger build can also add it, with its own targets for torch and GoogleTest.
cmake_minimum_required(VERSION 3.10)
project(jit_none_type CXX)

if(NOT TARGET torch)
  find_package(Torch REQUIRED)
endif()

add_executable(test_jit_none_type test_none_type.cpp)
target_compile_features(test_jit_none_type PRIVATE cxx_std_14)
target_link_libraries(test_jit_none_type PRIVATE torch)

if(TARGET gtest_main)
  target_link_libraries(test_jit_none_type PRIVATE gtest_main)
elseif(TARGET GTest::gtest_main)
  target_link_libraries(test_jit_none_type PRIVATE GTest::gtest_main)
else()
  find_package(GTest REQUIRED)
  target_link_libraries(test_jit_none_type PRIVATE GTest::GTest GTest::Main)
endif()

if(PROJECT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  enable_testing()
  add_test(NAME jit_none_type COMMAND test_jit_none_type)
endif()
