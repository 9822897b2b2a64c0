compat_add_pytest(NAME apply_patches PATH "${CMAKE_CURRENT_SOURCE_DIR}" LABELS once)
