if(TILEREDUCE_CUDA)
  tilereduce_test(cuda_plan test_plan.c)
else()
  tilereduce_test(cuda_plan test_plan.c ${TILEREDUCE_CUDA_PLANNER})
endif()
target_link_libraries(test_cuda_plan PRIVATE engine_support)
tilereduce_test(cuda_dlpack test_dlpack.c)

if(NOT TILEREDUCE_CUDA)
  return()
endif()
enable_language(CXX)
include(Suite.cmake)

# Linked ahead of the static library, these objects leave the real kernels and CUDA runtime in their archives.
add_library(cuda_emulator OBJECT emulator/blocks.c emulator/kernels.cpp emulator/runtime.c)
set_target_properties(cuda_emulator PROPERTIES C_VISIBILITY_PRESET default CXX_STANDARD 17)
target_compile_options(cuda_emulator PRIVATE -O2)
target_include_directories(cuda_emulator PUBLIC emulator ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(cuda_emulator SYSTEM PUBLIC ${TILEREDUCE_CUDA_INCLUDE})

add_library(cuda_redirect OBJECT redirect.c emulated_device.c)
target_link_libraries(cuda_redirect PRIVATE cuda_emulator PkgConfig::cmocka)

foreach(source IN LISTS suite)
  string(REGEX REPLACE ".*test_(.*).c" "cuda_\\1" name ${source})
  tilereduce_test(${name} ${source})
  target_link_libraries(test_${name} PRIVATE cuda_emulator cuda_redirect engine_support)
  target_link_options(test_${name} PRIVATE ${redirect_options})
  if(NOT name STREQUAL cuda_tiles)
    set_target_properties(test_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or it would be linted twice
  endif()
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "GPU: 0 results")
endforeach()

tilereduce_test(cuda_api test_api.c)
target_link_libraries(test_cuda_api PRIVATE cuda_emulator engine_support)

# The command, the benchmark and the Python extension again, for pytest.
function(emulate target original name)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${original}> ${engine_tests}/values.c)
  target_link_libraries(${target} PRIVATE cuda_emulator ${ARGN} tilereduce_static m)
  set(folder ${PROJECT_BINARY_DIR}/tests/emulated)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" RUNTIME_OUTPUT_DIRECTORY ${folder}
                                             LIBRARY_OUTPUT_DIRECTORY ${folder} EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(${target} ${original})
endfunction()

add_executable(emulated_command)
emulate(emulated_command tilereduce_command tilereduce tilereduce_cli)
if(TILEREDUCE_BENCH)
  add_executable(emulated_bench emulator/cub.c)
  emulate(emulated_bench cuda_bench tilereduce-bench-cuda)
endif()
if(TILEREDUCE_PYTHON)
  add_library(emulated_core MODULE)
  emulate(emulated_core tilereduce_python_core _core)
  target_link_options(emulated_core PRIVATE LINKER:-Bsymbolic)
endif()
