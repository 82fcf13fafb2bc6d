# Builds against an installed tilereduce:
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
# or, without CMake:
#   cc reduce.c $(pkg-config --cflags --libs tilereduce)
cmake_minimum_required(VERSION 3.18)
project(tilereduce_example C)

find_package(tilereduce 0.1 REQUIRED)

add_executable(reduce reduce.c)
target_link_libraries(reduce PRIVATE tilereduce::tilereduce)

add_executable(reduce_static reduce.c)
target_link_libraries(reduce_static PRIVATE tilereduce::static)

add_executable(stream stream.c)
target_link_libraries(stream PRIVATE tilereduce::tilereduce)
