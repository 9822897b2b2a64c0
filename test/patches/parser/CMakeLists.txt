set(suite patches)

# jit_none_type/ is the folder that the series adds to PyTorch. It is built
# here by its own CMakeLists.txt, and linked as a user's program is.
if(NOT TARGET torch)
  add_library(torch INTERFACE IMPORTED)
  set_target_properties(torch PROPERTIES INTERFACE_LINK_LIBRARIES LibTorch::Stock)
endif()
add_subdirectory(jit_none_type)
add_dependencies(test_jit_none_type swapped_libtorch)

set(cases "*")
if(LIBTORCH_RELEASE VERSION_GREATER_EQUAL 1.10)
  # From here on Optional is a Union, and PyTorch itself rejects one of None alone.
  set(cases "-NoneTypeTest.InsideOptional")
endif()
compat_add_test(NAME none_type.drop_in NEEDS test_jit_none_type
  COMMAND "${COMPAT_SWAPPED}/run" $<TARGET_FILE:test_jit_none_type> "--gtest_filter=${cases}")

if(LIBTORCH_RELEASE VERSION_GREATER 1.8)
  return()
endif()

set(program "NONE_TYPE_TESTS=$<TARGET_FILE:test_jit_none_type>")
compat_add_pytest(NAME none_type.fails_on_stock NEEDS test_jit_none_type
  PATH test_stock_parser.py::test_every_none_type_case_fails_on_stock ENVIRONMENT "${program}")

find_package(Python3 3.6 COMPONENTS Interpreter QUIET)
if(NOT Python3_FOUND)
  message(STATUS "The parser patch is not tested: tools/apply-patches needs Python 3.6.")
  return()
endif()

# The series is applied to a mock source tree, and the result is compiled.
set(tree "${CMAKE_CURRENT_BINARY_DIR}/mock")
set(table "${tree}/torch/csrc/jit/frontend/string_to_type.cpp")
set(mock "${PROJECT_SOURCE_DIR}/test/patches/series/string_to_type.cpp.in")
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/version.txt" "1.7.0a0\n")
add_custom_command(OUTPUT "${table}"
  COMMAND "${CMAKE_COMMAND}" -E remove_directory "${tree}"
  COMMAND "${CMAKE_COMMAND}" -E copy "${mock}" "${table}"
  COMMAND "${CMAKE_COMMAND}" -E copy version.txt "${tree}"
  COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/tools/apply-patches" "${tree}"
  DEPENDS "${mock}" "${PROJECT_SOURCE_DIR}/patches/0001-accept-none-type.patch"
  COMMENT "Applying the series to a mock source tree"
  VERBATIM)
add_library(graft_type_names MODULE graft_type_names.cpp "${table}")
target_link_libraries(graft_type_names PRIVATE LibTorch::Stock ${CMAKE_DL_LIBS})

compat_add_pytest(NAME none_type.parser_patch_alone NEEDS test_jit_none_type graft_type_names
  PATH test_stock_parser.py::test_all_pass_with_the_parser_patch_alone
  ENVIRONMENT "${program}" "GRAFT=$<TARGET_FILE:graft_type_names>" "NM=${CMAKE_NM}"
    "LIBTORCH_CPU=${LIBTORCH_LIB_DIR}/libtorch_cpu.so")
