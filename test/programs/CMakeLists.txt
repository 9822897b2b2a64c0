set(suite programs)
compat_add_pytest(NAME programs PATH test_programs.py QUICK FILTERS_ITSELF
  NEEDS convert_each replay_model swapped_libtorch)
