set(suite elf)
add_executable(rebind_test rebind_test.cpp)
target_link_libraries(rebind_test PRIVATE libtorch_compat_rebind_objects libtorch_compat_portable LibTorch::Stock GTest::gtest_main)
compat_add_test(NAME elf.rebind COMMAND rebind_test QUICK NEEDS rebind_test)

# An emulator runs no child under ptrace.
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(vdso_test vdso_test.cpp)
  target_link_libraries(vdso_test PRIVATE libtorch_compat_rebind_objects libtorch_compat_portable LibTorch::Stock GTest::gtest_main)
  compat_add_test(NAME elf.vdso COMMAND vdso_test QUICK NEEDS vdso_test)
endif()
