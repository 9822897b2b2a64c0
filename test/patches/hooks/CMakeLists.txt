set(suite patches)
compat_add_pytest(NAME backward_hooks PATH . QUICK ONCE)
