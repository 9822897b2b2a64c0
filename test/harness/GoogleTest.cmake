# Provides GTest::gtest and GTest::gtest_main in LibTorch's libstdc++ ABI, or
# says why it cannot.

set(COMPAT_GOOGLETEST_SOURCE "/usr/src/googletest" CACHE PATH
  "GoogleTest's source tree, for a LibTorch that an installed GoogleTest does not fit")

# Packaged builds of GoogleTest have the C++11 ABI; the official wheels do not.
if(LIBTORCH_CXX11_ABI)
  find_package(GTest 1.10 CONFIG QUIET)
  if(TARGET GTest::gtest)
    # conda-forge's build needs a newer libstdc++ than an old compiler links, and finds its own.
    target_link_options(GTest::gtest INTERFACE LINKER:--allow-shlib-undefined)
  endif()
endif()

if(NOT TARGET GTest::gtest_main AND EXISTS "${COMPAT_GOOGLETEST_SOURCE}/googletest/src/gtest-all.cc")
  find_package(Threads REQUIRED)
  set(gtest_root "${COMPAT_GOOGLETEST_SOURCE}/googletest")
  add_library(compat_gtest STATIC "${gtest_root}/src/gtest-all.cc")
  target_include_directories(compat_gtest SYSTEM PUBLIC "${gtest_root}/include" PRIVATE "${gtest_root}")
  target_compile_definitions(compat_gtest PUBLIC "_GLIBCXX_USE_CXX11_ABI=$<BOOL:${LIBTORCH_CXX11_ABI}>")
  target_link_libraries(compat_gtest PUBLIC Threads::Threads)
  add_library(compat_gtest_main STATIC "${gtest_root}/src/gtest_main.cc")
  target_link_libraries(compat_gtest_main PUBLIC compat_gtest)
  add_library(GTest::gtest ALIAS compat_gtest)
  add_library(GTest::gtest_main ALIAS compat_gtest_main)
endif()

if(NOT TARGET GTest::gtest_main)
  message(STATUS
    "The tests are left out: found no GoogleTest 1.10 or newer in this LibTorch's libstdc++ ABI. "
    "Use tools/run-tests, or set COMPAT_GOOGLETEST_SOURCE to GoogleTest's source tree.")
endif()
