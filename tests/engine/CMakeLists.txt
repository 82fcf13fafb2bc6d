find_package(Threads REQUIRED)

include(Support.cmake)
add_library(engine_support OBJECT ${engine_support})
target_link_libraries(engine_support PRIVATE tilereduce_static PkgConfig::cmocka)

foreach(name random shapes values api threads chunks states caches paths weights groups)
  tilereduce_test(engine_${name} test_${name}.c $<TARGET_OBJECTS:engine_support>)
endforeach()
target_link_libraries(test_engine_threads PRIVATE Threads::Threads)

add_test(NAME engine_layers COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src -P
                                    ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

if(NOT WIN32)
  target_link_options(test_engine_api PRIVATE LINKER:--wrap=malloc)
  tilereduce_test(engine_huge test_huge.c)
  set_tests_properties(engine_huge PROPERTIES LABELS slow)
endif()
add_test(NAME engine_random_long COMMAND test_engine_random 4 100000000)
set_tests_properties(engine_random_long PROPERTIES LABELS slow)
set_tests_properties(engine_random engine_chunks engine_threads engine_groups PROPERTIES LABELS threads)

if(TILEREDUCE_SANITIZE OR CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_engine_threads PRIVATE FOREIGN_RUNTIME)
endif()

add_library(quantile_reference OBJECT quantile_reference.c)
target_include_directories(quantile_reference PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(quantile_reference PRIVATE tilereduce_static)
tilereduce_test(engine_quantiles test_quantiles.c $<TARGET_OBJECTS:engine_support> $<TARGET_OBJECTS:quantile_reference>)
add_test(NAME engine_quantiles_long COMMAND test_engine_quantiles 20)
set_tests_properties(engine_quantiles_long PROPERTIES LABELS slow)
set_tests_properties(engine_quantiles PROPERTIES LABELS threads)

add_library(scan_trial OBJECT scan_trial.c)
target_include_directories(scan_trial PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(scan_trial PRIVATE tilereduce_static PkgConfig::cmocka)
tilereduce_test(engine_scans test_scans.c $<TARGET_OBJECTS:engine_support> $<TARGET_OBJECTS:scan_trial>)
add_test(NAME engine_scans_long COMMAND test_engine_scans 20)
set_tests_properties(engine_scans_long PROPERTIES LABELS slow)
set_tests_properties(engine_scans PROPERTIES LABELS threads)
