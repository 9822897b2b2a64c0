set(suite patches)
compat_add_pytest(NAME apply_patches PATH . ONCE)
