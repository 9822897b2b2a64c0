set(suite models)
add_executable(replay_model replay_model.cpp)
target_link_libraries(replay_model PRIVATE compat_harness LibTorch::Stock ${CMAKE_DL_LIBS})

file(GLOB torchvision "${LIBTORCH_ROOT}/../torchvision/_C.so"
  "${LIBTORCH_ROOT}/lib/python3.??/site-packages/torchvision/_C.so")
if(torchvision)
  # That of an official wheel loads only into Python.
  libtorch_readelf(dynamic -d "${torchvision}")
  if(dynamic MATCHES "libtorch_python")
    set(torchvision "")
  endif()
endif()
set(COMPAT_TORCHVISION_LIBRARY "${torchvision}" CACHE FILEPATH
  "torchvision's operator library for this LibTorch, to test detectors with it too")

add_executable(model_test model_test.cpp cases.cpp process.cpp)
target_include_directories(model_test PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(model_test SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(model_test PRIVATE GTest::gtest libtorch_compat_portable)
add_dependencies(model_test replay_model swapped_libtorch)
if(TARGET torch-compat)
  set(torch_compat "$<TARGET_FILE:torch-compat>")
  add_dependencies(model_test torch-compat)
endif()

set(outcomes "${CMAKE_CURRENT_BINARY_DIR}/outcomes")
file(MAKE_DIRECTORY "${outcomes}")

# All that decides how an archive fares on the stock library. None of it is the drop-in.
set(replay_sources replay_model.cpp verdict.h ../harness/compare.cpp ../harness/compare.h
  ../harness/recording.cpp ../harness/recording.h)
set(stock_key "${LIBTORCH_FINGERPRINT} ${COMPAT_TORCHVISION_LIBRARY}")
foreach(source IN LISTS replay_sources)
  file(SHA256 "${CMAKE_CURRENT_SOURCE_DIR}/${source}" digest)
  string(APPEND stock_key "${digest}")
endforeach()
string(SHA1 stock_key "${stock_key}")
set(stock_outcomes "${cache_root}/stock/${LIBTORCH_RELEASE}-${stock_key}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cases.txt ${replay_sources})

configure_file(settings.h.in settings.h.configured @ONLY)
file(GENERATE OUTPUT model_settings.h INPUT "${CMAKE_CURRENT_BINARY_DIR}/settings.h.configured")

if(COMPAT_SUITES AND NOT suite IN_LIST COMPAT_SUITES)
  return()
endif()

# A case that is asked for by name need not be of the default tier.
set(tags "^[0-9]")
if(tier STREQUAL "quick")
  string(APPEND tags ".* quick( |$)")
elseif(tier STREQUAL "default" AND COMPAT_ONLY STREQUAL "")
  string(APPEND tags ".* (quick|default)( |$)")
endif()
file(STRINGS cases.txt lines REGEX "${tags}")
foreach(line IN LISTS lines)
  string(REPLACE " " ";" words "${line}")
  list(POP_FRONT words case)
  if(NOT case MATCHES "${COMPAT_ONLY}")
    continue()
  endif()
  set(routes Stock DropIn)
  if(detector IN_LIST words AND COMPAT_TORCHVISION_LIBRARY)
    list(APPEND routes DropInWithTorchvision)
  endif()
  if(TARGET torch-compat)
    list(APPEND routes Converted)
  endif()
  if(cuda IN_LIST words)
    list(APPEND routes Cuda)
  endif()
  if(half IN_LIST words)
    list(APPEND routes CudaHalf)
  endif()
  string(REGEX MATCH "^[^/]+" exporter "${case}")
  list(APPEND exporters ${exporter})
  list(APPEND cases_of_${exporter} "${case}")
  foreach(route IN LISTS routes)
    compat_add_test(NAME "${route}.${case}" QUICK FILTERS_ITSELF NEEDS model_test
      COMMAND model_test ${route} "${case}"
      PROPERTIES FIXTURES_REQUIRED archives-${exporter} TIMEOUT 600 ENVIRONMENT OMP_NUM_THREADS=1
        SKIP_REGULAR_EXPRESSION ": Skipped")
  endforeach()
endforeach()

if(COMPAT_EXPORT AND exporters)
  list(REMOVE_DUPLICATES exporters)
  foreach(exporter IN LISTS exporters)
    list(JOIN cases_of_${exporter} "|" cases)
    compat_add_test(NAME export_archives.${exporter} QUICK FILTERS_ITSELF
      COMMAND "${PROJECT_SOURCE_DIR}/test/exporters/export" --into "${COMPAT_ARCHIVES}" "^(${cases})$"
      PROPERTIES FIXTURES_SETUP archives-${exporter} COST 90)
  endforeach()
endif()
