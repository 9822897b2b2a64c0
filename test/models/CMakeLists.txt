add_executable(replay_model replay_model.cpp)
target_link_libraries(replay_model PRIVATE compat_harness LibTorch::Stock ${CMAKE_DL_LIBS})

file(GLOB torchvision "${LIBTORCH_ROOT}/../torchvision/_C.so"
  "${LIBTORCH_ROOT}/lib/python3.??/site-packages/torchvision/_C.so")
set(COMPAT_TORCHVISION_LIBRARY "${torchvision}" CACHE FILEPATH
  "torchvision's operator library for this LibTorch, to test detectors with it too")

add_executable(model_test model_test.cpp cases.cpp process.cpp)
target_include_directories(model_test PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(model_test SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(model_test PRIVATE GTest::gtest libtorch_compat_format)
add_dependencies(model_test replay_model swapped_libtorch)
# Linking again lists the tests again.
set_target_properties(model_test PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/cases.txt")
if(TARGET torch-compat)
  set(torch_compat "$<TARGET_FILE:torch-compat>")
  add_dependencies(model_test torch-compat)
endif()

set(outcomes "${CMAKE_CURRENT_BINARY_DIR}/outcomes")
file(MAKE_DIRECTORY "${outcomes}")
configure_file(settings.h.in settings.h.configured @ONLY)
file(GENERATE OUTPUT model_settings.h INPUT "${CMAKE_CURRENT_BINARY_DIR}/settings.h.configured")

if(COMPAT_EXPORT)
  add_test(NAME export_archives
    COMMAND "${PROJECT_SOURCE_DIR}/test/exporters/export" --into "${COMPAT_ARCHIVES}"
      "$<IF:$<BOOL:${COMPAT_FULL}>,--full,--quick>")
  set_tests_properties(export_archives PROPERTIES FIXTURES_SETUP archives LABELS models)
endif()
gtest_discover_tests(model_test DISCOVERY_TIMEOUT 60
  PROPERTIES FIXTURES_REQUIRED archives LABELS models TIMEOUT 600 ENVIRONMENT OMP_NUM_THREADS=1)
