add_library(planner_support STATIC support.c oracle.c)
target_include_directories(planner_support PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(planner_support PUBLIC DATA_DIR="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(planner_support PUBLIC tilereduce_static PkgConfig::cmocka m)

foreach(name golden defects verify branch dense platforms random balance)
  tilereduce_test(planner_${name} test_${name}.c)
  target_link_libraries(test_planner_${name} PRIVATE planner_support)
endforeach()
set_tests_properties(planner_random PROPERTIES LABELS any_isa)

add_executable(time_plans time_plans.c)
set_target_properties(time_plans PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(time_plans PRIVATE planner_support)
