set(suite formats)
add_executable(format_test container_test.cpp pickle_test.cpp source_test.cpp tables_test.cpp
  ../../fuzz/format_properties.cpp ../../fuzz/source_properties.cpp)
target_compile_definitions(format_test PRIVATE
  LANGUAGE_SEED="${PROJECT_SOURCE_DIR}/test/fuzz/seeds/language.txt")
target_include_directories(format_test PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(format_test PRIVATE libtorch_compat_portable GTest::gtest_main)
compat_add_test(NAME formats.unit COMMAND format_test QUICK ONCE NEEDS format_test)

add_executable(format_probe probe.cpp)
target_link_libraries(format_probe PRIVATE libtorch_compat_portable)
set(probe NEEDS format_probe ENVIRONMENT "FORMAT_PROBE=$<TARGET_FILE:format_probe>")
compat_add_pytest(NAME formats.real_files PATH . ONCE ${probe}
  ARGS "--ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_highlighting.py")
compat_add_pytest(NAME formats.highlighting PATH test_highlighting.py ${probe})

# Nothing here is timed, and optimizing GoogleTest's macros doubles the build.
target_compile_options(format_test PRIVATE -O0)
