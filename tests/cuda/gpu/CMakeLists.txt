# Programs for a real GPU. They build anywhere, and bench/cuda/run runs them.
include(../Suite.cmake)

add_library(gpu_support OBJECT real_device.c ../redirect.c ${engine_support})
target_include_directories(gpu_support SYSTEM PUBLIC . ${TILEREDUCE_CUDA_INCLUDE})
target_link_libraries(gpu_support PUBLIC tilereduce_static m)
target_link_options(gpu_support PUBLIC ${redirect_options})
set_target_properties(gpu_support PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or they would be linted twice

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/gpu)
foreach(source IN LISTS suite)
  string(REGEX REPLACE ".*test_(.*).c" "gpu_\\1" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gpu_support)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

add_executable(gpu_driver test_driver.c)
target_include_directories(gpu_driver SYSTEM PRIVATE . ${TILEREDUCE_CUDA_INCLUDE})
target_link_libraries(gpu_driver PRIVATE tilereduce_static)
