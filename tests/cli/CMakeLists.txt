set(TILEREDUCE_FUZZ_SECONDS "" CACHE STRING "With clang: adds the target `fuzz`, which runs each fuzzer this long")

# Compiled in every test build, so that warnings and clang-tidy cover them.
add_library(cli_fuzzers OBJECT fuzz_input.c fuzz_options.c)
target_link_libraries(cli_fuzzers PRIVATE tilereduce_cli)

if(TILEREDUCE_FUZZ_SECONDS)
  add_custom_target(fuzz)
  get_target_property(support_sources tilereduce_cli SOURCES)
  set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -g)
  foreach(fuzzer fuzz_input fuzz_options)
    add_executable(${fuzzer} EXCLUDE_FROM_ALL ${fuzzer}.c ${support_sources})
    target_include_directories(${fuzzer} PRIVATE ${PROJECT_SOURCE_DIR}/cli)
    target_compile_options(${fuzzer} PRIVATE ${sanitize})
    target_link_libraries(${fuzzer} PRIVATE tilereduce_static ${sanitize})
    add_custom_target(run_${fuzzer} COMMAND ${fuzzer} -max_total_time=${TILEREDUCE_FUZZ_SECONDS} -seed=1 -max_len=512
                      -close_fd_mask=2 -verbosity=0 -print_final_stats=1 -dict=${CMAKE_CURRENT_SOURCE_DIR}/fuzz.dict)
    add_dependencies(fuzz run_${fuzzer})
  endforeach()
endif()
