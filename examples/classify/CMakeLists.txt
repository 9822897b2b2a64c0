# cmake -S . -B build -DCMAKE_PREFIX_PATH="<LibTorch>;<installed libtorch-compat>"
# cmake -S . -B build -DCMAKE_PREFIX_PATH=<LibTorch> -DLIBTORCH_COMPAT_GIT=<URL or folder>
cmake_minimum_required(VERSION 3.16)
project(classify LANGUAGES CXX)

find_package(Torch REQUIRED)

set(LIBTORCH_COMPAT_GIT "" CACHE STRING "Build libtorch-compat from this repository")
if(LIBTORCH_COMPAT_GIT)
  include(FetchContent)
  FetchContent_Declare(libtorch_compat GIT_REPOSITORY "${LIBTORCH_COMPAT_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(libtorch_compat)
else()
  find_package(libtorch_compat REQUIRED)
endif()

add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE ${TORCH_LIBRARIES} libtorch_compat::libtorch_compat)
