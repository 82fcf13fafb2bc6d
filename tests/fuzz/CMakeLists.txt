set(TILEREDUCE_FUZZ_SECONDS "" CACHE STRING "With clang: adds the target `fuzz`, which runs each fuzzer this long")

add_library(fuzz_requests OBJECT buffers.c requests.c)
target_link_libraries(fuzz_requests PUBLIC tilereduce_cli PkgConfig::cmocka)
target_include_directories(fuzz_requests PUBLIC ${PROJECT_SOURCE_DIR}/src)

# Every test build compiles the fuzzers, so that warnings and clang-tidy cover them.
set(fuzzers input options request cpu_plan cuda_plan ascend_plan quantile scan groups states)
foreach(name IN LISTS fuzzers)
  add_library(fuzzer_${name} OBJECT fuzz_${name}.c)
  target_link_libraries(fuzzer_${name} PRIVATE fuzz_requests)
endforeach()

if(NOT TILEREDUCE_FUZZ_SECONDS)
  return()
endif()

# A copy of all but the kernels, with coverage and sanitizers. The kernels take minutes to compile, so they are the
# build's own, and are checked if it sets TILEREDUCE_SANITIZE.
set(instrument -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -g1)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.c ${PROJECT_SOURCE_DIR}/cli/*.c)
list(FILTER sources EXCLUDE REGEX "/(kernels/.*|api/cuda|cuda/runtime|cli/main)\\.c$|/system/(plain|windows)/")
add_library(instrumented STATIC EXCLUDE_FROM_ALL ${sources})
set_target_properties(instrumented PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(instrumented PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(instrumented PRIVATE ${instrument})
target_link_libraries(instrumented PUBLIC tilereduce_cli m ${instrument})

# These two read text, and answer most of it with a message.
set(input_flags -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict -close_fd_mask=3)
set(options_flags ${input_flags})

add_custom_target(fuzz)
foreach(name IN LISTS fuzzers)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL)
  target_link_libraries(fuzz_${name} PRIVATE instrumented fuzzer_${name} fuzz_requests)
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  file(MAKE_DIRECTORY ${corpus})
  add_custom_target(run_fuzz_${name} COMMAND fuzz_${name} ${corpus} -max_total_time=${TILEREDUCE_FUZZ_SECONDS} -seed=1
                    -max_len=512 -len_control=0 -entropic_scale_per_exec_time=1 -verbosity=0 -print_funcs=0 -print_final_stats=1 ${${name}_flags})
  add_dependencies(fuzz run_fuzz_${name})
endforeach()
target_link_libraries(fuzz_request PRIVATE engine_support)
target_link_libraries(fuzz_ascend_plan PRIVATE planner_support)
target_link_libraries(fuzz_scan PRIVATE engine_support scan_trial)
target_link_libraries(fuzz_quantile PRIVATE engine_support quantile_reference)
