# Configuring and building need neither a network nor an environment: whatever
# a test has to install or export, it does when ctest runs it.

if(NOT "$ENV{LIBTORCH_COMPAT_CACHE}" STREQUAL "")
  set(cache_root "$ENV{LIBTORCH_COMPAT_CACHE}")
else()
  set(cache_root "$ENV{HOME}/.cache/libtorch-compat")
endif()
set(COMPAT_ARCHIVES "${cache_root}/archives" CACHE PATH "Folder of exported test archives")
option(COMPAT_EXPORT "Export the test archives that are missing or stale" ON)
option(COMPAT_FULL "Test every model and release, not only the quick subset" OFF)

if(NOT nlohmann_json_FOUND)
  message(STATUS "The tests are left out: they need nlohmann_json (nlohmann-json3-dev).")
  return()
endif()
include(harness/GoogleTest.cmake)
# The benchmark needs the harness even where there is no GoogleTest.
add_subdirectory(harness)
if(NOT TARGET GTest::gtest_main)
  return()
endif()
include(harness/Pytest.cmake)
include(harness/SwappedLibTorch.cmake)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt library/*/CMakeLists.txt patches/*/CMakeLists.txt)
list(REMOVE_ITEM suites "${CMAKE_CURRENT_SOURCE_DIR}/harness/CMakeLists.txt")
foreach(suite IN LISTS suites)
  get_filename_component(suite "${suite}" DIRECTORY)
  add_subdirectory("${suite}")
endforeach()
