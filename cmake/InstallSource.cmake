# Installs share/libtorch-compat: the patch series, and the source from which
# the command builds for another LibTorch.

set(data share/libtorch-compat)
if(SKBUILD)
  set(data "${SKBUILD_DATA_DIR}/${data}")
endif()
install(FILES CMakeLists.txt DESTINATION "${data}")
install(DIRECTORY cli cmake patches torch DESTINATION "${data}")
install(PROGRAMS tools/apply-patches tools/setup-env DESTINATION "${data}/tools")
install(DIRECTORY tools/patching tools/provision DESTINATION "${data}/tools"
  USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
