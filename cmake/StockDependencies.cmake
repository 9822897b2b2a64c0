# Gives a shared library the stock libtorch.so's name, dependencies and search
# path, so that it can take its place.

function(libtorch_take_place_of_stock target)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME torch)
  if(LIBTORCH_SONAME MATCHES "^libtorch\\.so\\.(.+)$")
    set_target_properties(${target} PROPERTIES SOVERSION "${CMAKE_MATCH_1}")
  endif()

  # We call nothing in most of these, and CUDA's may not be on this machine, so
  # an empty library with the right SONAME takes its place at link time.
  set(stubs "${CMAKE_CURRENT_BINARY_DIR}/stubs")
  file(MAKE_DIRECTORY "${stubs}")
  set(libraries "")
  foreach(name IN LISTS LIBTORCH_NEEDED)
    if(name MATCHES "^lib(torch_cpu|c10)\\.so")
      list(APPEND libraries "${LIBTORCH_LIB_DIR}/lib${CMAKE_MATCH_1}.so")
    elseif(name MATCHES "^(lib(c|m|dl|rt|pthread|stdc\\+\\+|gcc_s)\\.so|ld-linux)")
      list(APPEND libraries "-l:${name}")
    else()
      set(stub "${stubs}/${name}.link")
      add_custom_command(OUTPUT "${stub}"
        COMMAND ${CMAKE_CXX_COMPILER} -shared -nostdlib -x c++ /dev/null
                -Wl,-soname,${name} -o "${stub}"
        COMMENT "Linking a stub for ${name}" VERBATIM)
      add_custom_target(${target}_${name} DEPENDS "${stub}")
      add_dependencies(${target} ${target}_${name})
      list(APPEND libraries "${stub}")
    endif()
  endforeach()
  # As options they keep their order, and come before the other libraries.
  target_link_options(${target} PRIVATE LINKER:--no-as-needed ${libraries})

  # Swapped in, the library finds its neighbours. Anywhere else, it falls back
  # on the LibTorch that it was built for, unless it is to serve any copy of that.
  set(portable "$ORIGIN" ${LIBTORCH_RPATH})
  list(REMOVE_DUPLICATES portable)
  set(rpath ${portable})
  if(NOT LIBTORCH_COMPAT_ONLY)
    set(fallback ${LIBTORCH_RPATH})
    list(TRANSFORM fallback REPLACE "\\$ORIGIN" "${LIBTORCH_LIB_DIR}")
    list(APPEND rpath "${LIBTORCH_LIB_DIR}" ${fallback})
    list(REMOVE_DUPLICATES rpath)
  endif()
  set_target_properties(${target} PROPERTIES PORTABLE_RPATH "${portable}")
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "${rpath}" BUILD_WITH_INSTALL_RPATH ON)
  if(LIBTORCH_RPATH_KIND STREQUAL "rpath")
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  else()
    target_link_options(${target} PRIVATE LINKER:--enable-new-dtags)
  endif()
endfunction()
