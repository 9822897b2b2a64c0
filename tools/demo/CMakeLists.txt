add_executable(try_model EXCLUDE_FROM_ALL try_model.cpp)
target_link_libraries(try_model PRIVATE LibTorch::Stock)

# Tells tools/quickstart which LibTorch was found.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/libtorch.txt"
  "${LIBTORCH_RELEASE}\n${LIBTORCH_STOCK_LIBRARY}\n")
