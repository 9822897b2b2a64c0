# embed_text(TARGET FUNCTION FOLDER GLOB) adds a source to the target that defines
# `EmbeddedFiles FUNCTION()`, with the text of each matching file below the folder.
# The build runs this same file as a script whenever one of them changes.

if(CMAKE_SCRIPT_MODE_FILE)
  set(code "#include <torch/csrc/jit/compat/support/embedded.h>\n")
  string(APPEND code "namespace torch { namespace jit { namespace compat {\n")
  string(APPEND code "EmbeddedFiles ${FUNCTION}() { return {\n")
  file(GLOB_RECURSE names RELATIVE "${FOLDER}" "${FOLDER}/${GLOB}")
  foreach(name IN LISTS names)
    file(READ "${FOLDER}/${name}" text)
    string(APPEND code "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(WRITE "${FUNCTION}.cpp" "${code}}; }\n}}}\n")
  return()
endif()

function(embed_text target function folder glob)
  set(script "${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${folder}/${glob}")
  add_custom_command(OUTPUT ${function}.cpp
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${folder}"
            "-DGLOB=${glob}" -P "${script}"
    DEPENDS ${files} "${script}" VERBATIM)
  target_sources(${target} PRIVATE ${function}.cpp)
  # So that an edit of the text compiles nothing else.
  set_source_files_properties(${function}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
