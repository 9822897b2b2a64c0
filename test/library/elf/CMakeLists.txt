add_executable(rebind_test rebind_test.cpp)
target_link_libraries(rebind_test PRIVATE libtorch_compat_elf LibTorch::Stock GTest::gtest_main)
add_test(NAME elf.rebind COMMAND rebind_test)
