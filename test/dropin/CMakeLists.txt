add_executable(dropin_probe probe.cpp)
target_link_libraries(dropin_probe PRIVATE LibTorch::Stock ${CMAKE_DL_LIBS})
add_dependencies(dropin_probe swapped_libtorch)

add_executable(rebind_test rebind_test.cpp)
target_link_libraries(rebind_test PRIVATE libtorch_compat_elf LibTorch::Stock GTest::gtest_main)
add_test(NAME dropin.rebind COMMAND rebind_test)

set(settings
  "COMPAT_PROBE=$<TARGET_FILE:dropin_probe>"
  "COMPAT_DROPIN=$<TARGET_FILE:libtorch_compat_dropin>"
  "COMPAT_STOCK=${LIBTORCH_STOCK_LIBRARY}")
set(topics activation container features)
# These need the Python package, which a bare LibTorch does not have.
if(EXISTS "${LIBTORCH_ROOT}/../../../../bin/python")
  list(APPEND topics python)
endif()
foreach(topic IN LISTS topics)
  compat_add_pytest(NAME dropin.${topic} PATH test_${topic}.py ENVIRONMENT ${settings} LABELS dropin)
endforeach()
