# Finds the stock LibTorch on CMAKE_PREFIX_PATH and describes it.
#
# find_package(Torch) is of no use here: for a CUDA build it demands a matching
# toolkit, and the drop-in needs none.
#
# Sets LIBTORCH_ROOT, _LIB_DIR, _VERSION (1.7.1), _RELEASE (1.7),
# _STOCK_LIBRARY, _SONAME, _NEEDED, _RPATH, _RPATH_KIND, _CXX11_ABI and
# _FINGERPRINT, and defines LibTorch::Headers, LibTorch::Cpu and LibTorch::Stock.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR
   NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR
    "The drop-in needs Linux on x86-64 or aarch64, and this is "
    "${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}. Instead, run "
    "`torch-compat convert --target` with your release on Linux, and use the "
    "converted model here.")
endif()

find_program(LIBTORCH_READELF NAMES ${CMAKE_READELF} readelf llvm-readelf)
if(NOT LIBTORCH_READELF)
  message(FATAL_ERROR "readelf was not found. Install binutils.")
endif()

function(libtorch_readelf output)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${LIBTORCH_READELF} -W ${ARGN}
    OUTPUT_VARIABLE text ERROR_VARIABLE problem RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "readelf ${ARGN} failed: ${problem}")
  endif()
  # Square brackets would keep CMake from splitting lists.
  string(REPLACE "[" "<" text "${text}")
  string(REPLACE "]" ">" text "${text}")
  set(${output} "${text}" PARENT_SCOPE)
endfunction()

# The same places that find_package(Torch) accepts lead here.
function(libtorch_locate)
  file(TO_CMAKE_PATH "$ENV{CMAKE_PREFIX_PATH}" from_environment)
  foreach(prefix IN LISTS Torch_DIR CMAKE_PREFIX_PATH from_environment
                          CMAKE_SYSTEM_PREFIX_PATH)
    get_filename_component(prefix "${prefix}" ABSOLUTE)
    string(REGEX REPLACE "/share/cmake(/Torch)?$" "" prefix "${prefix}")
    file(GLOB packages "${prefix}/lib/python3*/site-packages/torch")
    foreach(root IN ITEMS "${prefix}" "${prefix}/torch" LISTS packages)
      foreach(lib lib "lib/${CMAKE_LIBRARY_ARCHITECTURE}")
        if(EXISTS "${root}/${lib}/libtorch.so")
          get_filename_component(root "${root}" REALPATH)
          # From 2.1 on, conda-forge's Python package only links to the prefix.
          if(IS_SYMLINK "${root}/${lib}/libtorch_cpu.so" AND
             root MATCHES "^(.*)/lib/python3[^/]*/site-packages/torch$")
            if(EXISTS "${CMAKE_MATCH_1}/include/torch/script.h")
              set(root "${CMAKE_MATCH_1}")
            endif()
          endif()
          set(LIBTORCH_ROOT "${root}" PARENT_SCOPE)
          set(LIBTORCH_LIB_DIR "${root}/${lib}" PARENT_SCOPE)
          return()
        endif()
      endforeach()
    endforeach()
  endforeach()
  message(FATAL_ERROR
    "No LibTorch was found in '${CMAKE_PREFIX_PATH}'. Pass "
    "-DCMAKE_PREFIX_PATH=<folder with lib/libtorch.so and include/>, such as an "
    "unpacked LibTorch or a site-packages/torch, or run tools/quickstart.")
endfunction()

