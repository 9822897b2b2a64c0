# Script mode: writes OUTPUT, a C++ file that holds the text of the backports
# and of the schema table found in SOURCE_DIR.

file(GLOB scripts RELATIVE "${SOURCE_DIR}/backports" "${SOURCE_DIR}/backports/*.script")
set(code "#include <torch/csrc/jit/compat/operators/embedded.h>\n")
string(APPEND code "namespace torch { namespace jit { namespace compat {\n")
string(APPEND code "std::vector<EmbeddedFile> backportFiles() { return {\n")
foreach(script IN LISTS scripts)
  file(READ "${SOURCE_DIR}/backports/${script}" text)
  string(APPEND code "{\"${script}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(READ "${SOURCE_DIR}/operators/newest_schemas.txt" text)
string(APPEND code "}; }\n"
  "const char* newestSchemaText() { return R\"embedded(${text})embedded\"; }\n"
  "}}}\n")
file(WRITE "${OUTPUT}" "${code}")
