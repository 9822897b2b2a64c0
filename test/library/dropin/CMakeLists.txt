set(suite dropin)
add_executable(dropin_probe probe.cpp)
target_link_libraries(dropin_probe PRIVATE compat_harness LibTorch::Stock ${CMAKE_DL_LIBS})
add_dependencies(dropin_probe swapped_libtorch)

file(GLOB topics CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
list(TRANSFORM topics REPLACE "^test_(.*)\\.py$" "\\1")
# These tests need the Python package, which a bare LibTorch does not have.
if(NOT EXISTS "${LIBTORCH_ROOT}/../../../../bin/python")
  list(FILTER topics EXCLUDE REGEX "^python")
endif()
if(TARGET torch-compat)
  set(options NEEDS dropin_probe torch-compat)
else()
  set(options NEEDS dropin_probe ARGS -k "not converted")
endif()
foreach(topic IN LISTS topics)
  file(STRINGS test_${topic}.py quick REGEX "mark\\.quick" LIMIT_COUNT 1)
  list(TRANSFORM quick REPLACE ".+" QUICK)
  compat_add_pytest(NAME dropin.${topic} PATH test_${topic}.py ${quick} ${options}
    ENVIRONMENT
      "COMPAT_PROBE=$<TARGET_FILE:dropin_probe>"
      "COMPAT_DROPIN=$<TARGET_FILE:libtorch_compat_dropin>"
      "COMPAT_STOCK=${LIBTORCH_STOCK_LIBRARY}")
endforeach()
