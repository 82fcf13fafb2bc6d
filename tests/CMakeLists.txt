add_compile_definitions(_GNU_SOURCE)

# A build by cmake/zig.cmake has no cmocka for its system, and only the tests that need little else.
if(TILEREDUCE_TARGET)
  add_library(PkgConfig::cmocka INTERFACE IMPORTED)
  target_include_directories(PkgConfig::cmocka INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/systems)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
endif()

# The labels that the Makefile goes by:
#   slow      left out of `make test`
#   threads   all that runs under TSan
#   any_isa   long, and the same on every instruction set, so left out under qemu

# What `make check` builds and runs: the tests of the CPU engine and of the Ascend planner.
add_custom_target(core_tests)

# tilereduce_test(name source...) makes a cmocka program that may also use the library's private headers.
function(tilereduce_test name)
  add_executable(test_${name} ${ARGN})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(test_${name} PRIVATE tilereduce_static PkgConfig::cmocka m)
  add_test(NAME ${name} COMMAND test_${name})
  if(name MATCHES "^(engine|planner)_")
    add_dependencies(core_tests test_${name})
  endif()
endfunction()

add_subdirectory(engine)
if(NOT WIN32)
  add_subdirectory(planner)
endif()
add_subdirectory(systems)
if(TILEREDUCE_TARGET)
  return()
endif()
add_subdirectory(cuda)
if(TILEREDUCE_CHECKER)
  add_subdirectory(checker)
endif()
add_subdirectory(install)
add_subdirectory(insight)
add_subdirectory(faults)
add_subdirectory(fuzz)
