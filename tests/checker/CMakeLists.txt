foreach(name calls mistakes rules values kernels)
  add_executable(test_checker_${name} test_${name}.cpp)
  set_target_properties(test_checker_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # The time goes into the checker, so these need only compile quickly.
  target_compile_options(test_checker_${name} PRIVATE -O0)
  target_include_directories(test_checker_${name} PRIVATE ${PROJECT_SOURCE_DIR}/ascend/examples)
  target_link_libraries(test_checker_${name} PRIVATE tilereduce_checker PkgConfig::cmocka)
  add_test(NAME checker_${name} COMMAND test_checker_${name})
endforeach()

set(custom_op ${PROJECT_SOURCE_DIR}/ascend/examples/custom_op)
add_library(checker_custom_op OBJECT ${custom_op}/op_host/tile_reduce_sum.cpp
                                     ${custom_op}/op_kernel/tile_reduce_sum.cpp)
target_compile_options(checker_custom_op PRIVATE -O0)
target_compile_definitions(checker_custom_op PRIVATE DTYPE_X=half)
target_link_libraries(checker_custom_op PRIVATE tilereduce_checker)
target_link_libraries(test_checker_kernels PRIVATE checker_custom_op tilereduce_check_job)

# Compiled here so that warnings and clang-tidy cover it. tests/docs runs it against an installed copy.
add_library(checker_own_kernels OBJECT ${PROJECT_SOURCE_DIR}/ascend/examples/own_kernels/check_kernels.cpp)
target_link_libraries(checker_own_kernels PRIVATE tilereduce_checker)

add_test(NAME checker_sweep COMMAND tilereduce-check --sweep 300 --seed 2)
add_test(NAME checker_sweep_full COMMAND tilereduce-check --sweep 2000)
set_tests_properties(checker_sweep_full PROPERTIES LABELS slow)
set_tests_properties(checker_sweep PROPERTIES LABELS any_isa)
set_tests_properties(checker_calls checker_rules checker_mistakes PROPERTIES LABELS threads)
