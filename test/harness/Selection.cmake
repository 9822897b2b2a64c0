# Defines the tests that the COMPAT_* options select. The target `selected_tests`
# builds what those need. A folder names its suite in the variable `suite`,
# which is also the label of its tests.

add_custom_target(selected_tests)

# compat_add_test(NAME <name> COMMAND <word>... [QUICK] [ONCE] [FILTERS_ITSELF]
#                 [NEEDS <target>...] [PROPERTIES <name> <value>...])
#
#   QUICK           part of the quick tier
#   ONCE            does not depend on the runtime
#   FILTERS_ITSELF  COMPAT_ONLY picks among its cases, and need not match its name
function(compat_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "QUICK;ONCE;FILTERS_ITSELF" NAME "COMMAND;NEEDS;PROPERTIES")
  if((COMPAT_SUITES AND NOT suite IN_LIST COMPAT_SUITES)
     OR (COMPAT_QUICK AND NOT arg_QUICK)
     OR (arg_ONCE AND NOT COMPAT_ONCE))
    return()
  endif()
  # Apart, because CMake cannot read every pattern that a suite in Python can.
  if(NOT arg_FILTERS_ITSELF)
    if(NOT arg_NAME MATCHES "${COMPAT_ONLY}")
      return()
    endif()
  endif()
  set(labels ${suite})
  if(arg_ONCE)
    list(APPEND labels once)
  endif()
  add_test(NAME "${arg_NAME}" COMMAND ${arg_COMMAND})
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS "${labels}" ${arg_PROPERTIES})
  if(arg_NEEDS)
    add_dependencies(selected_tests ${arg_NEEDS})
  endif()
endfunction()

# compat_add_pytest(NAME <name> PATH <file or folder> [MARKED <expression>]
#                   [ARGS ...] [ENVIRONMENT <key>=<value>...] ...)
#
# Also takes the options of compat_add_test. The quick tier has only the tests
# with the mark `quick`. Unless the file FILTERS_ITSELF, COMPAT_ONLY is for
# pytest's -k. The `tools` environment, which has pytest, is created on first use.
function(compat_add_pytest)
  cmake_parse_arguments(arg "QUICK;ONCE;FILTERS_ITSELF" "NAME;PATH;MARKED"
    "ARGS;ENVIRONMENT;NEEDS;PROPERTIES" ${ARGN})
  get_filename_component(path "${arg_PATH}" ABSOLUTE)
  if(COMPAT_QUICK)
    list(APPEND arg_MARKED quick)
  endif()
  if(arg_MARKED)
    list(JOIN arg_MARKED " and " marks)
    list(APPEND arg_ARGS -m "${marks}")
  endif()
  if(NOT COMPAT_ONLY STREQUAL "" AND NOT arg_FILTERS_ITSELF)
    list(APPEND arg_ARGS -k "${COMPAT_ONLY}")
    list(APPEND arg_PROPERTIES SKIP_RETURN_CODE 5) # No test of this file matches.
  endif()
  set(flags FILTERS_ITSELF)
  foreach(flag QUICK ONCE)
    if(arg_${flag})
      list(APPEND flags ${flag})
    endif()
  endforeach()
  compat_add_test(NAME "${arg_NAME}" ${flags} NEEDS ${arg_NEEDS} PROPERTIES ${arg_PROPERTIES}
    COMMAND "${PROJECT_SOURCE_DIR}/tools/provision/in-env" tools
      python -m pytest -p no:cacheprovider --durations=5 "${path}" ${arg_ARGS})
  if(TEST "${arg_NAME}")
    # A written case's line has semicolons.
    string(REPLACE ";" "\\;" only "${COMPAT_ONLY}")
    set_property(TEST "${arg_NAME}" PROPERTY ENVIRONMENT
      "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/harness"
      "COMPAT_BUILD_DIR=${PROJECT_BINARY_DIR}"
      "COMPAT_LIBTORCH_ROOT=${LIBTORCH_ROOT}"
      "COMPAT_RUNTIME=${LIBTORCH_RELEASE}"
      "COMPAT_ARCHIVES=${COMPAT_ARCHIVES}"
      "COMPAT_TIER=${tier}"
      "COMPAT_ONLY=${only}"
      ${arg_ENVIRONMENT})
  endif()
endfunction()
