# The tests in on_request build the project again: `test/platforms/run package`.
# So do those in pip: `test/platforms/run pip`.
if(NOT TARGET torch-compat)
  return()
endif()
set(options "--ignore=${CMAKE_CURRENT_SOURCE_DIR}/on_request"
  "--ignore=${CMAKE_CURRENT_SOURCE_DIR}/pip")
if(LIBTORCH_NEEDED MATCHES "libtorch_cuda")
  # The example's find_package(Torch) would demand a matching CUDA toolkit.
  list(APPEND options -k "not example")
endif()
compat_add_pytest(NAME packaging PATH . LABELS once
  ARGS ${options}
  ENVIRONMENT "COMPAT_CMAKE=${CMAKE_COMMAND}" "CXX=${CMAKE_CXX_COMPILER}")
set_tests_properties(packaging PROPERTIES FIXTURES_REQUIRED archives)
