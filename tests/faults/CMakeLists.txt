find_package(Threads REQUIRED)
if(TILEREDUCE_SANITIZE MATCHES "address|thread")
  add_compile_definitions(SANITIZED)
endif()

# A sanitizer allocates before it is ready to check anything.
add_library(failing_memory OBJECT failing_memory.c)
add_library(failing_calls OBJECT failing_calls.c)
target_compile_options(failing_memory PRIVATE -fno-sanitize=all -fno-builtin)
set(wrapped pthread_create pthread_atfork pthread_setspecific mmap mremap dup mkstemp posix_fallocate read write fsync
            close rename)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(failing_calls INTERFACE ${wrapped})

tilereduce_test(faults_shortages test_shortages.c)
target_link_libraries(test_faults_shortages PRIVATE failing_memory failing_calls)
foreach(family group quantile scan)
  tilereduce_test(faults_${family}_shortages test_${family}_shortages.c)
  target_link_libraries(test_faults_${family}_shortages PRIVATE failing_memory)
endforeach()
tilereduce_test(faults_guest test_guest.c)
if(TILEREDUCE_SYSTEM STREQUAL "linux")
  tilereduce_test(faults_cores test_cores.c)
  target_link_options(test_faults_cores PRIVATE LINKER:--wrap=sched_getaffinity)
endif()

tilereduce_test(faults_valgrind test_valgrind.c)
find_program(VALGRIND valgrind)
if(VALGRIND AND NOT TILEREDUCE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME faults_under_valgrind COMMAND ${VALGRIND} -q --error-exitcode=1 $<TARGET_FILE:test_faults_valgrind>)
endif()

add_library(faults_plugin MODULE plugin.c)
target_link_libraries(faults_plugin PRIVATE tilereduce_static)
add_executable(test_faults_unloading test_unloading.c)
target_include_directories(test_faults_unloading PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_faults_unloading PRIVATE PkgConfig::cmocka Threads::Threads ${CMAKE_DL_LIBS})
add_test(NAME faults_unloading_shared COMMAND test_faults_unloading $<TARGET_FILE:tilereduce_shared>)
add_test(NAME faults_unloading_plugin COMMAND test_faults_unloading $<TARGET_FILE:faults_plugin>)
set_tests_properties(faults_shortages faults_guest faults_unloading_shared PROPERTIES LABELS threads)

# For pytest: the command again, and a library for Python to preload.
add_executable(failing_command failing_main.c $<TARGET_OBJECTS:tilereduce_command>)
target_link_options(failing_command PRIVATE LINKER:--wrap=main)
target_link_libraries(failing_command PRIVATE failing_memory failing_calls tilereduce_cli m)
add_dependencies(failing_command tilereduce_command)
add_library(failing MODULE $<TARGET_OBJECTS:failing_memory>)

set(folder ${PROJECT_BINARY_DIR}/tests)
set_target_properties(faults_plugin test_faults_unloading failing_command failing
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
