# Programs for a real GPU. They build anywhere, and bench/cuda/run runs them.
include(../Suite.cmake)

file(GLOB support CONFIGURE_DEPENDS ${engine_tests}/*.c)
list(FILTER support EXCLUDE REGEX /test_[^/]*$)
add_library(gpu_support OBJECT real_device.c ../redirect.c ${support})
target_include_directories(gpu_support SYSTEM PUBLIC . ${TILEREDUCE_CUDA_INCLUDE})
target_link_libraries(gpu_support PUBLIC tilereduce_static m)
target_link_options(gpu_support PUBLIC ${redirect_options})
set_target_properties(gpu_support PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or they would be linted twice

foreach(source IN LISTS suite ITEMS test_driver.c)
  string(REGEX REPLACE ".*test_(.*).c" "gpu_\\1" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gpu_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/gpu
                                           EXPORT_COMPILE_COMMANDS OFF)
endforeach()
set_target_properties(gpu_driver PROPERTIES EXPORT_COMPILE_COMMANDS ON)
