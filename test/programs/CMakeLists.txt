compat_add_pytest(NAME programs.quick PATH test_programs.py LABELS programs)
