# This suite needs the builds of several runtimes, so tools/lasting runs it.
if(TARGET torch_compat_tasks)
  add_executable(convert_each EXCLUDE_FROM_ALL convert_each.cpp)
  target_link_libraries(convert_each PRIVATE torch_compat_tasks)
endif()
