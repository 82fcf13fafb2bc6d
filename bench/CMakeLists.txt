add_library(tilereduce_limit SHARED limit.c)
target_compile_options(tilereduce_limit PRIVATE -march=native)
target_include_directories(tilereduce_limit PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilereduce_limit PRIVATE tilereduce_static m)

add_executable(tilereduce-bench bench.c cases.c)
target_include_directories(tilereduce-bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilereduce-bench PRIVATE tilereduce_static tilereduce_limit m)

add_library(tilereduce_designs MODULE schedules/designs.c)
target_include_directories(tilereduce_designs PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tilereduce_designs PRIVATE tilereduce_static m)

if(TILEREDUCE_CUDA)
  add_subdirectory(cuda)
endif()
