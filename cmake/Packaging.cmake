# What `cmake --install` and `cpack` deliver. The command's own rules are in
# cli/, and it expects `lib` whatever the distribution prefers.

include(CMakePackageConfigHelpers)

# Not in lib/ itself, where it would shadow the stock library for every program.
install(TARGETS libtorch_compat_dropin LIBRARY DESTINATION lib/torch-compat)
install(TARGETS libtorch_compat ARCHIVE DESTINATION lib)
install(FILES torch/csrc/jit/compat/compat.h DESTINATION include/torch/csrc/jit/compat)

install(FILES README.md CHANGELOG.md LICENSE CONTRIBUTING.md DESTINATION share/doc/libtorch-compat)
install(DIRECTORY docs examples DESTINATION share/doc/libtorch-compat)

get_target_property(link_options libtorch_compat INTERFACE_LINK_OPTIONS)
set(config "${PROJECT_BINARY_DIR}/package/libtorch_compatConfig")
configure_package_config_file(cmake/PackageConfig.cmake.in "${config}.cmake"
  INSTALL_DESTINATION lib/cmake/libtorch_compat NO_SET_AND_CHECK_MACRO
  NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file("${config}Version.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES "${config}.cmake" "${config}Version.cmake" cmake/FindStockLibTorch.cmake
  DESTINATION lib/cmake/libtorch_compat)

# A copy that is installed on this machine remembers where its LibTorch is. A
# package names no folder of the machine that built it.
file(WRITE "${PROJECT_BINARY_DIR}/lib/torch-compat/built-for" "${LIBTORCH_ROOT}")
install(FILES "${PROJECT_BINARY_DIR}/lib/torch-compat/built-for"
  DESTINATION lib/torch-compat COMPONENT local)
install(CODE "file(RPATH_CHANGE
    FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/torch-compat/${LIBTORCH_SONAME}\"
    OLD_RPATH [[$<JOIN:$<TARGET_PROPERTY:libtorch_compat_dropin,INSTALL_RPATH>,:>]]
    NEW_RPATH [[$<JOIN:$<TARGET_PROPERTY:libtorch_compat_dropin,PORTABLE_RPATH>,:>]])"
  COMPONENT portable EXCLUDE_FROM_ALL)
foreach(component Unspecified portable)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR}" ${PROJECT_NAME} ${component} /)
endforeach()

# Such as 1.7.1-cu102-pre-cxx11-abi-x86_64-1a2b3c4d. Builds that agree in all the
# rest (conda-forge's and the official one, say) differ in the digest.
function(libtorch_describe_build output)
  set(device cpu)
  if(LIBTORCH_NEEDED MATCHES "libtorch_(cuda|hip)")
    set(device "${CMAKE_MATCH_1}")
    # An official zip file has the first, and a wheel the second.
    file(GLOB files "${LIBTORCH_ROOT}/build-version" "${LIBTORCH_ROOT}/version.py")
    foreach(file IN LISTS files)
      file(READ "${file}" text)
      if(text MATCHES "(\\+cu|cuda = ')([0-9]+)\\.?([0-9])")
        set(device "cu${CMAKE_MATCH_2}${CMAKE_MATCH_3}")
      endif()
    endforeach()
  endif()
  set(abi cxx11-abi)
  if(NOT LIBTORCH_CXX11_ABI)
    set(abi pre-cxx11-abi)
  endif()
  string(SHA256 digest "${LIBTORCH_FINGERPRINT}")
  string(SUBSTRING "${digest}" 0 8 digest)
  set(${output} "${LIBTORCH_VERSION}-${device}-${abi}-${CMAKE_SYSTEM_PROCESSOR}-${digest}" PARENT_SCOPE)
endfunction()

libtorch_describe_build(build)
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME libtorch-compat)
set(CPACK_PACKAGE_FILE_NAME "libtorch-compat-${PROJECT_VERSION}-for-${build}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
