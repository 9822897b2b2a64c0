set(suite conformance)
option(COMPAT_PT2 "Test OpInfo's samples as .pt2 files instead" OFF)
set(COMPAT_CONVERTED "" CACHE PATH "Converted cases from the GPU bundle, to check instead")
set(COMPAT_DEVICE cuda CACHE STRING "The device to check those on")

set(dropin NEEDS convert_each)
if(COMPAT_CONVERTED)
  compat_add_test(NAME conformance.cuda QUICK PROPERTIES COST 100
    COMMAND "${COMPAT_CUDA_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/device_check.py"
      "${COMPAT_CONVERTED}" "--device=${COMPAT_DEVICE}")
elseif(COMPAT_PT2)
  compat_add_pytest(NAME conformance.pt2 PATH test_pt2.py FILTERS_ITSELF ${dropin})
elseif(NOT COMPAT_ONLY STREQUAL "")
  compat_add_pytest(NAME conformance.matching PATH test_matching.py QUICK FILTERS_ITSELF ${dropin})
elseif(tier STREQUAL "full" AND suite IN_LIST COMPAT_SUITES)
  compat_add_pytest(NAME conformance.all PATH test_all.py ${dropin})
else()
  compat_add_pytest(NAME conformance.sample PATH test_sample.py QUICK ${dropin} PROPERTIES COST 100)
  compat_add_pytest(NAME conformance.coverage PATH test_coverage.py ONCE)
  compat_add_pytest(NAME conformance.device_check PATH test_device_check.py ONCE)
  compat_add_pytest(NAME conformance.cuda PATH test_cuda.py ${dropin}
    PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED .*no GPU")
endif()
