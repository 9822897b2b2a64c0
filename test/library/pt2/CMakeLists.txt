set(suite pt2)
compat_add_pytest(NAME pt2.constructs PATH test_constructs.py QUICK NEEDS convert_each)
if(TARGET torch-compat)
  compat_add_pytest(NAME pt2.files PATH test_files.py NEEDS torch-compat
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/harness:${PROJECT_SOURCE_DIR}/test/cli")
endif()

add_executable(pt2_mutations mutations.cpp ../../fuzz/program_properties.cpp)
target_link_libraries(pt2_mutations PRIVATE libtorch_compat_portable)
compat_add_pytest(NAME pt2.mutations PATH test_mutations.py ONCE NEEDS pt2_mutations
  ENVIRONMENT "PT2_MUTATIONS=$<TARGET_FILE:pt2_mutations>"
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/harness:${PROJECT_SOURCE_DIR}/test/fuzz")
