# The target `swapped_libtorch`: the stock LibTorch with only libtorch.so
# replaced. `${COMPAT_SWAPPED}/run PROGRAM` runs a program on it.

set(COMPAT_SWAPPED "${PROJECT_BINARY_DIR}/swapped")
add_custom_command(OUTPUT "${COMPAT_SWAPPED}/run"
  COMMAND "${PROJECT_SOURCE_DIR}/tools/provision/swap-libtorch"
    "${LIBTORCH_STOCK_LIBRARY}" "$<TARGET_FILE:libtorch_compat_dropin>" "${COMPAT_SWAPPED}"
  DEPENDS libtorch_compat_dropin "${PROJECT_SOURCE_DIR}/tools/provision/swap-libtorch"
  COMMENT "Swapping libtorch.so in a shadow of the stock LibTorch"
  VERBATIM)
add_custom_target(swapped_libtorch ALL DEPENDS "${COMPAT_SWAPPED}/run")
