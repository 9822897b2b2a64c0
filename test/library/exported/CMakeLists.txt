set(suite pt2)
compat_add_pytest(NAME pt2.constructs PATH test_constructs.py QUICK NEEDS libtorch_compat_dropin)
if(TARGET torch-compat)
  compat_add_pytest(NAME pt2.files PATH test_files.py NEEDS torch-compat
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/harness:${PROJECT_SOURCE_DIR}/test/cli")
endif()

add_executable(exported_mutations mutations.cpp ../../fuzz/program_properties.cpp)
target_compile_definitions(exported_mutations PRIVATE
  SCHEMA_TABLE="${PROJECT_SOURCE_DIR}/torch/csrc/jit/compat/operators/newest_schemas.txt")
target_link_libraries(exported_mutations PRIVATE libtorch_compat_exported)
compat_add_pytest(NAME pt2.mutations PATH test_mutations.py ONCE NEEDS exported_mutations
  ENVIRONMENT "EXPORTED_MUTATIONS=$<TARGET_FILE:exported_mutations>"
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/harness:${PROJECT_SOURCE_DIR}/test/fuzz")
