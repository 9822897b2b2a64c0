# compat_add_pytest(NAME <name> PATH <file or folder> [ARGS ...]
#                   [ENVIRONMENT <key>=<value> ...] [LABELS ...])
#
# Runs pytest from the `tools` environment, which is created on first use.
function(compat_add_pytest)
  cmake_parse_arguments(arg "" "NAME;PATH" "ARGS;ENVIRONMENT;LABELS" ${ARGN})
  get_filename_component(path "${arg_PATH}" ABSOLUTE)
  add_test(NAME "${arg_NAME}"
    COMMAND "${PROJECT_SOURCE_DIR}/tools/provision/in-env" tools
      python -m pytest -p no:cacheprovider "${path}" ${arg_ARGS})
  set(environment
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/harness"
    "COMPAT_BUILD_DIR=${PROJECT_BINARY_DIR}"
    "COMPAT_LIBTORCH_ROOT=${LIBTORCH_ROOT}"
    "COMPAT_RUNTIME=${LIBTORCH_RELEASE}"
    "COMPAT_ARCHIVES=${COMPAT_ARCHIVES}"
    ${arg_ENVIRONMENT})
  if(COMPAT_FULL)
    list(APPEND environment COMPAT_FULL=1)
  endif()
  set_tests_properties("${arg_NAME}" PROPERTIES ENVIRONMENT "${environment}" LABELS "${arg_LABELS}")
endfunction()
