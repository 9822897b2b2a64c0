# Lets `pip install` work where there is no compiler, or none of the headers
# that the command needs. Include it before project().

# The Python of the build has py-rattler, to fetch them with.
get_filename_component(python_folder "${Python_EXECUTABLE}" DIRECTORY)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env "PATH=${python_folder}:$ENV{PATH}"
          bash "${CMAKE_SOURCE_DIR}/tools/provision/wheel-toolchain" "${CMAKE_BINARY_DIR}"
  OUTPUT_VARIABLE lines)
if(NOT lines MATCHES "^([^\n]+)\n([^\n]*)\n([^\n]*)\n$")
  message(FATAL_ERROR "torch-compat needs Linux, and a compiler or a network to fetch one. "
                      "On Windows, install it under WSL.")
endif()
set(ENV{CXX} "${CMAKE_MATCH_1}")
set(ENV{LDFLAGS} "${CMAKE_MATCH_2}")
list(APPEND CMAKE_PREFIX_PATH ${CMAKE_MATCH_3})
