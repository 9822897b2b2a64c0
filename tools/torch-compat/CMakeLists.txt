# bin/torch-compat does not link LibTorch, so that it still starts when that was
# upgraded or moved. It has lib/torch-compat/worker load the models.

add_compile_options(-Wall -Wextra $<$<CONFIG:>:-O1>)
set(CMAKE_UNITY_BUILD ${LIBTORCH_COMPAT_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

file(GLOB sources CONFIGURE_DEPENDS data/*.cpp system/*.cpp)
add_library(torch_compat_data STATIC ${sources})
target_link_libraries(torch_compat_data
  PUBLIC libtorch_compat_exported PRIVATE nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS worker/*.cpp)
add_executable(torch_compat_worker ${sources})
target_link_libraries(torch_compat_worker PRIVATE
  torch_compat_data libtorch_compat_config libtorch_compat_elf libtorch_compat_dropin
  ${CMAKE_DL_LIBS})
# The command tells it where the drop-in and LibTorch are.
set_target_properties(torch_compat_worker PROPERTIES
  OUTPUT_NAME worker
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/torch-compat"
  SKIP_BUILD_RPATH ON)

file(GLOB sources CONFIGURE_DEPENDS main.cpp commands/*.cpp installation/*.cpp)
add_executable(torch-compat ${sources})
target_link_libraries(torch-compat PRIVATE
  torch_compat_data libtorch_compat_config CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(torch-compat PRIVATE TORCH_COMPAT_VERSION="${PROJECT_VERSION}")
add_dependencies(torch-compat torch_compat_worker)

install(TARGETS torch-compat RUNTIME DESTINATION bin)
install(TARGETS torch_compat_worker RUNTIME DESTINATION lib/torch-compat)
