# Keeps the folders of this machine out of what the current directory compiles,
# where checks and assertions would name their files.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 8)
  add_compile_options(-Wno-builtin-macro-redefined "-D__FILE__=\"libtorch_compat\"")
  return()
endif()
set(folders "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}" ${LIBTORCH_ROOT})
foreach(target CLI11::CLI11 nlohmann_json::nlohmann_json)
  if(TARGET ${target})
    get_target_property(includes ${target} INTERFACE_INCLUDE_DIRECTORIES)
    list(APPEND folders ${includes})
  endif()
endforeach()
foreach(folder IN LISTS folders)
  add_compile_options("-fmacro-prefix-map=${folder}/=")
endforeach()
