# It needs builds for later runtimes too, which tools/run-tests names in $COMPAT_LATER.
set(suite forward)
if(suite IN_LIST COMPAT_SUITES AND TARGET torch-compat)
  compat_add_pytest(NAME forward PATH test_later_releases.py QUICK NEEDS torch-compat convert_each
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/harness:${PROJECT_SOURCE_DIR}/test/conformance:${PROJECT_SOURCE_DIR}/test/programs")
endif()
