compat_add_pytest(NAME backward_hooks PATH "${CMAKE_CURRENT_SOURCE_DIR}" LABELS once)
