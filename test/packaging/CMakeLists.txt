# The tests in on_request build the project again: `test/platforms/run package`.
if(NOT TARGET torch-compat)
  return()
endif()
compat_add_pytest(NAME packaging PATH . LABELS once
  ARGS "--ignore=${CMAKE_CURRENT_SOURCE_DIR}/on_request"
  ENVIRONMENT "COMPAT_CMAKE=${CMAKE_COMMAND}" "CXX=${CMAKE_CXX_COMPILER}")
set_tests_properties(packaging PROPERTIES FIXTURES_REQUIRED archives)
