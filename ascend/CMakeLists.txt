find_package(Threads REQUIRED)

# Reports name the kernels' lines as they are included, wherever this tree was built.
add_compile_options(-fmacro-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/kernels/=)

# The installed kernel_operator.h has a folder of its own, so that it never hides CANN's.
set(checker_includes ${CMAKE_INSTALL_INCLUDEDIR}/tilereduce-checker)

file(GLOB checker_sources CONFIGURE_DEPENDS checker/src/*.cpp)
add_library(tilereduce_checker STATIC ${checker_sources})
add_library(tilereduce::checker ALIAS tilereduce_checker)
set_target_properties(tilereduce_checker PROPERTIES EXPORT_NAME checker)
target_compile_features(tilereduce_checker PUBLIC cxx_std_17)
target_compile_options(tilereduce_checker PRIVATE -fno-trapping-math -fno-math-errno -fvisibility=hidden)
target_include_directories(
  tilereduce_checker
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/checker/include>
         $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/kernels> $<INSTALL_INTERFACE:${checker_includes}>
  PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilereduce_checker PUBLIC tilereduce_static PRIVATE Threads::Threads)

add_library(tilereduce_check_job OBJECT command/job.cpp command/reference.cpp)
target_include_directories(tilereduce_check_job INTERFACE command PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilereduce_check_job PUBLIC tilereduce_checker)

add_executable(tilereduce-check command/main.cpp command/sweep.cpp)
target_link_libraries(tilereduce-check PRIVATE tilereduce_check_job tilereduce_cli)

install(TARGETS tilereduce_checker EXPORT tilereduceTargets)
install(TARGETS tilereduce-check)
install(DIRECTORY checker/include/ DESTINATION ${checker_includes})
install(DIRECTORY kernels/ TYPE INCLUDE)
install(DIRECTORY examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tilereduce/ascend)
