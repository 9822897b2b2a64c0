add_library(compat_harness STATIC compare.cpp recording.cpp)
target_link_libraries(compat_harness PUBLIC
  libtorch_compat_portable LibTorch::Headers nlohmann_json::nlohmann_json)
set_target_properties(compat_harness PROPERTIES UNITY_BUILD ${LIBTORCH_COMPAT_UNITY})

add_executable(convert_each EXCLUDE_FROM_ALL convert_each.cpp)
target_link_libraries(convert_each PRIVATE libtorch_compat_dropin)

if(TARGET GTest::gtest_main)
  add_executable(compare_test compare_test.cpp)
  target_link_libraries(compare_test PRIVATE compat_harness LibTorch::Stock GTest::gtest_main)
  set(suite harness)
  compat_add_test(NAME harness.compare COMMAND compare_test ONCE NEEDS compare_test)
  compat_add_pytest(NAME harness.python PATH . QUICK ONCE)
endif()
