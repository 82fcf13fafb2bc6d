add_library(cuda_bench OBJECT bench.c ../cases.c)
target_include_directories(cuda_bench PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_include_directories(cuda_bench SYSTEM PRIVATE ${TILEREDUCE_CUDA_INCLUDE})
target_link_libraries(cuda_bench PUBLIC tilereduce_static m)

# CUB takes a minute to compile, so only bench/cuda/run and the slow tests ask for this.
tilereduce_nvcc(${CMAKE_CURRENT_SOURCE_DIR}/cub.cu ${CMAKE_CURRENT_BINARY_DIR}/cub.o)
add_executable(tilereduce-bench-cuda EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/cub.o)
target_link_libraries(tilereduce-bench-cuda PRIVATE cuda_bench stdc++)

add_subdirectory(${PROJECT_SOURCE_DIR}/tests/cuda/gpu gpu_tests)
