find_package(nlohmann_json 3.9 CONFIG QUIET)
include(${PROJECT_SOURCE_DIR}/cmake/HidePaths.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/StockDependencies.cmake)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra $<$<CONFIG:>:-O2>)
option(LIBTORCH_COMPAT_UNITY "Parse LibTorch's headers once, not per file" ON)

add_library(libtorch_compat_headers INTERFACE)
target_include_directories(libtorch_compat_headers INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")

# Parts that know nothing of LibTorch. Each is also a static library, for the
# command, the tests and the fuzzers.
file(GLOB format_sources CONFIGURE_DEPENDS format/*.cpp source/*.cpp)
file(GLOB elf_sources CONFIGURE_DEPENDS elf/*.cpp)
foreach(part format elf)
  add_library(libtorch_compat_${part}_objects OBJECT ${${part}_sources})
  target_link_libraries(libtorch_compat_${part}_objects PRIVATE libtorch_compat_headers)
  add_library(libtorch_compat_${part} STATIC
    $<TARGET_OBJECTS:libtorch_compat_${part}_objects>)
  target_link_libraries(libtorch_compat_${part} PUBLIC libtorch_compat_headers)
endforeach()

# The translator of .pt2 files is such a part too. Only its json/ needs more.
file(GLOB exported_sources CONFIGURE_DEPENDS exported/*.cpp)
add_library(libtorch_compat_exported_objects OBJECT ${exported_sources})
target_link_libraries(libtorch_compat_exported_objects PRIVATE libtorch_compat_headers)
if(nlohmann_json_FOUND)
  target_sources(libtorch_compat_exported_objects PRIVATE exported/json/reader.cpp)
  target_link_libraries(libtorch_compat_exported_objects PRIVATE nlohmann_json::nlohmann_json)
else()
  message(STATUS "The library will refuse .pt2 files: they need nlohmann_json (nlohmann-json3-dev)")
  target_sources(libtorch_compat_exported_objects PRIVATE exported/json/absent.cpp)
endif()
add_library(libtorch_compat_exported STATIC $<TARGET_OBJECTS:libtorch_compat_exported_objects>)
target_link_libraries(libtorch_compat_exported PUBLIC libtorch_compat_format)

if(LIBTORCH_COMPAT_ONLY STREQUAL "command")
  return()
endif()

string(REGEX REPLACE "(..)" "0x\\1," fingerprint "${LIBTORCH_FINGERPRINT}")
string(REGEX REPLACE "\\..*" "" series "${LIBTORCH_RELEASE}")
string(REGEX REPLACE ".*\\." "" number "${LIBTORCH_RELEASE}")
configure_file(build_config.h.in
  "${PROJECT_BINARY_DIR}/generated/torch/csrc/jit/compat/build_config.h")
add_library(libtorch_compat_config INTERFACE)
target_include_directories(libtorch_compat_config INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>")

file(GLOB scripts CONFIGURE_DEPENDS backports/*.script)
set(embed "${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake")
add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${CMAKE_CURRENT_SOURCE_DIR}
          -DOUTPUT=embedded.cpp -P "${embed}"
  DEPENDS ${scripts} operators/newest_schemas.txt archive/first_releases.txt "${embed}"
  COMMENT "Embedding the backports" VERBATIM)

# These need none of LibTorch's JIT headers, which are slow to parse.
set(plain_sources
  activation.cpp
  archive/deferred_debug.cpp
  archive/exporter_bounds.cpp
  archive/newest_call.cpp
  operators/backport_index.cpp
  origin.cpp
  settings.cpp)
add_library(libtorch_compat_plain_objects OBJECT
  ${plain_sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
target_link_libraries(libtorch_compat_plain_objects PRIVATE
  libtorch_compat_headers libtorch_compat_config)

file(GLOB jit_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  *.cpp archive/*.cpp operators/*.cpp optimiser/*.cpp seams/*.cpp)
list(REMOVE_ITEM jit_sources ${plain_sources})
add_library(libtorch_compat_jit_objects OBJECT ${jit_sources})
target_link_libraries(libtorch_compat_jit_objects PRIVATE
  libtorch_compat_headers libtorch_compat_config LibTorch::Headers)
set_target_properties(libtorch_compat_jit_objects PROPERTIES
  UNITY_BUILD ${LIBTORCH_COMPAT_UNITY} UNITY_BUILD_BATCH_SIZE 0)

set(objects "")
foreach(part format elf exported plain jit)
  list(APPEND objects $<TARGET_OBJECTS:libtorch_compat_${part}_objects>)
endforeach()

# Both are linked with `nodelete`: after a dlclose, the rebound slots would
# point at nothing.
add_library(libtorch_compat_dropin SHARED ${objects})
libtorch_take_place_of_stock(libtorch_compat_dropin)
target_link_libraries(libtorch_compat_dropin PUBLIC libtorch_compat_headers LibTorch::Cpu)
target_link_options(libtorch_compat_dropin PRIVATE LINKER:-z,nodelete
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(libtorch_compat_dropin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

add_library(libtorch_compat STATIC ${objects})
add_library(libtorch_compat::libtorch_compat ALIAS libtorch_compat)
target_link_libraries(libtorch_compat PUBLIC libtorch_compat_headers LibTorch::Cpu)
target_link_options(libtorch_compat INTERFACE
  LINKER:--undefined=libtorch_compat_anchor LINKER:-z,nodelete)
set_target_properties(libtorch_compat PROPERTIES OUTPUT_NAME torch_compat)
