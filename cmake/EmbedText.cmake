# Script mode: writes OUTPUT, a C++ file that holds the text of the backports
# and of the tables found in SOURCE_DIR.

file(GLOB scripts RELATIVE "${SOURCE_DIR}/backports" "${SOURCE_DIR}/backports/*.script")
set(code "#include <torch/csrc/jit/compat/operators/embedded.h>\n")
string(APPEND code "namespace torch { namespace jit { namespace compat {\n")
string(APPEND code "std::vector<EmbeddedFile> backportFiles() { return {\n")
foreach(script IN LISTS scripts)
  file(READ "${SOURCE_DIR}/backports/${script}" text)
  string(APPEND code "{\"${script}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(READ "${SOURCE_DIR}/operators/newest_schemas.txt" schemas)
file(READ "${SOURCE_DIR}/archive/first_releases.txt" releases)
string(APPEND code "}; }\n"
  "const char* newestSchemaText() { return R\"embedded(${schemas})embedded\"; }\n"
  "const char* firstReleaseText() { return R\"embedded(${releases})embedded\"; }\n"
  "}}}\n")
file(WRITE "${OUTPUT}" "${code}")
