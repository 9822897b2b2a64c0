# The tests in on_request build the project again: the platform `package`.
# So do those in pip, for the platform `pip`.
if(NOT TARGET torch-compat)
  return()
endif()
set(suite packaging)
set(options "--ignore=${CMAKE_CURRENT_SOURCE_DIR}/on_request"
  "--ignore=${CMAKE_CURRENT_SOURCE_DIR}/pip")
if(LIBTORCH_NEEDED MATCHES "libtorch_cuda")
  # The example's find_package(Torch) would demand a matching CUDA toolkit.
  list(APPEND options -k "not example")
endif()
compat_add_pytest(NAME packaging PATH . ONCE NEEDS torch-compat libtorch_compat
  ARGS ${options}
  ENVIRONMENT "COMPAT_CMAKE=${CMAKE_COMMAND}" "CXX=${CMAKE_CXX_COMPILER}")