function(libtorch_read_version)
  file(GLOB files
    "${LIBTORCH_ROOT}/share/cmake/Torch/TorchConfigVersion.cmake"
    "${LIBTORCH_LIB_DIR}/cmake/Torch/TorchConfigVersion.cmake")
  set(line "")
  if(files)
    list(GET files 0 file)
    file(STRINGS "${file}" line REGEX "set\\(PACKAGE_VERSION \"" LIMIT_COUNT 1)
  endif()
  if(NOT line MATCHES "\"(([0-9]+\\.[0-9]+)(\\.[0-9]+)?)")
    message(FATAL_ERROR
      "${LIBTORCH_ROOT} has no TorchConfigVersion.cmake that names its release. "
      "Point CMAKE_PREFIX_PATH at a complete LibTorch, headers included.")
  endif()
  set(LIBTORCH_VERSION "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(LIBTORCH_RELEASE "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

function(libtorch_read_stock_library)
  get_filename_component(library "${LIBTORCH_LIB_DIR}/libtorch.so" REALPATH)
  # `torch-compat install` keeps the original beside the drop-in.
  get_filename_component(folder "${library}" DIRECTORY)
  get_filename_component(name "${library}" NAME)
  libtorch_readelf(symbols --dyn-syms "${library}")
  if(symbols MATCHES "libtorch_compat_anchor" AND
     EXISTS "${folder}/stock-${name}.backup")
    set(library "${folder}/stock-${name}.backup")
  endif()
  set(LIBTORCH_STOCK_LIBRARY "${library}" PARENT_SCOPE)

  libtorch_readelf(dynamic -d "${library}")
  string(REGEX MATCH "soname: <([^>]+)>" _ "${dynamic}")
  set(LIBTORCH_SONAME "${CMAKE_MATCH_1}" PARENT_SCOPE)
  string(REGEX MATCHALL "Shared library: <[^>]+>" needed "${dynamic}")
  list(TRANSFORM needed REPLACE ".*<(.*)>" "\\1")
  set(LIBTORCH_NEEDED "${needed}" PARENT_SCOPE)
  string(REGEX MATCH "Library (rpath|runpath): <([^>]*)>" _ "${dynamic}")
  set(LIBTORCH_RPATH_KIND "${CMAKE_MATCH_1}" PARENT_SCOPE)
  string(REPLACE ":" ";" rpath "${CMAKE_MATCH_2}")
  set(LIBTORCH_RPATH "${rpath}" PARENT_SCOPE)
endfunction()

function(libtorch_read_abi)
  libtorch_readelf(symbols --dyn-syms "${LIBTORCH_LIB_DIR}/libc10.so")
  if(symbols MATCHES "_ZN3c105Error[A-Za-z0-9_]*__cxx11")
    set(LIBTORCH_CXX11_ABI 1 PARENT_SCOPE)
  else()
    set(LIBTORCH_CXX11_ABI 0 PARENT_SCOPE)
  endif()

  # See hasFingerprint in elf/rebind.h.
  set(cpu "${LIBTORCH_LIB_DIR}/libtorch_cpu.so")
  libtorch_readelf(sections -S "${cpu}")
  if(NOT sections MATCHES "GNU_HASH +[0-9a-f]+ ([0-9a-f]+)")
    message(FATAL_ERROR
      "${cpu} has no .gnu.hash section, by which the drop-in recognises its "
      "LibTorch. Link it with -Wl,--hash-style=gnu.")
  endif()
  math(EXPR offset "0x${CMAKE_MATCH_1}")
  file(READ "${cpu}" bytes OFFSET ${offset} LIMIT 1024 HEX)
  set(LIBTORCH_FINGERPRINT "${bytes}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${cpu}")
endfunction()

libtorch_locate()
libtorch_read_version()
if(LIBTORCH_RELEASE VERSION_LESS 1.6)
  message(FATAL_ERROR
    "This is LibTorch ${LIBTORCH_VERSION}, and the drop-in needs 1.6 or later. "
    "Move to such a release, or export the model again with ${LIBTORCH_RELEASE}.")
elseif(LIBTORCH_COMPAT_NEWEST AND LIBTORCH_RELEASE VERSION_GREATER LIBTORCH_COMPAT_NEWEST)
  message(FATAL_ERROR
    "This is LibTorch ${LIBTORCH_VERSION}, and the drop-in is for 1.6 to ${LIBTORCH_COMPAT_NEWEST}. "
    "Point CMAKE_PREFIX_PATH at the older LibTorch that refuses your model, or "
    "update libtorch-compat.")
endif()
if(NOT EXISTS "${LIBTORCH_ROOT}/include/torch/script.h")
  message(FATAL_ERROR
    "${LIBTORCH_ROOT} has LibTorch's libraries but not its headers. Point "
    "CMAKE_PREFIX_PATH at a complete copy of the same build.")
endif()
libtorch_read_stock_library()
libtorch_read_abi()
message(STATUS "LibTorch ${LIBTORCH_VERSION} at ${LIBTORCH_ROOT} "
               "(_GLIBCXX_USE_CXX11_ABI=${LIBTORCH_CXX11_ABI})")

# A project may try find_package first, and FetchContent after it.
if(TARGET LibTorch::Headers)
  return()
endif()

find_package(Threads REQUIRED)

add_library(LibTorch::Headers INTERFACE IMPORTED GLOBAL)
target_include_directories(LibTorch::Headers INTERFACE
  "${LIBTORCH_ROOT}/include" "${LIBTORCH_ROOT}/include/torch/csrc/api/include")
if(LIBTORCH_RELEASE VERSION_GREATER_EQUAL 2.12)
  target_compile_features(LibTorch::Headers INTERFACE cxx_std_20)
elseif(LIBTORCH_RELEASE VERSION_GREATER_EQUAL 2.0)
  target_compile_features(LibTorch::Headers INTERFACE cxx_std_17)
endif()
target_compile_definitions(LibTorch::Headers INTERFACE
  _GLIBCXX_USE_CXX11_ABI=${LIBTORCH_CXX11_ABI})

# What LibTorch itself needs (CUDA, MKL) is the dynamic loader's to find.
add_library(LibTorch::Cpu INTERFACE IMPORTED GLOBAL)
target_link_libraries(LibTorch::Cpu INTERFACE LibTorch::Headers
  "${LIBTORCH_LIB_DIR}/libtorch_cpu.so" "${LIBTORCH_LIB_DIR}/libc10.so"
  Threads::Threads)
target_link_options(LibTorch::Cpu INTERFACE LINKER:--allow-shlib-undefined)

# In builds such as Debian's, inline code of the headers calls these directly.
foreach(name glog gflags)
  string(TOUPPER "${name}" option)
  file(STRINGS "${LIBTORCH_ROOT}/include/c10/macros/cmake_macros.h" used
    REGEX "^#define C10_USE_${option}$")
  if(used)
    find_library(LIBTORCH_${option} ${name} HINTS "${LIBTORCH_LIB_DIR}")
    if(NOT LIBTORCH_${option})
      message(FATAL_ERROR
        "This LibTorch was built with ${name}, which was not found. Install its "
        "development package, or add its prefix to CMAKE_PREFIX_PATH.")
    endif()
    target_link_libraries(LibTorch::Cpu INTERFACE "${LIBTORCH_${option}}")
  endif()
endforeach()

# In the order that find_package(Torch) gives a user's program.
add_library(LibTorch::Stock INTERFACE IMPORTED GLOBAL)
target_link_libraries(LibTorch::Stock INTERFACE LibTorch::Cpu
  "${LIBTORCH_LIB_DIR}/libtorch_cpu.so" "${LIBTORCH_LIB_DIR}/libtorch.so")
target_link_options(LibTorch::Stock INTERFACE
  LINKER:--no-as-needed LINKER:--enable-new-dtags)
