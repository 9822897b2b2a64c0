compat_add_pytest(NAME conformance.sample PATH test_sample.py LABELS conformance)
compat_add_pytest(NAME conformance.coverage PATH test_coverage.py LABELS conformance once)
compat_add_pytest(NAME conformance.cuda PATH test_cuda.py LABELS conformance)
set_tests_properties(conformance.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED .*no GPU")
